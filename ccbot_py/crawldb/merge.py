"""Merge news into the CrawlDb, a partition at a time: the reduce step of Nutch's updatedb."""

from dataclasses import dataclass

from ccbot_py.crawldb.datum import NEXT_STATE, NOT_FETCHED, apply_fetch
from ccbot_py.crawldb.shuffle import OF_A_MENTION, OF_AN_OUTCOME, Shuffle
from ccbot_py.crawldb.store import schema
from ccbot_py.crawldb.store.sql import SMALL_ROWS, Store
from ccbot_py.policies.columns import Column, Pages, total
from ccbot_py.policies.schedule import Schedule
from ccbot_py.policies.scoring import Scoring, counted_inlinks
from ccbot_py.settings.model import Settings

# Partitions double in number whenever they would hold more than this on average.
PARTITION_ROWS = 400_000
# A domain is never split, so one partition can be far larger. Its news is merged in slices.
SLICE_ROWS = 500_000

_DECIDED = ("state", "retries", "modified", "interval_days", "next_fetch", "inlinks", "score")


@dataclass
class Merger:
    """Holds the policies by which news changes a URL's state, schedule and score."""

    store: Store
    settings: Settings
    scoring: Scoring
    schedule: Schedule

    def merge(self, selects: list[list[str]], now: float, run: int = 0) -> None:
        """Write the partitions that the news touches. The caller commits."""
        store, manifest = self.store, self.store.manifest
        shuffle = Shuffle(store, selects)
        old, old_partitions = dict(manifest.crawldb), manifest.partitions
        while manifest.size + shuffle.mentions > PARTITION_ROWS * manifest.partitions:
            manifest.partitions *= 2
        counts = shuffle.sort(manifest.partitions, SLICE_ROWS)
        have_doubled = manifest.partitions != old_partitions

        def select(number: int) -> str:
            parent = old.get(number % old_partitions)
            before = store.table([parent] if parent else [], schema.CRAWLDB)
            if have_doubled:
                before = f"(FROM {before} WHERE shard % {manifest.partitions} = {number})"
            if not counts[number]:
                return f"FROM {before}"
            rows = max(counts[number], parent.rows if parent else 0)
            return self._merged(shuffle.news_of(number), before, rows, now, run)

        touched = [
            number for number in range(manifest.partitions) if counts[number] or have_doubled
        ]
        store.rewrite_each(touched, select)
        shuffle.remove()
        if manifest.size > SMALL_ROWS:  # or else they take no memory to speak of
            store.run("DROP TABLE IF EXISTS changed; DROP VIEW IF EXISTS decided")

    def _merged(self, news: str, before: str, rows: int, now: float, run: int) -> str:
        """SQL for a partition's new rows."""
        most = min(self.store.rows_at_once(table, rows, SLICE_ROWS) for table in (news, before))
        if rows <= most:
            return self._slice(_by_url(news, rows), before, now, run)
        # Slices are ranges of keys, so the next merge can again skip most of the file for each.
        width = -(-(2**64) // -(-rows // most))
        slices = []
        for low in range(0, 2**64, width):
            keys = f"key BETWEEN {low}::UBIGINT AND {min(low + width, 2**64) - 1}::UBIGINT"
            by_url = _by_url(f"(FROM {news} WHERE {keys})", rows)
            select = self._slice(by_url, f"(FROM {before} WHERE {keys})", now, run)
            slices.append(self.store.write("crawldb", select))
        return f"FROM {self.store.table(slices, schema.CRAWLDB)}"

    def _slice(self, news: str, before: str, now: float, run: int) -> str:
        """`news` has one row a URL."""
        store = self.store
        self._join(news, before, now, run)
        store.db.register("decided", self._decide(now))
        columns = ", ".join(
            f"{'d' if name in _DECIDED else 'c'}.{name}::{kind} AS {name}"
            for name, kind in schema.CRAWLDB.items()
        )
        return f"""
            SELECT {columns} FROM changed AS c JOIN decided AS d ON d.row = c.rowid
            UNION ALL FROM {before} ANTI JOIN changed USING (url)"""

    def _join(self, news: str, before: str, now: float, run: int) -> None:
        """The table `changed`: each URL in the news, with all that needs no policy brought in."""
        settings = self.settings
        next_state = " ".join(f"WHEN '{name}' THEN {int(to)}" for name, to in NEXT_STATE.items())
        low, high = settings.min_interval_days, settings.max_interval_days
        self.store.run(f"""
            CREATE OR REPLACE TEMP TABLE changed AS
            SELECT
                n.url, n.key, n.origin, n.domain, n.shard,
                coalesce(o.state, 0) AS state,
                -- What a revisit has skipped is due, whatever its schedule says.
                CASE WHEN n.fetch_state IS NULL AND n.time < {schema.scheduled_from("o.")}
                     THEN n.time ELSE coalesce(o.next_fetch, n.seen, {now!r}) END AS next_fetch,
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
                coalesce(n.inlinks, 0)
                    + CASE WHEN o.inlinks_run = {run} THEN o.run_inlinks ELSE 0 END AS this_run,
                coalesce(o.inlinks, 0) AS inlinks,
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
                CASE WHEN n.fetch_state = 'success' THEN n.captured ELSE o.content_time END
                    AS content_time,
                coalesce(n.server, o.server) AS server,
                CASE WHEN n.fetch_state IN ('success', 'gone', 'redir_temp', 'redir_perm')
                     THEN n.server_time ELSE o.server_time END AS server_time,
                CASE n.fetch_state {next_state} ELSE {NOT_FETCHED} END AS fetched,
                coalesce(n.fetch_state = 'outage', false) AS outage,
                coalesce(n.time, 0) AS time,
                coalesce((n.signature <> o.signature)::INTEGER, -1) AS signature_change
            FROM {news} AS n
            LEFT JOIN {before} AS o ON o.url = n.url""")

    def _decide(self, now: float) -> dict[str, Column]:
        """The columns of `changed` that the policies have a say in."""
        old = self.store.columns(f"""
            SELECT rowid AS row, fetched, outage, time, signature_change, next_fetch, interval_days,
                   coalesce(modified, 'nan'::DOUBLE) AS modified, this_run, {schema.features(now)}
            FROM changed""")
        new = apply_fetch(old, self.schedule, self.settings)
        new["inlinks"] = counted_inlinks(old["inlinks"], old["this_run"])
        pages = Pages.among(old | new)
        return new | {"row": old["row"], "score": total(self.scoring.score(pages), len(pages.key))}


def _by_url(news: str, rows: int) -> str:
    """SQL for one row a URL.

    Most are only mentioned. With an outcome's columns too, many groups would spill to disk.
    """
    mentions, outcomes = (
        ", ".join(f"{how} AS {name}" for name, (_, how) in columns.items())
        for columns in (OF_A_MENTION, OF_AN_OUTCOME)
    )
    mentioned = f"url, origin, domain, shard, key, {mentions} FROM {news} GROUP BY ALL"
    if rows <= SMALL_ROWS:
        return f"(SELECT {outcomes}, {mentioned})"
    return f"""(
        FROM (SELECT {mentioned})
        LEFT JOIN (SELECT url, {outcomes} FROM {news} WHERE run IS NOT NULL GROUP BY url)
        USING (url))"""
