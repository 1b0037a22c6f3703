"""The policies that `--policy` and `--compare` know by name, and how a student's is plugged in."""

import difflib
import runpy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ccbot_py.errors import UsageError, explain_error
from ccbot_py.policies.columns import Column, Domains, Pages, Terms
from ccbot_py.policies.load import find, load_policy, settings_for
from ccbot_py.policies.schedule import Adaptive, Fixed
from ccbot_py.policies.scoring import Harmonic
from ccbot_py.settings.load import checked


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


# What a policy's `settings` may change: how it treats servers, but not its budget.
PACE_SETTINGS = ("delay", "backoff_on", "backoff_base", "slowdown", "max_errors", "max_wait")

_HOW = (
    "subclass ccbot_py.policies.scoring.Harmonic or ccbot_py.policies.schedule.Adaptive,"
    " and replace the methods that you want to change"
)


@dataclass
class Choice:
    name: str
    settings: dict[str, Any]
    sources: dict[str, str] = field(default_factory=dict)  # where each class is found again


def choose(*policies: object) -> Choice:
    """Names, files, `file.py:Class`, classes or instances, all in force together."""
    return _combine([_choose_one(policy) for policy in policies])


def _combine(choices: list[Choice]) -> Choice:
    combined = Choice("+".join(choice.name for choice in choices) or "default", {})
    setters: dict[str, str] = {}
    for choice in choices:
        for setting in choice.settings:
            if setting in setters:
                raise UsageError(
                    f"{setters[setting]} and {choice.name} both set {setting}; keep one,"
                    " or run each by itself with --compare"
                )
            setters[setting] = choice.name
        combined.settings |= choice.settings
        combined.sources |= choice.sources
    return combined


def _choose_one(policy: object) -> Choice:
    if isinstance(policy, Path):
        policy = str(policy)
    if not isinstance(policy, str):
        cls = policy if isinstance(policy, type) else type(policy)
        return _from_class(policy, _dotted(cls))
    if policy in POLICIES:
        settings = POLICIES[policy]
        sources = {key: _dotted(cls) for key, cls in settings.items() if isinstance(cls, type)}
        return Choice(policy, settings, sources)
    if ":" not in policy and "." not in policy:
        raise UsageError(
            f"no policy {policy!r}; give file.py, file.py:Class or one of {', '.join(POLICIES)}"
        )
    whole_file = policy.lower().endswith(".py")
    try:
        found = runpy.run_path(policy) if whole_file else find(policy)
    except Exception as error:
        raise UsageError(f"cannot load the policy {policy}: {explain_error(error)}") from error
    if whole_file:
        return _from_file(Path(policy), found)
    return _from_class(found, str(Path(policy).absolute()) if ".py:" in policy else policy)


def _from_file(path: Path, names: dict[str, Any]) -> Choice:
    """Every policy that the file defines, but for those that only serve as base classes."""
    classes = {
        cls: name
        for name, cls in names.items()
        if isinstance(cls, type) and cls.__module__ == names["__name__"] and settings_for(cls)
    }
    bases = {base for cls in classes for base in cls.__mro__[1:]}
    choices = [
        _from_class(cls, f"{path.absolute()}:{name}")
        for cls, name in classes.items()
        if cls not in bases
    ]
    if not choices:
        raise UsageError(f"{path} defines no policy; {_HOW}")
    combined = _combine(choices)
    if (stray := _stray_settings(names)) and not any(hasattr(cls, "settings") for cls in classes):
        raise UsageError(f"{path}: {stray} is never read; write settings = ... inside the class")
    combined.name = path.stem
    return combined


def _from_class(policy: Any, source: str) -> Choice:
    """Its methods say which of the engine's policies it replaces."""
    name = policy.__name__ if isinstance(policy, type) else type(policy).__name__
    replaced = settings_for(policy)
    if not replaced:
        raise UsageError(f"policy {name} lacks some methods; {_HOW}")
    settings = {setting: load_policy(setting, policy) for setting in replaced}
    return Choice(name, settings | _pace(policy, name), dict.fromkeys(replaced, source))


def _pace(policy: object, name: str) -> dict[str, Any]:
    wanted = getattr(policy, "settings", None)
    if isinstance(wanted, set | list | tuple | str):
        raise UsageError(f'{name}.settings must be a dict, such as {{"delay": 5}}')
    if not isinstance(wanted, dict):
        cls = policy if isinstance(policy, type) else type(policy)
        if stray := _stray_settings(dict(vars(cls))):
            raise UsageError(f"{name}.{stray} is never read; did you mean settings?")
        return {}
    return checked_pace(wanted, name)


def checked_pace(wanted: dict[str, Any], name: str) -> dict[str, Any]:
    for key in wanted:
        if key not in PACE_SETTINGS:
            raise UsageError(f"{name}.settings may hold {', '.join(PACE_SETTINGS)}; not {key!r}")
    return checked(wanted, f"{name}: ")


def _stray_settings(names: dict[str, Any]) -> str | None:
    """The name of a dict that looks as if it was meant to set the pace."""
    for name, value in names.items():
        holds_pace = isinstance(value, dict) and any(key in PACE_SETTINGS for key in value)
        if holds_pace and difflib.get_close_matches(name.lower(), ["settings"]):
            return name
    return None


def _dotted(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"
