"""Find the policy that a setting names, and guard the crawl against its mistakes."""

import pkgutil
import runpy
import sys
import traceback
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from ccbot_py.errors import UsageError
from ccbot_py.policies.columns import Column, Terms

METHODS = {
    "scoring": ("weight", "score", "urgency"),
    "schedule": ("interval", "wait"),
    "url_filter": ("refusal",),
}


def load_policy(setting: str, value: Any) -> Any:
    """An instance of `package.module.Class` or `file.py:Class`. A class or instance also does."""
    try:
        policy = _find(value) if isinstance(value, str) else value
        policy = policy() if isinstance(policy, type) else policy
    except Exception as error:
        problem = explain_error(error)
        raise UsageError(f"setting {setting}: cannot load {value!r} ({problem})") from error
    for method in METHODS[setting]:
        if not callable(getattr(policy, method, None)):
            raise UsageError(f"setting {setting}: {value!r} has no method {method}()")
    is_ours = type(policy).__module__.startswith("ccbot_py.")
    return policy if is_ours else Guarded(policy)


class Guarded:
    """A user's policy, whose mistakes are reported where they were made."""

    def __init__(self, policy: object) -> None:
        self._policy = policy
        self.name = type(policy).__name__

    def __getattr__(self, name: str) -> Callable[..., Any]:
        method = getattr(self._policy, name)

        def call(given: Any, *more: Any) -> Any:
            try:
                result = method(given, *more)
                return result if name == "refusal" else _numbers(name, result, given)
            except Exception as error:
                where = f"{self.name}.{name}()"
                raise UsageError(f"{where} failed: {explain_error(error)}") from error

        setattr(self, name, call)  # so that it is made only once
        return call


def _numbers(method: str, result: Any, given: Any) -> Column | Terms:
    size = len(getattr(given, fields(given)[0].name))

    def column(values: Any) -> Column:
        numbers = np.broadcast_to(np.asarray(values, dtype=float), size)
        if not np.isfinite(numbers).all():
            raise ValueError("it must return finite numbers, one a row")
        return numbers.copy()

    if method not in ("score", "urgency"):
        return column(result)
    if not isinstance(result, dict):
        raise TypeError('it must return named terms, such as {"inlinks": pages.inlinks}')
    return {name: column(values) for name, values in result.items()}


def explain_error(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    ours = (str(Path(__file__).parents[1]), sys.prefix, sys.base_prefix, "<")
    places = [
        f" ({f.filename}, line {f.lineno})" for f in frames if not f.filename.startswith(ours)
    ]
    return f"{type(error).__name__}: {error}{places[-1] if places else ''}"


def _find(name: str) -> Any:
    path, _, attribute = name.rpartition(":")
    return runpy.run_path(path)[attribute] if path.endswith(".py") else pkgutil.resolve_name(name)
