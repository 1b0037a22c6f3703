"""`ccbot lookup`, `show`, `serve`, `optout` and `drop`: read, serve and trim a release."""

import sys
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ccbot_py.cli import output
from ccbot_py.cli.options import DEFAULT_DIR, Dir, Json
from ccbot_py.errors import RunError, UsageError

if TYPE_CHECKING:
    from ccbot_py.release.serve.page import Reason

app = typer.Typer()
optout = typer.Typer(no_args_is_help=True, help="Keep URLs out of every crawl and index.")
app.add_typer(optout, name="optout")

OPT_OUT_EFFECT = (
    "What matches is not fetched again, and has left every index.",
    "The stored WARC, WAT and WET files still hold what was captured, as Common Crawl's do,",
    "and ccbot serve hands those files out.",
)

Crawl = Annotated[str | None, Option(metavar="ID", help="Only this crawl, not all.")]


@app.command()
def lookup(
    pattern: Annotated[
        str, Argument(metavar="PATTERN", help="example.org/page, example.org/* or *.example.org")
    ],
    match: Annotated[
        str | None, Option(metavar="TYPE", help="exact, prefix, host or domain, in place of a *.")
    ] = None,
    crawl: Crawl = None,
    limit: Annotated[int | None, Option(metavar="N", min=1, max=10**15, help="Stop at N.")] = None,
    root: Dir = DEFAULT_DIR,
    as_json: Json = False,
) -> None:
    """List the captures that match, in all crawls of the directory."""
    from ccbot_py.release.api import open_release
    from ccbot_py.release.serve.show import describe

    page = None
    for page in islice(open_release(root).lookup(pattern, match=match, crawl=crawl), limit):
        output.show(as_json, page.row, [describe(page)])
    if page is None:
        hint = "" if match or "*" in pattern else "; end it with * to match what starts so"
        output.remark(f"no captures of {pattern}{hint}")
    elif not match and set(pattern.split("://")[-1]).isdisjoint("/*?"):
        output.remark(f"that is only the home page; {pattern.strip()}/* lists the whole host")


@app.command()
def show(
    url: Annotated[str, Argument(metavar="URL")],
    text: Annotated[bool, Option("--text", help="The page's text, as in the WET file.")] = False,
    links: Annotated[bool, Option("--links", help="The page's links.")] = False,
    raw: Annotated[bool, Option("--raw", help="The body's bytes, for a file or pipe.")] = False,
    crawl: Crawl = None,
    root: Dir = DEFAULT_DIR,
    as_json: Json = False,
) -> None:
    """Print the newest saved response for a URL."""
    from ccbot_py.release.api import open_release
    from ccbot_py.release.serve import show as views

    if text + links + raw > 1 or (raw and as_json):
        raise UsageError("give one of --text, --links and --raw; --raw does not go with --json")
    if raw and sys.stdout.isatty():
        raise UsageError("--raw could send escape codes to this terminal; add > FILE")
    page = views.newest_capture(open_release(root), url, crawl)
    if raw:
        sys.stdout.buffer.write(page.body)
        return
    view = views.view(page, "text" if text else "links" if links else "response")
    if as_json:
        output.print_json(page.row | view)
    else:
        output.remark(views.describe(page))
        sys.stdout.write(views.for_terminal(view))


@app.command()
def serve(
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes any.")] = 8080,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen; 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    root: Dir = DEFAULT_DIR,
) -> None:
    """Serve the release: pages for a browser, the CDX API and the data files."""
    from ccbot_py.release.api import open_release
    from ccbot_py.release.index.zipnum import indexed_crawls
    from ccbot_py.release.serve.server import serve as run

    root = open_release(root).root
    newest = max(indexed_crawls(root), default=None)
    if newest is None:
        raise UsageError(f"{root} has WARC files but no index yet; run ccbot release")

    def ready(address: str) -> None:
        print(f"Serving at {address}/ until Ctrl-C; open it in a browser", file=sys.stderr)
        print(f"CDX API of the newest crawl: {address}/{newest}-index?url=", file=sys.stderr)

    run(root, host, port, ready, _reason)


def _reason(url: str, root: Path) -> "Reason":
    """`explain` lies in a layer above the server, so it is handed down."""
    from ccbot_py.audit.explain.explain import explain
    from ccbot_py.release.serve.page import Reason

    story = explain(url, root, with_checks=False)
    lines = [story.message]
    if story.robots and not story.robots.allowed:
        lines.append(f"robots.txt: {story.robots}")
    return Reason(lines, has_answer=bool(story.http_status))


@app.command()
def drop(
    crawls: Annotated[
        list[str] | None, Argument(metavar="[CRAWL]...", help="IDs, such as CC-MAIN-2026-37.")
    ] = None,
    keep: Annotated[
        int | None, Option(metavar="N", min=1, help="Drop all that are older than the newest N.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would be lost.")] = False,
    root: Dir = DEFAULT_DIR,
    as_json: Json = False,
) -> None:
    """Delete old crawls. The next crawl fetches again the pages that only they held."""
    from ccbot_py.pipeline.drop import drop_crawls

    if bool(crawls) == (keep is not None):
        raise UsageError("name the crawls to drop, or give --keep N, but not both")
    dropped = drop_crawls(root, crawls or [], keep, dry_run)
    output.show(as_json, dropped, dropped.lines())


@optout.command("add")
def optout_add(
    patterns: Annotated[
        list[str],
        Argument(
            metavar="PATTERN...",
            help="A URL; a folder, as example.org/private/*; a host, as example.org;"
            " or a domain, as *.example.org.",
        ),
    ],
    root: Dir = DEFAULT_DIR,
    as_json: Json = False,
) -> None:
    """Never fetch these again, and take them out of every index. WARC files stay as they are."""
    from ccbot_py.crawldb.store.directory import Directory
    from ccbot_py.release.api import Release
    from ccbot_py.release.build import apply_ledger
    from ccbot_py.release.optout import add_entries, parse_entry
    from ccbot_py.release.withdrawn import find_withdrawn

    entries = [parse_entry(pattern) for pattern in patterns]
    directory = Directory(root)
    if not directory.exists:
        directory.create()
        output.remark(f"{directory.root} held no crawl; the ledger binds future ones")
    try:
        withdrawn = find_withdrawn(Release(directory.root), entries)
        told = list(withdrawn.lines())
    except (RunError, OSError) as error:  # a damaged file must not hold up an opt-out
        withdrawn, told = None, [f"The URLs that left the index were not counted: {error}"]
    added = add_entries(directory.root, entries)
    apply_ledger(directory.root)
    lines = [*map(str, added), *told, *OPT_OUT_EFFECT]
    output.show(as_json, {"entries": added, "withdrawn": withdrawn}, lines)


@optout.command("list")
def optout_list(root: Dir = DEFAULT_DIR, as_json: Json = False) -> None:
    """Print the ledger."""
    from ccbot_py.release.optout import OptOuts

    root = root.expanduser()
    if not root.is_dir():
        raise UsageError(f"{root} is not a crawl directory; give one with --dir")
    entries = OptOuts.load(root).entries
    output.show(as_json, {"entries": entries}, [*map(str, entries)] or ["The ledger is empty."])
