"""Derive the WAT, the WET and the index lines of WARC files that were written without them."""

import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path

from ccbot_py.archive.layout import DERIVED, SUBSETS
from ccbot_py.archive.reader import captures
from ccbot_py.archive.segment import DerivedFiles, Output
from ccbot_py.archive.stored import StoredCapture
from ccbot_py.archive.stream import work_through
from ccbot_py.archive.tasks import DERIVE
from ccbot_py.release.inventory import Serial


def derive_serial(
    root: Path, scratch: Path, workers: int | None, serial: Serial
) -> dict[str, Path]:
    """Write drafts in `scratch`, and return each under the name that it is to be published as.

    No two calls share a draft, so a call can be repeated, even while the first is still running.
    """
    # The index lines come last, so their presence in the release means that all is done.
    drafts = {serial.path(kind): scratch / f"{uuid.uuid4().hex}.tmp" for kind in DERIVED}
    with ExitStack() as stack:
        outputs = []
        for filename, draft in drafts.items():
            outputs.append(Output(draft, filename))
            stack.push(outputs[-1].file)
        files = DerivedFiles(*outputs)
        _, (warcinfo, *_) = next(captures(root / serial.path("warc")))
        files.begin(serial.crawl_id, warcinfo)
        results = work_through(DERIVE, _stored_captures(root, serial), workers)
        for capture, derived in stack.enter_context(closing(results)):
            response_offset = capture.offset + len(capture.records[0].member)
            files.add(derived, serial.path(capture.subset), capture.offset, response_offset)
    return drafts


def _stored_captures(root: Path, serial: Serial) -> Iterator[StoredCapture]:
    for subset in SUBSETS:
        after_warcinfo = islice(captures(root / serial.path(subset)), 1, None)
        for offset, records in after_warcinfo:
            yield StoredCapture(subset, offset, records)
