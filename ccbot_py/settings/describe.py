"""Settings as text, for `ccbot settings` and for the table in the docs."""

import json
from collections.abc import Iterator
from typing import Any, get_args

from ccbot_py.settings.load import FIELDS
from ccbot_py.settings.model import Settings


def as_toml(settings: Settings) -> Iterator[str]:
    """A file that `--settings` reads back."""
    for name, meaning, source in _described():
        value = getattr(settings, name)
        yield f"# {meaning}. Default: {source}."
        yield f"# {name} is unset" if value is None else f"{name} = {_toml(value)}"
        yield ""


def as_markdown() -> Iterator[str]:
    yield "| Setting | Default | From | Meaning |"
    yield "|---|---|---|---|"
    defaults = Settings()
    for name, meaning, source in _described():
        value = getattr(defaults, name)
        default = "unset" if value is None else f"`{_toml(value)}`"
        yield f"| `{name}` | {default} | {source} | {meaning} |"


def _described() -> Iterator[tuple[str, str, str]]:
    for name, field in FIELDS.items():
        about = get_args(field.type)[-1]
        yield name, about.description, about.extra["source"]


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(k)} = {_toml(v)}" for k, v in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
