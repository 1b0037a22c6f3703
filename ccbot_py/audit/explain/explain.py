"""`ccbot explain`: the story of one URL, from what the newest run or check stored."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from ccbot_py.audit.check import saved
from ccbot_py.audit.evidence import stored
from ccbot_py.audit.evidence.entries import reached_entry
from ccbot_py.audit.evidence.evidence import MAX_CHAIN, Evidence, bars_site
from ccbot_py.audit.evidence.ledger import PageRow
from ccbot_py.audit.explain.story import REASONS, Hop, RobotsLine, Step, Story
from ccbot_py.audit.findings.findings import Finding, worst_first
from ccbot_py.audit.rules.outcomes import judge_outcome
from ccbot_py.audit.rules.robots import judge_robots_file
from ccbot_py.crawldb.store.directory import Directory
from ccbot_py.crawldb.store.manifest import iso_time
from ccbot_py.crawldb.store.sql import Store
from ccbot_py.crawldb.store.views import open_views
from ccbot_py.errors import UsageError
from ccbot_py.outcomes import Outcome
from ccbot_py.page.signals.read import read_signals
from ccbot_py.release.optout import OptOuts
from ccbot_py.settings.load import checked
from ccbot_py.settings.model import Settings
from ccbot_py.urls import parts
from ccbot_py.urls.normalize import parse_target, resolve

MAX_STEPS = 50  # back towards a seed
_REQUEST_COLUMNS = "* EXCLUDE (links, unfollowed, priorities, intervals)"


class _Source(Struct):
    folder: Path
    name: str
    check: saved.SavedCheck | None = None


def explain(typed: str, root: Path | str, with_checks: bool = True) -> Story:
    source = _newest(directory := Directory(root), with_checks)
    with open_views(source.folder) as views:
        if not views.manifest.runs:
            raise UsageError(f"{source.name} has fetched nothing yet")
        story = _Teller(source, views, _url(typed, views)).story()
    if story.reason != "opted-out" and OptOuts.load(directory.root).covers(story.url):
        story.message += " It is now in the opt-out ledger, so it is neither shown nor fetched."
        story.text = story.state = story.next_visit = None
    return story


def _newest(directory: Directory, with_checks: bool) -> _Source:
    if directory.exists:
        directory.load()
    run = directory.manifest.runs[-1] if directory.manifest.runs else None
    if with_checks and (folders := saved.check_folders(directory.root)):
        check = saved.read_check(folders[-1])
        if run is None or check.started >= run.wall_started:
            kind = "recheck" if check.recheck else "check"
            name = f"{kind} {folders[-1].name} of {check.seeds[0]}, {iso_time(check.started)}"
            return _Source(folders[-1], name, check)
    if run is None:
        raise UsageError(f"{directory.root} holds no crawl or check; run one first, or give --dir")
    return _Source(directory.root, f"run {run.id} of crawl {run.crawl}, {iso_time(run.started)}")


def _url(typed: str, views: Store) -> str:
    """A bare path is taken to be on the first seed's host."""
    if typed.startswith("/"):
        seed = views.value("SELECT min(url) FROM crawldb WHERE seed")
        return parse_target((seed and resolve(seed, typed)) or typed)
    url = parse_target(typed)
    plain = "http" + url.removeprefix("https")
    if "://" not in typed and not _is_known(url, views) and _is_known(plain, views):
        return plain
    return url


def _is_known(url: str, views: Store) -> bool:
    return bool(
        views.value("SELECT count(*) FROM crawldb WHERE url = ?", url)
        or views.value("SELECT count(*) FROM unfollowed WHERE target = ?", url)
    )


