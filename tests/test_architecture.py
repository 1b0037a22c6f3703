import importlib
import re
from functools import reduce
from pathlib import Path


def test_each_step_in_the_life_of_a_url_names_a_function_in_its_file():
    text = (Path(__file__).parents[1] / "docs/architecture.md").read_text(encoding="utf-8")
    steps = re.findall(r"(?m)^\| (\d+) \|.*\| `([\w.]+)` \| `([\w/]+)\.py` \|$", text)
    assert [int(number) for number, _, _ in steps] == list(range(1, 18))
    for _, name, file in steps:
        module = importlib.import_module("ccbot_py." + file.replace("/", "."))
        assert reduce(getattr, name.split("."), module).__module__ == module.__name__
