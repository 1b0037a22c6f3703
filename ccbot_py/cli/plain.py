"""Parameters that need no validation.

Typer passes every value through Pydantic, whose import takes a tenth of a small command's time.
Text and paths do without it. Numbers and choices are still Typer's to check.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, get_type_hints

_CONVERTERS: dict[object, Callable[[Any], object]] = {
    str: str,
    str | None: str,
    list[str]: list,
    list[str] | None: list,
    Path: Path,
    Path | None: Path,
}


def skip_validation(command: Any, context: Any) -> None:
    types = get_type_hints(command.callback)
    for parameter in command.get_params(context):
        convert = _CONVERTERS.get(types.get(parameter.name))
        parameter.process_value = partial(_process, parameter, convert)


def _process(
    parameter: Any, convert: Callable[[Any], object] | None, context: Any, value: Any
) -> object:
    if value is None and not parameter.required:
        return None
    if value and convert:
        return convert(value)
    return type(parameter).process_value(parameter, context, value)
