"""Append processed captures to the files of one segment."""

import secrets
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from msgspec import Struct, structs

from ccbot_py.archive.capture import BatchSpec, Processed, warcinfo_id
from ccbot_py.archive.derived import Derived, derived_warcinfo
from ccbot_py.archive.layout import DERIVED, SUBSETS, file_path, segment_start, unused_segments
from ccbot_py.archive.records import Record
from ccbot_py.archive.warc import warcinfo_record
from ccbot_py.archive.wat import draft_wat
from ccbot_py.page.wanted import SignalsWanted

MAX_FILE_BYTES = 1_000_000_000  # batches under way may add a little; indexes allow 2 GiB
_BUFFER_BYTES = 1 << 18


class Location(Struct, gc=False):
    """Where a response record is: one range read gets it."""

    filename: str
    offset: int
    length: int


class Output:
    """A new file that knows its length. `filename` is what the release calls it."""

    def __init__(self, path: Path, filename: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.file = path.open("xb", _BUFFER_BYTES)
        self.filename = filename
        self.name = filename.rpartition("/")[2]
        self.length = 0

    def append(self, data: bytes) -> None:
        self.file.write(data)
        self.length += len(data)


class DerivedFiles(Struct):
    """The WAT, the WET and the index lines of one serial."""

    wat: Output
    wet: Output
    cdx: Output

    def begin(self, crawl_id: str, warcinfo: Record) -> None:
        """`warcinfo` is the record that opens the WARC."""
        for kind, output in (("wat", self.wat), ("wet", self.wet)):
            output.append(
                derived_warcinfo(kind, crawl_id, output.name, int(warcinfo.time())).member
            )
        self.wat.append(draft_wat(warcinfo).member(warcinfo.field("WARC-Filename"), 0))

    def add(self, derived: Derived, filename: str, request_offset: int, offset: int) -> None:
        """Add a capture whose request and response are at these offsets of the WARC `filename`."""
        self.cdx.append(derived.index_line(filename, offset))
        self.wet.append(derived.wet)
        name = filename.rpartition("/")[2]
        for draft in derived.wat:
            self.wat.append(draft.member(name, request_offset))
            request_offset += draft.source_length


class _Serial:
    """The files that share one serial number."""

    def __init__(
        self, root: Path, crawl_id: str, spec: BatchSpec, filenames: dict[str, str]
    ) -> None:
        self.outputs = {kind: Output(root / name, name) for kind, name in filenames.items()}
        self.derived = (
            DerivedFiles(*(self.outputs[kind] for kind in DERIVED)) if spec.full else None
        )
        for subset in SUBSETS:
            output = self.outputs[subset]
            start = segment_start(spec.segment)
            warcinfo = warcinfo_record(crawl_id, output.name, warcinfo_id(spec, subset), start)
            output.append(warcinfo.member)
            if self.derived and subset == "warc":
                self.derived.begin(crawl_id, warcinfo)

    def is_full(self) -> bool:
        return any(output.length >= MAX_FILE_BYTES for output in self.outputs.values())

    def close(self) -> None:
        with ExitStack() as stack:  # closes them all, even if a full disk fails one
            for output in self.outputs.values():
                stack.push(output.file)


class SegmentWriter:
    """`announce` hears the paths of files before they exist, so that a journal can undo them."""

    def __init__(
        self,
        root: Path,
        crawl_id: str,
        start: float,
        full: bool,
        max_links: int,
        announce: Callable[[list[str]], None],
        signals: SignalsWanted | None = None,
        segment: str | None = None,
    ) -> None:
        self.segment = segment or next(unused_segments(root, crawl_id, start))
        self._root = root
        self._crawl_id = crawl_id
        self._announce = announce
        self._spec = BatchSpec(self.segment, 0, full, max_links, secrets.token_hex(8), signals)
        self._serials: list[_Serial] = []
        self._oldest_open = 0

    def spec(self) -> BatchSpec:
        """The spec for the next batch. Batches must reach `write` in the order of their specs."""
        if not self._serials or self._serials[-1].is_full():
            spec = self._spec = structs.replace(self._spec, serial=len(self._serials))
            kinds = SUBSETS + DERIVED if spec.full else SUBSETS
            names = {k: file_path(self._crawl_id, spec.segment, spec.serial, k) for k in kinds}
            self._announce(list(names.values()))
            self._serials.append(_Serial(self._root, self._crawl_id, spec, names))
        return self._spec

    def write(self, spec: BatchSpec, processed: Processed) -> Location | None:
        if not processed.archived:
            return None
        while self._oldest_open < spec.serial:
            self._serials[self._oldest_open].close()
            self._oldest_open += 1
        serial = self._serials[spec.serial]
        warc = serial.outputs[processed.subset]
        start = warc.length
        offset = start + len(processed.members[0])
        for member in processed.members:
            warc.append(member)
        if serial.derived and processed.derived:
            serial.derived.add(processed.derived, warc.filename, start, offset)
        return Location(warc.filename, offset, len(processed.members[1]))

    def flush(self) -> dict[str, int]:
        """Hand everything written to the operating system, and give each file's length."""
        outputs = [output for serial in self._serials for output in serial.outputs.values()]
        for output in outputs:
            if not output.file.closed:
                output.file.flush()
        return {output.filename: output.length for output in outputs}

    def close(self) -> None:
        with ExitStack() as stack:
            for serial in self._serials:
                stack.callback(serial.close)
