"""Merge news into the CrawlDb, a partition at a time: the reduce step of Nutch's updatedb.

A piece of news is a row that names a URL. It tells of a mention (a seed line, links, a sitemap
entry, a redirect) or of the URL's outcome, and its other columns are NULL.
"""

import shutil
from dataclasses import dataclass, fields

from ccbot_py.crawldb import schema
from ccbot_py.crawldb.datum import NEXT_STATE, NOT_FETCHED, apply_fetch
from ccbot_py.crawldb.store import Store, empty, quoted, quoted_file
from ccbot_py.policies.columns import Column, Pages, total
from ccbot_py.policies.schedule import Schedule
from ccbot_py.policies.scoring import Scoring
from ccbot_py.settings.model import Settings
from ccbot_py.urls import parts
from ccbot_py.urls.domains import registered_domain

# Partitions double in number whenever they would hold more than this on average.
PARTITION_ROWS = 400_000
# One domain is never split, so a partition can be far larger; policies then see it in slices.
SLICE_ROWS = 500_000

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
_SCHEDULED = ("state", "retries", "modified", "interval_days", "next_fetch")


@dataclass
class Merger:
    store: Store
    settings: Settings
    scoring: Scoring
    schedule: Schedule

    def merge(self, selects: list[str], now: float, run: int = 0) -> None:
        """Write the partitions that the news touches. The caller commits."""
        store, manifest = self.store, self.store.manifest
        blank = empty({"url": "VARCHAR"} | {name: kind for name, (kind, _) in NEWS.items()})
        news = " UNION ALL BY NAME ".join(f"({select})" for select in [blank, *selects])
        origin = schema.ORIGIN.format(url="url")
        store.run(
            f"CREATE OR REPLACE TEMP TABLE news AS SELECT *, {origin} AS origin FROM ({news})"
        )
        count = self._place_origins()

        old, old_partitions = dict(manifest.crawldb), manifest.partitions
        while manifest.size + count > PARTITION_ROWS * manifest.partitions:
            manifest.partitions *= 2
        folder = store.directory.scratch / "news"
        shutil.rmtree(folder, ignore_errors=True)
        store.run(f"""
            COPY (SELECT *, shard % {manifest.partitions} AS part
                  FROM news JOIN origins USING (origin))
            TO {quoted(folder)} (FORMAT parquet, PARTITION_BY part, ROW_GROUP_SIZE 20_000);
            DROP TABLE news; DROP TABLE origins""")

        for number in range(manifest.partitions):
            parent = old.get(number % old_partitions)
            table = store.table([parent] if parent else [], schema.CRAWLDB)
            before = f"(FROM {table} WHERE shard % {manifest.partitions} = {number})"
            if files := sorted((folder / f"part={number}").glob("*.parquet")):
                names = ", ".join(map(quoted_file, files))
                self._join(f"read_parquet([{names}], hive_partitioning = false)", before, now, run)
                self._write(number, before, now)
            elif parent and manifest.partitions != old_partitions:
                store.rewrite(number, f"FROM {before}")

    def _place_origins(self) -> int:
        """Find each origin's domain and shard. Returns how many URLs the news may add."""
        counts = self.store.rows("SELECT origin, count(found) FROM news GROUP BY origin")
        origins = [origin for origin, _ in counts]
        domains = [registered_domain(parts.host(origin + "/")) for origin in origins]
        self.store.rows(
            """CREATE OR REPLACE TEMP TABLE origins AS
               SELECT *, (md5_number_lower(domain) % 65536)::INTEGER AS shard
               FROM (SELECT unnest(?::VARCHAR[]) AS origin, unnest(?::VARCHAR[]) AS domain)""",
            origins,
            domains,
        )
        return sum(count for _, count in counts)

    def _join(self, news: str, before: str, now: float, run: int) -> None:
        """The table `changed`: each URL in the news, with all that needs no policy brought in."""
        settings = self.settings
        combined = ", ".join(f"{how} AS {name}" for name, (_, how) in NEWS.items())
        next_state = " ".join(f"WHEN '{name}' THEN {int(to)}" for name, to in NEXT_STATE.items())
        low, high = settings.min_interval_days, settings.max_interval_days
        self.store.run(f"""
            CREATE OR REPLACE TEMP TABLE changed AS
            SELECT
                n.url, coalesce(o.key, md5_number_lower(n.url)) AS key,
                n.origin, n.domain, n.shard,
                coalesce(o.state, 0) AS state,
                coalesce(o.next_fetch, n.seen, {now!r}) AS next_fetch,
                -- A seed line or a sitemap proposes an interval, until we know better.
                CASE WHEN o.fetch_time IS NULL AND n.interval_days IS NOT NULL
                     THEN least(greatest(n.interval_days, {low!r}), {high!r})
                     ELSE coalesce(o.interval_days, {settings.interval_days!r})
                END::DOUBLE AS interval_days,
                coalesce(o.retries, 0) AS retries,
                coalesce(n.signature, o.signature) AS signature,
                o.modified,
                coalesce(greatest(o.last_seen, n.seen), {now!r}) AS last_seen,
                coalesce(o.seed_score, n.seed_score) AS seed_score,
                coalesce(n.priority, o.priority) AS priority,
                -- Counted afresh in each run, or every revisit would count the same links again.
                coalesce(n.inlinks, 0)
                    + CASE WHEN o.inlinks_run = {run} THEN o.run_inlinks ELSE 0 END AS this_run,
                greatest(o.inlinks, this_run) AS inlinks,
                CASE WHEN n.inlinks IS NULL THEN o.run_inlinks ELSE this_run END AS run_inlinks,
                CASE WHEN n.inlinks IS NULL THEN o.inlinks_run ELSE {run} END AS inlinks_run,
                coalesce(least(o.found, n.found), 0) AS found,
                o.url IS NULL OR n.found < o.found OR n.via = 'seed' AS shorter,
                CASE WHEN shorter THEN n.via ELSE o.via END AS via,
                CASE WHEN shorter THEN n.parent ELSE o.parent END AS parent,
                coalesce(least(o.hops, n.hops), 0) AS hops,
                coalesce(n.linked_from, o.linked_from) AS linked_from,
                coalesce(n.run, o.last_run) AS last_run,
                CASE WHEN n.fetch_state IS NULL THEN o.fetch_time ELSE n.time END AS fetch_time,
                CASE WHEN n.fetch_state IS NULL THEN o.target ELSE n.target END AS target,
                CASE WHEN n.fetch_state = 'success' THEN n.time ELSE o.content_time END
                    AS content_time,
                coalesce(n.server, o.server) AS server,
                CASE WHEN n.fetch_state IN ('success', 'gone', 'redir_temp', 'redir_perm')
                     THEN n.server_time ELSE o.server_time END AS server_time,
                CASE n.fetch_state {next_state} ELSE {NOT_FETCHED} END AS fetched,
                coalesce(n.time, 0) AS time,
                coalesce((n.signature <> o.signature)::INTEGER, -1) AS signature_change
            FROM (
                SELECT url, any_value(origin) AS origin, any_value(domain) AS domain,
                       any_value(shard) AS shard, {combined}
                FROM {news} GROUP BY url
            ) AS n LEFT JOIN {before} AS o ON o.url = n.url""")

    def _write(self, number: int, before: str, now: float) -> None:
        """Let the policies fill in the rest of `changed`, and write the partition."""
        store = self.store
        size = store.value("SELECT count(*) FROM changed")
        for start in range(0, size, SLICE_ROWS):
            store.db.register("slice", self._decide(start, now))
            verb = "INSERT INTO decided" if start else "CREATE OR REPLACE TEMP TABLE decided AS"
            store.run(f"{verb} FROM slice")
            store.db.unregister("slice")
        columns = ", ".join(
            f"{'d' if name in (*_SCHEDULED, 'score') else 'c'}.{name}::{kind} AS {name}"
            for name, kind in schema.CRAWLDB.items()
        )
        store.rewrite(
            number,
            f"""SELECT {columns} FROM changed AS c JOIN decided AS d ON d.row = c.rowid
                UNION ALL FROM {before} ANTI JOIN changed USING (url)""",
        )
        store.run("DROP TABLE changed; DROP TABLE decided")

    def _decide(self, start: int, now: float) -> dict[str, Column]:
        old = self.store.columns(f"""
            SELECT rowid AS row, fetched, time, signature_change, next_fetch, interval_days,
                   coalesce(modified, 'nan'::DOUBLE) AS modified, {schema.features(now)}
            FROM changed WHERE rowid >= {start} AND rowid < {start + SLICE_ROWS}""")
        new = apply_fetch(old, self.schedule, self.settings)
        pages = Pages(**{field.name: (old | new)[field.name] for field in fields(Pages)})
        return new | {"row": old["row"], "score": total(self.scoring.score(pages), len(pages.key))}
