"""The `ccbot` command: gathers the subcommands and turns errors into exit statuses."""

import importlib
import pkgutil
import sys

import typer

from ccbot_py.cli import commands
from ccbot_py.errors import CcbotError
from ccbot_py.textfiles import printable

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


@app.callback()
def root() -> None:
    """Crawl as Common Crawl's CCBot would."""


for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)


def main() -> None:
    try:
        app(prog_name="ccbot")
    except CcbotError as error:
        print(f"ccbot: {printable(str(error))}", file=sys.stderr)
        sys.exit(error.exit_status)
