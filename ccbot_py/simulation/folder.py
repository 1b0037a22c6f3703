"""A simulation's directory: clearing it, and what later commands need to know of it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from ccbot_py.crawldb.store.directory import LOCK, OUR_NAMES
from ccbot_py.errors import RunError, UsageError
from ccbot_py.funnel.stats import write_files
from ccbot_py.pipeline.plan import Plan
from ccbot_py.policies.load import load_policy
from ccbot_py.simulation.reading import Reader, Reading

_RECEIPT = ".ccbot-simulation"  # lists the files that the last simulation left
_GRADES = ("stats/grades.csv", "stats/grades.html")
_NEXT_MONTH = "state/simulation.json"


class NextMonth(msgspec.Struct):
    """How the simulation would have gone on."""

    now: float
    settings: dict[str, Any]
    reading: Reading | None = None


@contextmanager
def cleared(directory: Path | str | None, grading: bool = False) -> Iterator[Path]:
    """A simulation starts from nothing, but removes only what the last one wrote.

    Grades stay until the next grading. Without a directory, it gets a temporary one.
    """
    if directory is None:
        with TemporaryDirectory(prefix="ccbot-") as temporary:
            yield Path(temporary)
        return
    root = Path(directory).expanduser()
    if root.is_file():
        raise UsageError(f"cannot use {root} as --dir: it is a file")
    files, written = _files(root), _written(root)
    kept = set() if grading else files.keys() & _GRADES
    for name in sorted(files.keys() - kept):
        if name not in written:
            raise UsageError(
                f"{root} holds {name}, which no finished simulation wrote; choose another --dir"
            )
        if written[name] not in ("", files[name]):
            raise UsageError(
                f"{root} holds {name}, which has been edited; move it, or choose another --dir"
            )
    (root / _RECEIPT).unlink(missing_ok=True)
    for name in OUR_NAMES:
        _remove(root / name, but={root / each for each in kept})
    if kept:  # or a crawl would take them for a sign of somebody else's directory
        write_files(root / "state", {LOCK: ""})
    try:
        yield root
    finally:
        receipt = {name: digest for name, digest in _files(root).items() if name not in kept}
        receipt |= {name: written[name] for name in kept if name in written}
        if receipt:
            _write_receipt(root, receipt)


def is_simulation(root: Path) -> bool:
    return (root / _RECEIPT).is_file()


@contextmanager
def adding_to(root: Path) -> Iterator[None]:
    """The next simulation may clear what is written meanwhile."""
    before = _files(root)
    try:
        yield
    finally:
        _write_receipt(root, _written(root) | dict(_files(root).items() - before.items()))


def save_next_month(root: Path, month: NextMonth) -> None:
    path = root / _NEXT_MONTH
    write_files(path.parent, {path.name: msgspec.json.encode(month, enc_hook=repr)})


def as_simulated(plan: Plan) -> Plan:
    """In a simulation's directory, its settings and date stand in for those not given."""
    path = plan.directory / _NEXT_MONTH
    if path.is_file():
        try:
            month = msgspec.json.decode(path.read_bytes(), type=NextMonth)
        except msgspec.DecodeError as error:
            raise RunError(f"{path} is damaged ({error}); run the simulation again") from None
        plan.settings = month.settings | plan.settings
        if month.reading and "scoring" in plan.settings:
            scoring = load_policy("scoring", plan.settings["scoring"])
            plan.settings["scoring"] = Reader(scoring, month.reading)
        plan.now = month.now if plan.now is None else plan.now
    return plan


def _remove(path: Path, but: set[Path]) -> None:
    if any(each.parent == path for each in but):
        for child in set(path.iterdir()) - but:
            _remove(child, but)
    elif path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _written(root: Path) -> dict[str, str]:
    if not is_simulation(root):
        return {}
    lines = (root / _RECEIPT).read_text("utf-8", "replace").splitlines()
    return {name: digest for name, _, digest in (line.partition("\t") for line in lines)}


def _write_receipt(root: Path, files: dict[str, str]) -> None:
    write_files(root, {_RECEIPT: "".join(f"{name}\t{files[name]}\n" for name in sorted(files))})


def _files(root: Path) -> dict[str, str]:
    """By name, a digest of each report, since people edit those; and "" for any other file."""
    paths = (path for name in OUR_NAMES for path in (root / name, *(root / name).rglob("*")))
    files = {}
    for path in filter(Path.is_file, paths):
        name = path.relative_to(root).as_posix()
        files[name] = sha256(path.read_bytes()).hexdigest() if name.startswith("stats/") else ""
    return files
