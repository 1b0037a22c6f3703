"""The policies that `--policy` and `--compare` know by name, and how a student's is plugged in."""

import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from ccbot_py.errors import UsageError
from ccbot_py.policies.columns import Column, Domains, Pages, Terms
from ccbot_py.policies.load import METHODS, load_policy
from ccbot_py.policies.schedule import Adaptive, Fixed
from ccbot_py.policies.scoring import Harmonic


class PageRank(Harmonic):
    """The same, but PageRank weighs the domains."""

    def weight(self, domains: Domains) -> Column:
        weight: Column = 1 / np.sqrt(domains.pagerank)
        return weight


class Unranked(Harmonic):
    """Every domain gets the same budget."""

    def weight(self, domains: Domains) -> Column:
        return np.ones(len(domains.harmonic))


class BreadthFirst(Unranked):
    def score(self, pages: Pages) -> Terms:
        return {"nearness to a seed": 1 / (1 + pages.depth)}


class Random(Unranked):
    def score(self, pages: Pages) -> Terms:
        return {"luck": pages.key % 1000 / 1000}


# A policy is a change to the engine's settings, and nothing else.
POLICIES: dict[str, dict[str, Any]] = {
    "harmonic": {"scoring": Harmonic},
    "pagerank": {"scoring": PageRank},
    "breadth-first": {"scoring": BreadthFirst},
    "random": {"scoring": Random},
    "adaptive": {"schedule": Adaptive},
    "fixed": {"schedule": Fixed},
    "backoff": {"backoff_on": "overload"},
    "no-backoff": {"backoff_on": "never"},
}

# What `--compare` understands besides single policies.
GROUPS = {
    "ranking": ("harmonic", "pagerank", "breadth-first", "random"),
    "revisits": ("adaptive", "fixed"),
    "back-off": ("backoff", "no-backoff"),
    "all": ("harmonic", "pagerank", "breadth-first", "random", "fixed", "no-backoff"),
}


@dataclass
class Choice:
    name: str
    settings: dict[str, Any]


def choose(*policies: object) -> Choice:
    """Names, `file.py:Class`, classes or instances, all in force together."""
    chosen = [_choose_one(policy) for policy in policies]
    settings = {key: value for each in chosen for key, value in each.settings.items()}
    return Choice("+".join(each.name for each in chosen) or "default", settings)


def _choose_one(policy: object) -> Choice:
    if isinstance(policy, str) and policy in POLICIES:
        return Choice(policy, POLICIES[policy])
    if isinstance(policy, str) and ":" not in policy and policy.endswith(".py"):
        raise UsageError(f"policy {policy}: name the class too, as in {policy}:MyPolicy")
    if isinstance(policy, str) and ":" not in policy and "." not in policy:
        raise UsageError(
            f"no policy {policy!r}; give file.py:Class or one of {', '.join(POLICIES)}"
        )
    # Its methods say which of the engine's policies it replaces.
    for setting in METHODS:
        try:
            instance = load_policy(setting, policy)
        except UsageError as error:
            if cause := error.__cause__:
                raise UsageError(f"cannot load the policy {policy}: {_explain(cause)}") from cause
        else:
            return Choice(type(instance).__name__, {setting: _Checked(instance)})
    raise UsageError(
        f"policy {policy} lacks some methods; subclass ccbot_py.policies.scoring.Harmonic"
        " or ccbot_py.policies.schedule.Adaptive, and replace those that you want to change"
    )


class _Checked:
    """A student's policy, whose mistakes are reported where they were made."""

    def __init__(self, policy: object) -> None:
        self._policy = policy

    def __getattr__(self, name: str) -> Callable[..., Any]:
        method = getattr(self._policy, name)

        def call(given: Any, *more: Any) -> Any:
            try:
                result = method(given, *more)
                return result if name == "refusal" else _numbers(name, result, given)
            except Exception as error:
                where = f"{type(self._policy).__name__}.{name}()"
                raise UsageError(f"{where} failed: {_explain(error)}") from error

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


def _explain(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    ours = (str(Path(__file__).parents[1]), sys.prefix, sys.base_prefix, "<")
    places = [
        f" ({f.filename}, line {f.lineno})" for f in frames if not f.filename.startswith(ours)
    ]
    return f"{type(error).__name__}: {error}{places[-1] if places else ''}"
