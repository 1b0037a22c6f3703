"""The policies that `--policy` and `--compare` know by name, and how a student's is plugged in."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ccbot_py.errors import UsageError
from ccbot_py.policies.columns import Column, Domains, Pages, Terms
from ccbot_py.policies.load import METHODS, explain_error, load_policy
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
                raise UsageError(
                    f"cannot load the policy {policy}: {explain_error(cause)}"
                ) from cause
        else:
            return Choice(getattr(instance, "name", type(instance).__name__), {setting: instance})
    raise UsageError(
        f"policy {policy} lacks some methods; subclass ccbot_py.policies.scoring.Harmonic"
        " or ccbot_py.policies.schedule.Adaptive, and replace those that you want to change"
    )
