"""`ccbot robots`: try URLs against a robots.txt file."""

from pathlib import Path
from typing import Annotated

import typer

from ccbot_py.cli.options import Json
from ccbot_py.cli.output import show

app = typer.Typer()


@app.command()
def robots(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A robots.txt file.")],
    urls: Annotated[list[str], typer.Argument(metavar="URL...", help="URLs, or paths like /a.")],
    agent: Annotated[str, typer.Option(metavar="TOKEN", help="The crawler's name.")] = "CCBot",
    as_json: Json = False,
) -> None:
    """Judge URLs against the rules of a robots.txt file."""
    from ccbot_py.robots.judge import judge

    judgement = judge(file, urls, agent)
    show(as_json, judgement, judgement.lines())
