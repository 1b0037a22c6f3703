"""Render a page. It holds its own style and script, and its policy lets it load nothing."""

import base64
import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ccbot_py.version import __version__
from ccbot_py.wording import count, shorten

_NOT_ASCII = re.compile(r"(?:%[89a-f][0-9a-f])+|\bxn--[a-z0-9-]+(?=\.|[/:]|$)", re.IGNORECASE)


def render(package: str, template: str, scripts: Sequence[str] = (), **values: object) -> str:
    """`template` extends base.html. It and the scripts are in the package's `templates` folder."""
    return "".join(render_in_pieces(package, template, scripts, **values))


def render_in_pieces(
    package: str, template: str, scripts: Sequence[str] = (), **values: object
) -> Iterator[str]:
    """For a page that may be too large to hold whole."""
    folder = files(package) / "templates"
    script = "\n".join((folder / name).read_text(encoding="utf-8") for name in scripts)
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = _environment(package).get_template(template)
    return page.generate(values, script=Markup(script), script_hash=script_hash)


def compile_ahead(package: str) -> None:
    """Compile the package's templates, which takes longer than rendering them."""
    environment = _environment(package)
    for name in environment.list_templates(("html", "css")):
        environment.get_template(name)


def readable(text: str) -> str:
    """With `caf%C3%A9` as `café`, and so for host names. What would be invisible stays encoded."""
    return _NOT_ASCII.sub(_decoded, text) if "%" in text or "xn--" in text else text


def _decoded(match: re.Match[str]) -> str:
    encoded = match[0]
    with suppress(UnicodeError):
        if encoded.startswith("%"):
            text = bytes.fromhex(encoded.replace("%", "")).decode()
        else:
            text = encoded.encode().decode("idna")
        if text.isprintable():
            return text
    return encoded


def _with_code(text: str) -> Markup:
    """What is between backticks is set as code."""
    pieces = re.split(r"`([^`]+)`", text)
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(each) if n % 2 else each for n, each in enumerate(pieces))


@cache
def _environment(package: str) -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("ccbot_py.web")]),
        autoescape=True,
        undefined=StrictUndefined,
        optimized=False,  # folding constants costs more than it saves in one use
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(version=__version__, count=count)
    environment.filters.update(
        number="{:,}".format, readable=readable, shorten=shorten, with_code=_with_code
    )
    return environment
