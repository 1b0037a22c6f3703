"""Find the policy that a setting names."""

import pkgutil
import runpy
from typing import Any

from ccbot_py.errors import UsageError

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
        problem = f"{type(error).__name__}: {error}"
        raise UsageError(f"setting {setting}: cannot load {value!r} ({problem})") from error
    for method in METHODS[setting]:
        if not callable(getattr(policy, method, None)):
            raise UsageError(f"setting {setting}: {value!r} has no method {method}()")
    return policy


def _find(name: str) -> Any:
    path, _, attribute = name.rpartition(":")
    return runpy.run_path(path)[attribute] if path.endswith(".py") else pkgutil.resolve_name(name)
