"""Sort news about URLs by partition, as Hadoop's shuffle does, in bounded memory.

A piece of news is a row that names a URL. It tells of a mention (a seed line, links, a sitemap
entry, a redirect) or of the URL's outcome, and its other columns are NULL.
"""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ccbot_py.crawldb.store import schema
from ccbot_py.crawldb.store.sql import Store, empty, parquet, quoted
from ccbot_py.urls import parts
from ccbot_py.urls.domains import registered_domain
from ccbot_py.urls.keys import url_key

SHARDS = 65536
SORT_ROWS = 400_000
FEW_ORIGINS = 20  # fewer are quicker to spell out in a query than to put in a file
GROUP_ROWS = 8192  # a reader can skip whole groups, so small ones waste less

# Each column of news, and how several pieces about one URL combine.
OF_A_MENTION = {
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
}
OF_AN_OUTCOME = {
    "run": ("INTEGER", "max(run)"),
    "time": ("DOUBLE", "max(time)"),
    "captured": ("DOUBLE", "max(captured)"),
    "fetch_state": ("VARCHAR", "max(fetch_state)"),
    "signature": ("VARCHAR", "max(signature)"),
    "target": ("VARCHAR", "max(target)"),
    "server": ("VARCHAR", "max(server)"),
    "server_time": ("DOUBLE", "max(server_time)"),
}
NEWS = OF_A_MENTION | OF_AN_OUTCOME


class Shuffle:
    """Holds the news of one merge in scratch files, until `remove`."""

    def __init__(self, store: Store, selects: list[list[str]]) -> None:
        """Each of the inner lists is as much news as can be worked out at once."""
        self._store = store
        self._rows: dict[Path, int] = dict(store.map(partial(_write_news, store), selects))
        self.unsorted = parquet(list(self._rows))
        self._origins = ""  # SQL for each origin's domain and shard
        self._origin_files: list[Path] = []
        self._sorted: list[Path] = []
        self._rows_by_shard: Counter[int] = Counter()
        self.mentions = self._place_origins()  # about the most URLs that can be new

    def sort(self, partitions: int, slice_rows: int) -> Counter[int]:
        """Prepare for `news_of`. Returns the rows of each partition.

        A reader can skip the rows of other partitions. If one has more than `slice_rows`, it is
        read a range of keys at a time, and the other keys can be skipped too.
        """
        counts: Counter[int] = Counter()
        for shard, rows in self._rows_by_shard.items():
            counts[shard % partitions] += rows
        if not counts:
            return counts

        most = self._store.rows_at_once(self.unsorted, counts.total(), max(slice_rows, SORT_ROWS))
        is_sliced = max(counts.values()) > min(most, slice_rows)
        if len(counts) == 1 and not is_sliced:
            return counts
        order = "part, key" if is_sliced else "part"  # similar URLs stay together, and pack well
        batches = self._batches(min(most, SORT_ROWS))
        selects = [
            f"SELECT shard % {partitions} AS part, {self._placed(batch)} ORDER BY {order}"
            for batch in batches
        ]
        write = partial(self._store.write_scratch, group_rows=GROUP_ROWS)
        self._sorted = [path for path, _ in self._store.map(write, selects)]
        return counts

    def news_of(self, partition: int) -> str:
        """SQL for a partition's news, with each row's `domain`, `shard` and `key`."""
        if self._sorted:
            return f"(FROM {parquet(self._sorted)} WHERE part = {partition})"
        return f"(SELECT {self._placed(self.unsorted)})"  # it has all of it

    def remove(self) -> None:
        for path in *self._rows, *self._origin_files, *self._sorted:
            path.unlink()

    def _placed(self, news: str) -> str:
        return f"""*, {schema.key("url")} AS key
            FROM {news} AS news JOIN {self._origins} USING (origin)"""

    def _batches(self, most: int) -> Iterator[str]:
        """SQL for the news, as much at a time as can be sorted in memory."""
        batch: list[str] = []
        size = 0
        for path, rows in self._rows.items():
            for start in range(0, max(rows, 1), most):
                count = min(rows - start, most)
                if size + count > most:
                    yield f"({' UNION ALL '.join(batch)})"
                    batch, size = [], 0
                inside = f"file_row_number >= {start} AND file_row_number < {start + count}"
                batch.append(f"(FROM {parquet([path])} WHERE {inside})")
                size += count
        yield f"({' UNION ALL '.join(batch)})"

    def _place_origins(self) -> int:
        """Returns the number of mentions."""
        store, mentions = self._store, 0
        with store.db.cursor() as reader:  # of its own, since we write between its batches
            reader.execute(
                f"SELECT origin, count(*), count(found) FROM {self.unsorted} GROUP BY origin"
            )
            while batch := reader.fetchmany(SORT_ROWS):
                places = []
                for origin, rows, mentioned in batch:
                    domain = registered_domain(parts.host(origin + "/"))
                    places.append((origin, domain, shard := url_key(domain) % SHARDS))
                    self._rows_by_shard[shard] += rows
                    mentions += mentioned
                self._add_origins(places)
        if len(self._rows) > 2:  # each slice names a site's menu again
            distinct = store.value(f"SELECT approx_count_distinct(url) FROM {self.unsorted}")
            return min(mentions, int(distinct))
        return mentions

    def _add_origins(self, places: list[tuple[str, str, int]]) -> None:
        if len(places) < min(FEW_ORIGINS, SORT_ROWS) and not self._origin_files:  # they are all
            rows = (f"({quoted(each[0])}, {quoted(each[1])}, {each[2]})" for each in places)
            self._origins = f"(VALUES {', '.join(rows)}) AS origins(origin, domain, shard)"
            return
        select = """SELECT unnest(?::VARCHAR[]) AS origin, unnest(?::VARCHAR[]) AS domain,
                           unnest(?::INTEGER[]) AS shard"""
        path, _ = self._store.write_scratch(select, *map(list, zip(*places, strict=True)))
        self._origin_files.append(path)
        self._origins = parquet(self._origin_files)


def _write_news(store: Store, selects: list[str]) -> tuple[Path, int]:
    blank = empty({"url": "VARCHAR"} | {name: kind for name, (kind, _) in NEWS.items()})
    news = " UNION ALL BY NAME ".join(f"({select})" for select in [blank, *selects])
    return store.write_scratch(
        f"SELECT *, {schema.ORIGIN.format(url='url')} AS origin FROM ({news})"
    )
