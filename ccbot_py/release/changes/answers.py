"""What each URL had last said at the end of two runs, from the outcome rows."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from ccbot_py.archive.reader import record_at, stored_exchange
from ccbot_py.crawldb.store import schema
from ccbot_py.crawldb.store.manifest import Run
from ccbot_py.crawldb.store.sql import Store
from ccbot_py.exchange import Exchange
from ccbot_py.outcomes import TROUBLE_CODES
from ccbot_py.page.media import is_text

# The server's word that there is no page. Its trouble is none, nor is a body that broke off.
_NO_PAGE = f"http_status NOT IN {(200, 304, *TROUBLE_CODES)} AND http_status < 500"
_ROWS_AT_ONCE = 2_000


class Place(Struct, gc=False):
    """Of a capture in the archive."""

    filename: str
    offset: int
    length: int

    def response(self, root: Path) -> Exchange:
        return stored_exchange(record_at(root / self.filename, self.offset, self.length))


class Answer(Struct, gc=False):
    """A response, as its outcome row has it."""

    http_status: int
    reason: str
    target: str | None
    digest: str | None
    media_type: str
    filename: str
    offset: int
    length: int

    def place(self) -> Place:
        return Place(self.filename, self.offset, self.length)


class Answers(Struct, gc=False):
    url: str
    before: Answer | None  # None where it was no page
    after: Answer | None  # None where the server has said nothing since, or only 304
    unanswered: str | None  # why not, unless there was a 304
    host: str
    host_pages: int  # that were pages at both ends, and have answered in between
    host_differing: int  # those of them whose bytes differ

    @property
    def both(self) -> list[Answer]:
        return [each for each in (self.before, self.after) if each]

    @property
    def texts_may_differ(self) -> bool:
        """Whether it is a page of text at both ends, with other bytes."""
        texts = [each for each in self.both if each.http_status == 200 and is_text(each.media_type)]
        return len(texts) == 2 and texts[0].digest != texts[1].digest

    @property
    def most_of_host_differs(self) -> bool:
        return self.host_differing > self.host_pages / 2


def answers_between(store: Store, earlier: Run, later: Run, site: str = "") -> Iterator[Answers]:
    """Of every URL that holds `site` and was a page at either end.

    They come host by host, and within a host in an order that is as good as random.
    """
    outcomes = store.outcomes(run.id for run in store.manifest.runs if run.id <= later.id)
    since = f"run > {earlier.id}"
    # The sort holds every row, so the rows are kept narrow: a number stands for a file's long name.
    files = dict(store.rows(f"SELECT DISTINCT hash(filename), filename FROM {outcomes}"))
    cursor = store.db.cursor().execute(
        f"""
        WITH standing AS (
            SELECT url, {_standing(f"NOT {since}")} AS before_seq, {_standing("true")} AS after_seq,
                   arg_max(reason, seq) FILTER ({since}) AS last_reason,
                   count(*) FILTER (status = 'notmodified' AND {since}) > 0 AS is_confirmed
            FROM {outcomes} WHERE contains(url, ?) GROUP BY url),
        told AS NOT MATERIALIZED (
            SELECT run, seq, http_status, reason, target, digest,
                   coalesce(media_type, '') AS media_type, hash(filename) AS filename,
                   "offset", length
            FROM {outcomes})
        SELECT url, {_answer("b")}, {_answer("a")},
               if(is_confirmed OR a.run > {earlier.id}, NULL,
                  if(last_reason = 'ok', 'broke-off', coalesce(last_reason, 'not-asked'))),
               {schema.HOST.format(url="url")} AS host,
               count(b.seq) FILTER (coalesce(a.http_status = 200, is_confirmed)) OVER of_host,
               count(b.seq) FILTER (a.http_status = 200 AND a.digest <> b.digest) OVER of_host
        FROM standing
        LEFT JOIN (FROM told WHERE http_status = 200 AND NOT {since}) AS b ON b.seq = before_seq
        LEFT JOIN told AS a ON a.seq = nullif(after_seq, before_seq)
        WHERE b.seq IS NOT NULL OR a.http_status = 200
        WINDOW of_host AS (PARTITION BY host)
        ORDER BY host, {schema.key("url")}""",
        [site],
    )
    while rows := cursor.fetchmany(_ROWS_AT_ONCE):
        for url, before, after, *rest in rows:
            answers = Answers(url, before and Answer(*before), after and Answer(*after), *rest)
            for each in answers.both:
                each.filename = files[each.filename]
            yield answers


def _standing(when: str) -> str:
    """SQL for the row that stands at the end. A 304 confirms the last content, even after a 451."""
    content, confirmed, no_page = (
        f"coalesce(max(seq) FILTER ({each} AND {when}), -1)"
        for each in (schema.WHOLE_CONTENT, "status = 'notmodified'", _NO_PAGE)
    )
    return f"if({no_page} > greatest({content}, {confirmed}), {no_page}, {content})"


def _answer(table: str) -> str:
    columns = ", ".join(f'{table}."{name}"' for name in Answer.__struct_fields__)
    return f"if({table}.seq IS NULL, NULL, row({columns}))"
