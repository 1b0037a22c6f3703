"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

DEFAULT_DIR = Path("ccbot-data")

Dir = Annotated[Path, Option("--dir", "-d", metavar="DIR", help="The crawl directory.")]
Json = Annotated[bool, Option("--json", help="Print JSON, and nothing else, on stdout.")]
