"""`ccbot stats`: the funnel over all crawls."""

import typer

from ccbot_py.cli.options import DEFAULT_DIR, Dir, Json
from ccbot_py.cli.output import print_json
from ccbot_py.errors import UsageError

app = typer.Typer()


@app.command()
def stats(directory: Dir = DEFAULT_DIR, as_json: Json = False) -> None:
    """Show the funnel of every crawl, and write its CSV files and plots to DIR/stats/."""
    from ccbot_py.funnel.counts import crawl_funnels
    from ccbot_py.funnel.published import COMMON_CRAWL
    from ccbot_py.funnel.stats import reason_table, status_table, write_stats
    from ccbot_py.simulation.folder import adding_to, is_simulation

    directory = directory.expanduser()
    funnels = crawl_funnels(directory)
    if not funnels:
        raise UsageError(
            f"{directory} holds no crawl that has ended; start or resume one with `ccbot crawl`,"
            " or give --dir"
        )
    if is_simulation(directory):
        with adding_to(directory):  # index.html is the simulation's own report
            page = write_stats(directory / "stats", funnels, "funnel.html")
    else:
        page = write_stats(directory / "stats", funnels)
    if as_json:
        print_json({"crawls": funnels, "common_crawl": COMMON_CRAWL, "page": str(page)})
    else:
        tables = status_table(funnels).text(), reason_table(funnels[-1]).text()
        print(*tables, f"Plots and CSV files: {page}", sep="\n\n")
