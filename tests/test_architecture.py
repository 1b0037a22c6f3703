"""docs/architecture.md sends readers to code that exists, and modules load in any order."""

import ast
import importlib
import re
from functools import reduce
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
TEXT = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")


def test_each_row_that_names_a_function_names_one_of_its_file():
    rows = re.findall(r"(?m)^\| (.*?) ?\|(?:.*\|)? `([\w.]+)` \| `([\w/]+)\.py` \|$", TEXT)
    assert [int(first) for first, _, _ in rows if first.isdecimal()] == list(range(1, 18))
    for _, name, file in rows:
        module = importlib.import_module("ccbot_py." + file.replace("/", "."))
        assert reduce(getattr, name.split("."), module).__module__ == module.__name__


def test_each_file_and_each_method_in_the_text_exists():
    files = list((ROOT / "ccbot_py").rglob("*.py"))
    for name in re.findall(r"`([\w/]+\.py)`", TEXT):
        assert any(file.match(name) for file in files), name
    code = "".join(file.read_text(encoding="utf-8") for file in files)
    for owner, member in re.findall(r"`(_?[A-Z]\w+)\.(\w+)`", TEXT):
        bodies = re.findall(rf"(?s)\nclass {owner}\b.*?\n(?=\S)", code)
        assert re.search(rf"\n    (async def |def )?{member}\b", "".join(bodies)), member


def test_no_modules_import_each_other_as_they_load():
    """Such a ring fails in only some orders, and most tests import in one."""
    needs = {}
    for file in (ROOT / "ccbot_py").rglob("*.py"):
        name = ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        needs[name] = set()
        for node in ast.parse(file.read_bytes()).body:
            if isinstance(node, ast.Import):
                needs[name] |= {each.name for each in node.names}
            elif isinstance(node, ast.ImportFrom):
                needs[name] |= {node.module, *(f"{node.module}.{each.name}" for each in node.names)}
    assert "ccbot_py.cli.main" in TopologicalSorter(needs).static_order()
