"""What some tests need beyond Python. Without it they skip, except in CI."""

import importlib.util
import os
import shutil
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"
POSTGRES_DOC = Path("/usr/share/doc/postgresql-doc-15/html")
PYTHON_DOC = Path("/usr/share/doc/python3.11/html")
APACHE_DOC = Path("/usr/share/doc/apache2-doc/manual")
DJANGO_DOC = Path("/usr/share/doc/python-django-doc/html")


def missing(what):
    # .ci/run sets this, so that a forgotten install cannot pass as a skip.
    (pytest.fail if os.environ.get("REQUIRE_TEST_TOOLS") else pytest.skip)(f"needs {what}")


def program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or missing(name)


def folder(path):
    return path if path.is_dir() else missing(path)


def sample(relative):
    """Other people's test data, which is kept beside the checkout and never in it."""
    path = SHARED / "samples" / relative
    return path if path.exists() else pytest.skip(f"needs the sample {relative}")


def module(name):
    """Its folder. It is not imported."""
    spec = importlib.util.find_spec(name) or missing(f"the package {name}")
    return Path(spec.origin).parent


def browser():
    module("playwright")
    return program("chromium")


def light_browser():
    """For a test of what follows from a rendering. Chromium's headless shell starts sooner."""
    whole = browser()
    return shutil.which("chromium-headless-shell") or whole
