"""Bring a release up to date with its WARC files and the opt-out ledger."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from ccbot_py.archive.layout import DERIVED, STATE, SUBSETS
from ccbot_py.errors import RunError
from ccbot_py.release import catalog
from ccbot_py.release.derive import derive_serial
from ccbot_py.release.drafts import Drafts, drafting
from ccbot_py.release.index.indexes import write_indexes
from ccbot_py.release.inventory import Serial, crawls_on_disk, serials_on_disk
from ccbot_py.release.optout import Ledger


class Receipt(Struct):
    """Written last. While it matches what is on disk, a crawl's release needs no work."""

    inputs: str  # a digest of the WARC files' names and sizes, and of the ledger
    outputs: dict[str, int | None]  # each list and index file, with its size
    collection: catalog.Collection


def build_release(
    root: Path, crawl_ids: Iterable[str] | None = None, rebuild: bool = False
) -> None:
    """Release every segment of these crawls, or of all. With `rebuild`, trust only the WARCs.

    The caller holds the directory's writer lock, and has cut back what a crash left unfinished.
    """
    crawls = crawls_on_disk(root)
    wanted = set(crawls if crawl_ids is None else crawl_ids)
    with drafting(root) as drafts:
        ledger = Ledger.load(root)
        collections = []
        for crawl_id in crawls:
            if crawl_id in wanted:
                serials = serials_on_disk(root, crawl_id)
                _derive(drafts, serials, DERIVED, rebuild)
            else:
                serials = catalog.listed_serials(root, crawl_id)
            if serials:
                collections.append(_index(drafts, serials, ledger, rebuild and crawl_id in wanted))
        if collections:
            drafts.new(catalog.COLLINFO).write_bytes(catalog.encode_collinfo(collections))
            drafts.publish()


def apply_ledger(root: Path) -> None:
    """Take what is opted out off every index. This adds no segment, so needs no writer lock."""
    build_release(root, crawl_ids=())


def _derive(drafts: Drafts, serials: list[Serial], kinds: tuple[str, ...], again: bool) -> None:
    for serial in serials:
        if again or not all((drafts.root / serial.path(kind)).exists() for kind in kinds):
            for path in (drafts.root / serial.path(subset) for subset in SUBSETS):
                if not path.exists():
                    raise RunError(f"{path} is missing; restore it from a backup")
            derive_serial(drafts, serial)


def _index(
    drafts: Drafts, serials: list[Serial], ledger: Ledger, again: bool
) -> catalog.Collection:
    root = drafts.root
    warcs = _sizes(root, [serial.path(subset) for serial in serials for subset in SUBSETS])
    inputs = hashlib.sha256(msgspec.json.encode((warcs, ledger.prefixes))).hexdigest()
    filename = f"{STATE}/{serials[0].crawl_id}/receipt.json"
    receipt = None if again else _read_receipt(root / filename)
    if receipt and (receipt.inputs, receipt.outputs) == (inputs, _sizes(root, receipt.outputs)):
        return receipt.collection

    (root / filename).unlink(missing_ok=True)
    _derive(drafts, serials, ("cdx",), again=False)
    catalog.draft_segment_lists(drafts, serials)
    lists = drafts.publish()
    collection, indexes = write_indexes(drafts, serials, ledger)
    receipt = Receipt(inputs, _sizes(root, lists + indexes), collection)
    drafts.new(filename).write_bytes(msgspec.json.encode(receipt))
    drafts.publish()
    return collection


def _read_receipt(path: Path) -> Receipt | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Receipt)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def _sizes(root: Path, filenames: Iterable[str]) -> dict[str, int | None]:
    paths = {filename: root / filename for filename in filenames}
    return {name: path.stat().st_size if path.exists() else None for name, path in paths.items()}
