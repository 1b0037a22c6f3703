"""Compare two runs. Digests settle most pages, and only those whose bytes differ are parsed."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Literal, get_args

from msgspec import Struct, field

from ccbot_py.crawldb.store.manifest import Run
from ccbot_py.crawldb.store.sql import Store
from ccbot_py.crawldb.store.views import read_store
from ccbot_py.exchange import Exchange
from ccbot_py.release.changes.answers import Answers, Place, answers_between
from ccbot_py.release.changes.difference import Passage, passages
from ccbot_py.release.changes.judge import SAMPLE, SiteWide, TextPair, find_site_wide, text_pairs
from ccbot_py.release.changes.runs import choose_runs
from ccbot_py.release.optout import OptOuts
from ccbot_py.urls import parts
from ccbot_py.urls.patterns import Pattern, parse_pattern

ChangeKind = Literal["added", "changed", "removed"]


class Change(Struct, gc=False, omit_defaults=True):
    url: str
    change: ChangeKind
    reason: str | None = None  # why it is removed, as the funnel names it
    http_status: int | None = None  # of a removed page
    target: str | None = None  # where a removed page redirects to
    before: Place | None = None
    after: Place | None = None
    difference: list[Passage] | None = None  # of a changed text, if it was asked for


class Changes(Struct, kw_only=True):
    """Each URL that was a page at either end is in `changes` or in exactly one of the counts."""

    from_: str = field(name="from")
    to: str
    from_run: int
    to_run: int
    finished: bool  # whether the later run has ended
    changes: list[Change] = []
    unchanged: int = 0  # a 304, or the same bytes
    same_text: int = 0  # other bytes, but the same own text
    other_words: int = 0  # those of them that have other words beside that text
    other_addresses: int = 0  # those of the rest in which a picture's or a link's address differs
    not_compared: dict[str, int] = {}  # by reason
    examples: dict[str, str] = {}  # a URL for each reason but opt-outs, and for those two counts
    site_wide: dict[str, SiteWide] = {}  # by host

    def counts(self) -> dict[str, int]:
        found: Counter[str] = Counter(each.change for each in self.changes)
        return {kind: found[kind] for kind in get_args(ChangeKind)}


def find_changes(
    root: Path,
    pattern: str | None = None,
    from_: str | int | None = None,
    to: str | int | None = None,
    differences: bool = False,
) -> Changes:
    wanted = None if pattern is None else parse_pattern(pattern)
    if wanted and wanted.match_type == "exact":
        differences = True
    with read_store(root) as store:
        earlier, later = choose_runs(store.manifest, from_, to)
        return compare_runs(store, earlier, later, wanted, differences)


def compare_runs(
    store: Store,
    earlier: Run,
    later: Run,
    pattern: Pattern | None = None,
    differences: bool = False,
    workers: int | None = None,
) -> Changes:
    found = Changes(
        from_=earlier.crawl,
        to=later.crawl,
        from_run=earlier.id,
        to_run=later.id,
        finished=later.finished,
    )
    site = parts.site(parts.host(pattern.url)) if pattern else ""
    comparison = _Comparison(store.directory.root, found, pattern, differences)
    comparison.run(answers_between(store, earlier, later, site), workers)
    found.changes.sort(key=lambda each: (each.change, each.url))
    return found


class _Comparison:
    """Fills in `found`. Of the pages' texts, it holds no more than one host's sample."""

    def __init__(
        self, root: Path, found: Changes, pattern: Pattern | None, differences: bool
    ) -> None:
        self._root, self._found = root, found
        self._pattern, self._differences = pattern, differences
        self._opt_outs = OptOuts.load(root)
        self._exists = cache(lambda filename: (root / filename).is_file())

    def run(self, urls: Iterable[Answers], workers: int | None) -> None:
        pairs = self._parsed(self._to_parse(urls), workers)
        for host, of_host in groupby(pairs, lambda each: each[0].host):
            sample = list(islice(of_host, SAMPLE))
            site_wide = SiteWide()
            if sample[0][0].most_of_host_differs:
                site_wide = find_site_wide(pair for _, pair in sample)
            for answers, pair in chain(sample, of_host):
                if self._is_wanted(answers.url):
                    self._settle_by_text(answers, pair, site_wide)
                    if site_wide.removed or site_wide.added:
                        self._found.site_wide[host] = site_wide

    def _to_parse(self, urls: Iterable[Answers]) -> Iterator[Answers]:
        """The other URLs are settled on the way."""
        for _, of_host in groupby(urls, lambda each: each.host):
            taken = 0
            for answers in of_host:
                is_wanted = self._is_wanted(answers.url)
                if self._opt_outs.covers(answers.url):
                    if is_wanted:
                        self._not_compared("opted-out")
                elif answers.texts_may_differ and self._has_both(answers):
                    # The sample is the same whatever the pattern, and so is each page's verdict.
                    if is_wanted or (taken < SAMPLE and answers.most_of_host_differs):
                        taken += 1
                        yield answers
                elif is_wanted:
                    self._settle_by_rows(answers)

    def _parsed(
        self, urls: Iterable[Answers], workers: int | None
    ) -> Iterator[tuple[Answers, TextPair]]:
        waiting: deque[Answers] = deque()

        def versions() -> Iterator[tuple[Exchange, Exchange]]:
            for answers in urls:
                waiting.append(answers)
                before, after = (each.place().response(self._root) for each in answers.both)
                yield before, after

        for pair in text_pairs(versions(), workers):
            yield waiting.popleft(), pair

    def _settle_by_rows(self, answers: Answers) -> None:
        url, before, after = answers.url, answers.before, answers.after
        if answers.unanswered:
            self._not_compared(answers.unanswered, url)
        elif before is None:
            self._add(answers, "added")
        elif after and after.http_status != 200:
            change = self._add(answers, "removed")
            change.reason, change.http_status = after.reason, after.http_status
            change.target = after.target
        elif after is None or after.digest == before.digest:
            self._found.unchanged += 1
        elif answers.texts_may_differ:
            self._not_compared("capture-missing", url)
        else:  # of a PDF or the like, the bytes are all that we have
            self._add(answers, "changed")

    def _settle_by_text(self, answers: Answers, pair: TextPair, site_wide: SiteWide) -> None:
        verdict = pair.verdict(site_wide)
        if verdict == "changed":
            change = self._add(answers, "changed")
            if self._differences:
                change.difference = passages(*pair.lines(site_wide))
        elif verdict == "same-text":
            self._found.same_text += 1
            if pair.before.beside != pair.after.beside:
                self._found.other_words += 1
                self._keep_example("other-words", answers.url)
            elif pair.addresses_differ:
                self._found.other_addresses += 1
                self._keep_example("other-addresses", answers.url)
        else:
            self._not_compared(verdict, answers.url)

    def _add(self, answers: Answers, kind: ChangeKind) -> Change:
        change = Change(answers.url, kind)
        change.before = answers.before.place() if answers.before else None
        change.after = answers.after.place() if answers.after else None
        self._found.changes.append(change)
        return change

    def _not_compared(self, reason: str, url: str | None = None) -> None:
        found = self._found
        found.not_compared[reason] = found.not_compared.get(reason, 0) + 1
        if url:
            self._keep_example(reason, url)

    def _keep_example(self, reason: str, url: str) -> None:
        examples = self._found.examples
        examples[reason] = min(url, examples.get(reason, url))

    def _is_wanted(self, url: str) -> bool:
        return self._pattern is None or self._pattern.covers(url)

    def _has_both(self, answers: Answers) -> bool:
        return all(self._exists(each.filename) for each in answers.both)
