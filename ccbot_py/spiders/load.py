"""Find the spider that `--spider` names."""

import importlib.util
import os
import pkgutil
import sys
from pathlib import Path
from types import ModuleType

import scrapy

from ccbot_py.errors import UsageError
from ccbot_py.policies.load import explain_error


def load_spider(name: object) -> type[scrapy.Spider]:
    """`file.py:Class`, a file with one spider, a dotted name, or the class itself."""
    try:
        found = _find(os.fspath(name)) if isinstance(name, str | os.PathLike) else name
    except Exception as error:
        raise UsageError(f"--spider {name}: cannot load it ({explain_error(error)})") from error
    if isinstance(found, ModuleType):
        spiders = _spiders_in(found)
        if len(spiders) != 1:
            names = ", ".join(each.__name__ for each in spiders) or "no spider"
            raise UsageError(f"--spider {name} holds {names}; name one, as in file.py:Class")
        [found] = spiders
    if not (isinstance(found, type) and issubclass(found, scrapy.Spider)):
        raise UsageError(f"--spider {name} is no subclass of scrapy.Spider")
    return found


def _spiders_in(module: ModuleType) -> list[type]:
    classes = [each for each in vars(module).values() if isinstance(each, type)]
    own = [each for each in classes if each.__module__ == module.__name__]
    return [each for each in own if issubclass(each, scrapy.Spider)]


def _find(name: str) -> object:
    if name.endswith(".py"):
        return _import_file(Path(name))
    path, _, attribute = name.rpartition(":")
    if path.endswith(".py"):
        return getattr(_import_file(Path(path)), attribute)
    _make_importable(Path.cwd())
    return pkgutil.resolve_name(name)


def _import_file(path: Path) -> ModuleType:
    """As a module of its own name, since its settings may name its pipelines that way."""
    name = f"spider_{path.stem}" if path.stem in sys.stdlib_module_names else path.stem
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    _make_importable(Path.cwd())
    _make_importable(path.absolute().parent)
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _make_importable(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # at the end, where it can shadow no package of ours
