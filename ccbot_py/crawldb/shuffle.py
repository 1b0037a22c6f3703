"""Sort news about URLs by partition, as Hadoop's shuffle does, in bounded memory.

A piece of news is a row that names a URL. It tells of a mention (a seed line, links, a sitemap
entry, a redirect) or of the URL's outcome, and its other columns are NULL.
"""

from collections import Counter
from pathlib import Path

from ccbot_py.crawldb.store import schema
from ccbot_py.crawldb.store.sql import Store, empty, parquet, quoted
from ccbot_py.urls import parts
from ccbot_py.urls.domains import registered_domain

SORT_ROWS = 400_000
GROUP_ROWS = 8192  # a reader can skip whole groups, so small ones waste less

# Each column of news, and how several pieces about one URL combine.
NEWS = {
    "seen": ("DOUBLE", "max(seen)"),
    "found": ("BIGINT", "min(found)"),
    "via": ("VARCHAR", "arg_min(via, found)"),
    "parent": ("VARCHAR", "arg_min_null(parent, found)"),
    "hops": ("INTEGER", "min(hops)"),
    "inlinks": ("INTEGER", "sum(inlinks)::INTEGER"),
    "linked_from": ("VARCHAR", "max(linked_from)"),
    "seed_score": ("DOUBLE", "max(seed_score)"),
    "priority": ("DOUBLE", "max(priority)"),
    "interval_days": ("DOUBLE", "min(interval_days)"),
    "run": ("INTEGER", "max(run)"),
    "time": ("DOUBLE", "max(time)"),
    "fetch_state": ("VARCHAR", "max(fetch_state)"),
    "signature": ("VARCHAR", "max(signature)"),
    "target": ("VARCHAR", "max(target)"),
    "server": ("VARCHAR", "max(server)"),
    "server_time": ("DOUBLE", "max(server_time)"),
}


class Shuffle:
    def __init__(self, store: Store, selects: list[str]) -> None:
        self._store = store
        self._scratch = store.directory.scratch
        blank = empty({"url": "VARCHAR"} | {name: kind for name, (kind, _) in NEWS.items()})
        news = " UNION ALL BY NAME ".join(f"({select})" for select in [blank, *selects])
        origin = schema.ORIGIN.format(url="url")
        path = self._scratch / "news.parquet"
        self._rows = self._copy(f"SELECT *, {origin} AS origin FROM ({news})", path, 60_000)
        self._unsorted = parquet([path])
        self.mentions = self._place_origins()  # the most URLs that the news can add
        self.table = ""

    def sort(self, partitions: int) -> Counter[int]:
        """Make `table`, with each row's `part` and `key`. Returns the rows of each partition."""
        paths = []
        for start in range(0, self._rows, SORT_ROWS):
            paths.append(path := self._scratch / f"news-{start}.parquet")
            rows = f"file_row_number >= {start} AND file_row_number < {start + SORT_ROWS}"
            select = f"""
                SELECT *, shard % {partitions} AS part, md5_number_lower(url) AS key
                FROM (FROM {self._unsorted} WHERE {rows}) JOIN origins USING (origin)
                ORDER BY part, key"""
            self._copy(select, path, GROUP_ROWS)
        self.table = parquet(paths)
        counts = f"SELECT shard % {partitions}, sum(rows)::BIGINT FROM origins GROUP BY ALL"
        return Counter(dict(self._store.rows(counts)))

    def _place_origins(self) -> int:
        """Make the table `origins`, with each one's domain and shard."""
        store = self._store
        store.run(f"""
            CREATE OR REPLACE TEMP TABLE counts AS
            SELECT origin, count(*) AS rows, count(found) AS mentions FROM {self._unsorted}
            GROUP BY origin;
            CREATE OR REPLACE TEMP TABLE origins (
                origin VARCHAR, domain VARCHAR, shard INTEGER, rows BIGINT)""")
        size, mentions = store.rows("SELECT count(*), sum(mentions) FROM counts")[0]
        for start in range(0, size, SORT_ROWS):
            some = f"(FROM counts WHERE rowid >= {start} AND rowid < {start + SORT_ROWS})"
            origins = [origin for (origin,) in store.rows(f"SELECT origin FROM {some}")]
            store.rows(
                f"""INSERT INTO origins
                    SELECT origin, domain, md5_number_lower(domain) % 65536, rows
                    FROM (SELECT unnest(?::VARCHAR[]) AS origin, unnest(?::VARCHAR[]) AS domain)
                    JOIN {some} USING (origin)""",
                origins,
                [registered_domain(parts.host(origin + "/")) for origin in origins],
            )
        store.run("DROP TABLE counts")
        return int(mentions or 0)

    def _copy(self, select: str, path: Path, group_rows: int) -> int:
        options = f"FORMAT parquet, ROW_GROUP_SIZE {group_rows}"
        return int(self._store.value(f"COPY ({select}) TO {quoted(path)} ({options})"))
