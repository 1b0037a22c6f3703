"""The seven CSV files of Common Crawl's crawler metrics, under their own names and headers."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence

from ccbot_py.funnel import series
from ccbot_py.funnel.counts import Funnel
from ccbot_py.rank.publish import crawl_monday

Row = Sequence[object]


def csv_files(funnels: Sequence[Funnel]) -> dict[str, str]:
    tables = {
        "metrics": _wide(funnels, series.metrics),
        "fetch_status_percentage": _numbered(
            ["crawl", "size", "percentage", "type"],
            (
                (funnel.crawl, funnel.status.get(status, 0), share, status)
                for funnel in funnels
                for status, share in series.percentages(series.statuses(funnel)).items()
            ),
        ),
        # Despite its name, Common Crawl's file holds counts.
        "url_protocols_percentage": _wide(funnels, series.schemes, float),
        "http_protocol_version": _wide(funnels, series.http_versions),
        "tls_protocol_version": _wide(funnels, series.tls_versions),
        "ip_address_version": _wide(funnels, series.ip_versions),
        "crawldb_status": _numbered(
            ["crawl", "date", "type", "size"],
            (
                (funnel.crawl, crawl_monday(funnel.crawl), state, float(size))
                for funnel in funnels
                for state, size in series.crawldb_states(funnel).items()
            ),
        ),
    }
    return {f"{name}.csv": csv_text(rows) for name, rows in tables.items()}


def csv_text(rows: Iterable[Row]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _wide(
    funnels: Sequence[Funnel], count: Callable[[Funnel], series.Counts], number: type = int
) -> list[Row]:
    names = sorted(count(Funnel("")))
    rows = [[funnel.crawl, *(number(count(funnel)[name]) for name in names)] for funnel in funnels]
    return [["crawl", *names], *rows]


def _numbered(header: Row, rows: Iterable[Row]) -> list[Row]:
    return [["", *header], *([number, *row] for number, row in enumerate(rows))]
