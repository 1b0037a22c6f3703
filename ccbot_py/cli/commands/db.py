"""`ccbot db` and `ccbot settings`: commands that only read."""

import itertools
import sys
from collections.abc import Iterator
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ccbot_py.cli import options as o
from ccbot_py.cli.output import show
from ccbot_py.errors import UsageError
from ccbot_py.files import printable

app = typer.Typer()
db = typer.Typer(help="Read the CrawlDb, even during a crawl.", rich_markup_mode=None)
app.add_typer(db, name="db")

ALIGNED_ROWS = 1000  # the columns are as wide as these need


@db.command()
def stats(dir: o.Dir = o.DEFAULT_DIR, json: o.Json = False) -> None:
    """Count URLs by state."""
    from ccbot_py.crawldb.store.views import read_store, state_counts

    with read_store(dir) as store:
        manifest = store.manifest
        states = state_counts(store)
        origins, domains, seeds = store.rows(f"""
            SELECT count(DISTINCT origin), count(DISTINCT domain), count(seed_score)
            FROM {store.crawldb()}""")[0]
    totals = {"urls": manifest.size, "origins": origins, "domains": domains, "seeds": seeds}
    totals |= {"runs": len(manifest.runs), "partitions": manifest.partitions}
    lines = [f"{name:<16}{count:>12,}" for name, count in (totals | states).items()]
    show(json, totals | {"states": states, "format": manifest.version}, lines)


@db.command()
def dump(
    dir: o.Dir = o.DEFAULT_DIR,
    state: Annotated[str | None, Option(metavar="NAME", help="Only URLs in this state.")] = None,
    json: o.Json = False,
) -> None:
    """List every URL with its state, score and schedule."""
    from ccbot_py.crawldb.store.views import STATES, open_views

    wanted = [name for name in STATES if state in (None, name, name.removeprefix("db_"))]
    if not wanted:
        raise UsageError(f"--state {state}: choose from {', '.join(STATES)}")
    select = f"""
        SELECT url, state, round(score, 6) AS score,
               strftime(next_fetch, '%Y-%m-%dT%H:%M:%SZ') AS next_fetch,
               round(interval_days, 4) AS interval_days, retries, depth, inlinks
        FROM crawldb WHERE state IN {wanted}"""
    with open_views(dir) as store:
        if not json:
            return _print_table(*_query(store, f"{select} ORDER BY url"))
        # DuckDB writes JSON far faster than we can, and these values are all ASCII.
        _, lines = _query(store, f"SELECT to_json(row) FROM ({select}) AS row ORDER BY row.url")
        sys.stdout.writelines(line + "\n" for (line,) in lines)


@db.command()
def sql(
    query: Annotated[str, Argument(help="One SELECT, in DuckDB's dialect; try SHOW TABLES.")],
    dir: o.Dir = o.DEFAULT_DIR,
    json: o.Json = False,
) -> None:
    """Query the CrawlDb, outcomes and links."""
    from json import dumps

    from ccbot_py.crawldb.store.views import open_views

    with open_views(dir) as store:
        names, rows = _query(store, query)
        if not json:
            return _print_table(names, rows)
        for row in rows:
            print(dumps(dict(zip(names, row, strict=True)), default=_text))


@app.command()
def settings(
    context: typer.Context, settings: o.SettingsFile = None, set: o.Set = None, json: o.Json = False
) -> None:
    """Show every setting, with its value and meaning."""
    from ccbot_py.settings.describe import as_toml
    from ccbot_py.settings.load import chosen_settings
    from ccbot_py.settings.model import Settings

    values = Settings(**chosen_settings(settings, o.flag_values(context)))
    show(json, values, as_toml(values))


def _query(store: Any, sql: str) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
    from ccbot_py.crawldb.store.query import query

    return query(store, sql)


def _text(value: Any) -> str:
    return "" if value is None else value.isoformat() if hasattr(value, "isoformat") else str(value)


def _print_table(names: list[str], rows: Iterator[tuple[Any, ...]]) -> None:
    cells = ([printable(_text(value)) for value in row] for row in itertools.chain([names], rows))
    head = list(itertools.islice(cells, ALIGNED_ROWS))
    widths = [min(max(map(len, column)), 80) for column in zip(*head, strict=True)]
    for row in itertools.chain(head, cells):
        print("  ".join(map(str.ljust, row, widths)).rstrip())
