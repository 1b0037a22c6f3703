"""A simulation starts from nothing, so it clears its directory, but only of what the last wrote."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ccbot_py.crawldb.store.directory import OUR_NAMES
from ccbot_py.errors import UsageError
from ccbot_py.funnel.stats import write_files

_RECEIPT = ".ccbot-simulation"  # lists the files that the last simulation left


@contextmanager
def cleared(directory: Path | str | None) -> Iterator[Path]:
    """Without a directory, a temporary one."""
    if directory is None:
        with TemporaryDirectory(prefix="ccbot-") as temporary:
            yield Path(temporary)
        return
    root = Path(directory).expanduser()
    if root.is_file():
        raise UsageError(f"cannot use {root} as --dir: it is a file")
    receipt = root / _RECEIPT
    written = set(receipt.read_text("utf-8", "replace").splitlines() if receipt.is_file() else ())
    if foreign := sorted(_files(root) - written):
        raise UsageError(
            f"{root} holds {foreign[0]}, which no finished simulation wrote; choose another --dir"
        )
    receipt.unlink(missing_ok=True)
    for path in (root / name for name in OUR_NAMES):
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
    try:
        yield root
    finally:
        if files := _files(root):
            write_files(root, {_RECEIPT: "".join(f"{name}\n" for name in sorted(files))})


def _files(root: Path) -> set[str]:
    paths = (path for name in OUR_NAMES for path in (root / name, *(root / name).rglob("*")))
    return {path.relative_to(root).as_posix() for path in paths if path.is_file()}
