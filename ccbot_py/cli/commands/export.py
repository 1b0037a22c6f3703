"""`ccbot export`: the text of a release in one file."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from ccbot_py.cli import output
from ccbot_py.cli.options import DEFAULT_DIR, Dir, Json, text_option

app = typer.Typer()


@app.command()
def export(
    file: Annotated[Path, Argument(metavar="FILE", help="Ends in .jsonl, .jsonl.gz or .parquet.")],
    pattern: Annotated[
        str | None, text_option("--url", "PATTERN", "Only these pages, as example.org/docs/*.")
    ] = None,
    crawl: Annotated[
        str | None, text_option("--crawl", "ID", "The pages as this crawl found them.")
    ] = None,
    text: Annotated[
        Literal["wet", "main", "markdown"],
        Option(help="All of a page's text, its own text, or its own text as Markdown."),
    ] = "wet",
    duplicates: Annotated[
        bool, Option("--duplicates", help="Keep pages that are copies of another.")
    ] = False,
    disallowed: Annotated[
        bool, Option("--disallowed", help="Keep pages that robots.txt has since disallowed.")
    ] = False,
    root: Dir = DEFAULT_DIR,
    as_json: Json = False,
) -> None:
    """Write the text of every page to one file, a row a page."""
    from ccbot_py.release.api import open_release
    from ccbot_py.release.export import export as write

    release = open_release(root)
    counts = write(release, file.expanduser(), pattern, crawl, duplicates, text, disallowed)
    lines = [f"Pages written to {file}: {counts.pages:,}"]
    if counts.duplicates:
        lines.append(f"Left out as duplicates: {counts.duplicates:,} (--duplicates keeps them)")
    if pages := counts.disallowed:
        lines.append(f"Left out as robots.txt now disallows: {pages:,} (--disallowed keeps them)")
    if counts.removed:
        statuses = (f"{n:,} with {status}" for status, n in sorted(counts.removed.items()))
        lines.append(f"Left out for their status at the latest visit: {', '.join(statuses)}")
    if counts.text_files:
        lines.append(f"Left out as text files: {counts.text_files:,} (--text main keeps them)")
    if counts.without_text:
        lines.append(f"Left out as empty, or as files such as PDFs: {counts.without_text:,}")
    if counts.missing:
        lines.append(f"Left out because their WARC files are away: {counts.missing:,}")
    if pages := counts.simplified:
        lines.append(f"Past a limit, so with menus, or without layout or some links: {pages:,}")
    if counts.truncated:
        lines.append(f"Written without their end: {counts.truncated:,} (see the column truncated)")
    if pages := counts.unconfirmed:
        lines.append(f"From an older copy, as the latest visit failed or broke off: {pages:,}")
    output.show(as_json, counts, lines)