class _Teller:
    def __init__(self, source: _Source, views: Store, url: str) -> None:
        self._source, self._views, self._url = source, views, url
        self._run = views.manifest.runs[-1]
        chosen = source.check.settings if source.check else self._run.settings
        self._steps = self._way_from_seed()
        seeds = [step.url for step in self._steps if step.via == "seed"]
        self._evidence = evidence = Evidence(Settings(**checked(chosen)), seeds)
        evidence.in_sitemap = {
            step.url: before.url
            for before, step in zip(self._steps, self._steps[1:], strict=False)
            if step.via == "sitemap"
        }
        next_url: str | None = url
        while next_url and next_url not in evidence.outcomes and len(evidence.outcomes) < MAX_CHAIN:
            stored.add_outcomes(evidence, views, "url = ?", next_url, skip_dropped=not source.check)
            row = evidence.outcomes.get(next_url)
            next_url = row.target if row else None
        self._add_robots(parts.origin(url) + "/robots.txt")

    def story(self) -> Story:
        url, evidence = self._url, self._evidence
        row = evidence.outcomes.get(url)
        findings = worst_first(self._findings(row))
        page = self._ledger_entry(row)
        reason = row.reason if row else self._why_unvisited(page, findings)
        entry = self._views.rows(
            "SELECT state, epoch(next_fetch), fetch_time FROM crawldb WHERE url = ?", url
        )
        state, next_fetch, fetched = entry[0] if entry else (None, None, None)
        story = Story(
            url=url,
            archived=row is not None and row.status in ("success", "notmodified"),
            status=row.status if row else "unvisited",
            reason=reason,
            message=self._message(reason, page),
            fate=page.fate if page else None,
            words=page.words if page else None,
            source=self._source.name,
            found=self._steps,
            robots=self._robots_line(),
            state=state,
            next_visit=iso_time(next_fetch) if fetched and next_fetch else None,
            findings=findings,
        )
        if row:
            self._add_outcome(story, row)
        return story

    def _ledger_entry(self, row: Outcome | None) -> PageRow | None:
        """A check has stored its ledger. For a crawl, the row alone must tell."""
        pages = self._source.check.pages if self._source.check else ()
        page = next((page for page in pages if page.url == self._url and page.fate), None)
        return page or (reached_entry(self._evidence, row).page() if row else None)

    def _message(self, reason: str, page: PageRow | None) -> str:
        if page and page.status == "success":
            reason = page.reason
        message = REASONS.get(reason, f"It was left out: {reason}.")
        if reason == "unknown":
            is_allowed = self._evidence.allows(self._url)
            twin = self._url[:-1] if self._url.endswith("/") else self._url + "/"
            if self._views.value("SELECT count(*) FROM crawldb WHERE url = ?", twin):
                message += f" Did you mean {twin}?"
            if not is_allowed:
                message += " robots.txt disallows it, so no link would get it archived."
            elif self._evidence.expectations.forbidding(self._url):
                message += " But robots.txt allows it, so a link from elsewhere gets it archived."
            else:
                message += " Link to it, or list it in a sitemap."
        return message

    def _add_outcome(self, story: Story, row: Outcome) -> None:
        evidence = self._evidence
        story.http_status, story.fetched = row.http_status, iso_time(row.ended)
        if row.detail:
            story.message = f"{story.message.removesuffix('.')} ({row.detail})."
        if stop := evidence.signals(row.url).stop:
            story.message += f" The response is not the page, but comes from {stop}."
        if row.run != self._run.id and not self._source.check:
            story.message += f" That was in run {row.run}; the newest run did not fetch it."
        if row.filename:
            story.subset, story.file, story.offset = (
                row.filename.split("/")[-2],
                row.filename,
                row.offset,
            )
        if row.target:
            for url in evidence.chain(row.url):
                hop = evidence.outcomes.get(url)
                story.hops.append(
                    Hop(
                        url, hop.http_status if hop else None, hop.reason if hop else "not followed"
                    )
                )
        if row.status == "notmodified":
            earlier = stored.outcome_rows(self._views, "url = ? AND status = 'success'", row.url)
            row = earlier[0] if earlier else row
        if stored.is_dropped(self._source.folder, row):
            if story.archived:
                story.archived, story.fate, story.words, story.findings = False, None, None, []
                story.message = "Its capture has left this directory; the next crawl asks again."
                story.next_visit = None
            return
        exchange = stored.capture(self._source.folder, row)
        if exchange and row.status == "success" and "html" in (row.media_type or ""):
            story.text = read_signals(exchange).text

    def _findings(self, row: Outcome | None) -> Iterator[Finding]:
        robots_url = parts.origin(self._url) + "/robots.txt"
        barred = row is not None and row.started is None and row.reason != "robots-disallow"
        check = self._source.check
        if check and check.pages:
            urls = {*self._evidence.chain(self._url), *([robots_url] if barred else [])}
            codes = ("robots-unavailable", "crawl-delay", "tls-invalid", "blocked")
            for found in check.findings:
                gave_up = found.code == "host-abandoned"
                if gave_up and row and row.reason == found.code:
                    if parts.host(found.url) == parts.host(row.url):
                        yield found
                elif found.url in urls and (found.url != robots_url or found.code in codes):
                    yield found
            return
        for outcome in self._evidence.outcomes.values():
            yield from judge_outcome(self._evidence, outcome)
        yield from judge_robots_file(self._evidence, robots_url) if barred else ()

    def _why_unvisited(self, page: PageRow | None, findings: list[Finding]) -> str:
        if page and page.fate in ("disallowed", "deleted"):
            return page.reason if page.fate == "disallowed" else page.fate
        if self._source.check and self._source.check.key_pages and not page:
            return "no-key-page"
        if self._steps:
            via = self._steps[-1].via
            return "not-yet" if via in ("seed", "link", "sitemap", "redirect") else via
        if self._url in self._evidence.requests:
            return "robots-file"
        if stored.request_rows(self._views, _REQUEST_COLUMNS, "url = ?", self._url):
            return "sitemap-file"
        if page:
            return "not-reached" if page.reason in ("not-linked", "not-a-page") else page.reason
        return "not-reached" if any(each.code == "not-reached" for each in findings) else "unknown"

    def _way_from_seed(self) -> list[Step]:
        steps: list[Step] = []
        url: str | None = self._url
        while url and len(steps) < MAX_STEPS and all(step.url != url for step in steps):
            rows = self._views.rows("SELECT via, parent FROM crawldb WHERE url = ?", url)
            if not rows and not steps:
                query = "SELECT reason, source FROM unfollowed WHERE target = ? ORDER BY run DESC"
                rows = self._views.rows(query, url)
            if not rows:
                break
            steps.append(Step(url, rows[0][0]))
            url = rows[0][1]
            if url and steps[-1].via in ("sitemap", "cross-submit"):
                steps.append(Step(url, "robots.txt"))
                break
        return steps[::-1]

    def _add_robots(self, url: str | None) -> None:
        evidence = self._evidence
        while url and url not in evidence.requests:
            where = "kind = 'robots' AND url = ?"
            rows = stored.request_rows(self._views, _REQUEST_COLUMNS, where, url)
            stored.add_requests(evidence, self._views, rows, skip_dropped=not self._source.check)
            url = rows[0].target if rows else None

    def _robots_line(self) -> RobotsLine | None:
        file = self._evidence.robots_file(self._url)
        if file is None:
            return None
        rules = self._evidence.robots(self._url)
        line = rules.deciding_line(self._url)
        allowed = not bars_site(file) and rules.allows(self._url)
        return RobotsLine(
            file.http_status, allowed, line.number if line else None, line.text if line else None
        )
