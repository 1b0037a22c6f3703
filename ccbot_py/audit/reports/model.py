"""What every kind of report is made from."""

from msgspec import Struct

from ccbot_py.audit.evidence.ledger import PageRow
from ccbot_py.audit.findings.findings import SEVERITIES, Finding, FindingTable
from ccbot_py.audit.promises.model import Kind, Promise
from ccbot_py.audit.reports.grouping import Group, grouped
from ccbot_py.audit.reports.links import Inlinks
from ccbot_py.audit.rules.crawlers import CrawlerAccess
from ccbot_py.audit.sample.model import CaptureKind, Sample, Suggestion
from ccbot_py.wording import count

__all__ = ["PageRow", "Report", "fails"]


class Passage(Struct, array_like=True, gc=False):
    """A line of a page's text."""

    text: str
    lost: bool  # whether the next stage lacks it


class Rendering(Struct, kw_only=True):
    """What `--render` saw of one page."""

    url: str
    why: str  # it was chosen: "start page", "expected", "suspect" or "template"
    failure: str = ""  # why the browser could not show it; then what follows is empty
    words: int = 0  # of its own, as a visitor gets them
    lost_words: int = 0  # those of them that CCBot does not get
    late_words: int = 0  # that came much later, and are too few to be told from a pop-up
    passages: list[Passage] = []  # the visitor's text, without menus; empty if nothing is lost
    links: list[str] = []  # pages of the site that only a script-made link leads to
    withheld: list[str] = []  # refused requests that may have held content, each with why
    unproven: bool = False  # so likely did they hold text that the page cannot be called whole


class Breach(Struct, gc=False):
    """A rule of a training set that a page fails."""

    rule: str  # datatrove's name for it
    said: str  # in plain words, with its limit
    line: str = ""  # if one line is the cause
    measured: str = ""  # the page's own value, if the rule has a limit


class Sifting(Struct, kw_only=True):
    """What one pipeline of `--training` does with one page."""

    breaches: list[Breach]  # in the pipeline's order; with none, it "passes the public rules"
    kept: str = ""  # the text that survives; empty if the page is dropped
    lost_lines: list[int] = []  # of a page that passes: which lines of its WET text go, from 0


class RuleCount(Struct):
    rule: str
    said: str
    pages: int  # that fail it
    first: int  # of those, how many fail no earlier rule


class PipelineSummary(Struct, kw_only=True):
    name: str  # "fineweb" or "c4"
    title: str  # "FineWeb" or "C4"
    pages: int
    passed: int
    text_share: float  # of the characters of the pages' WET text, what survives: 0 to 1
    rules: list[RuleCount]  # the commonest first
    not_checked: list[str]  # the steps that were left out, each with why
    caveat: str = ""  # what must be said wherever a page is said to pass


class Training(Struct, kw_only=True):
    """What `--training` found. A drop is information, never an error."""

    datatrove: str  # its version
    pipelines: list[PipelineSummary]
    pages: dict[str, dict[str, Sifting]]  # by URL, then by the pipeline's name


class Report(Struct, kw_only=True):
    command: str  # such as "check"
    subject: str  # what was looked at
    verdict: str  # "pass", "fail" or "incomplete"; "" if the command gives none
    headline: str
    findings: list[Finding]
    table: FindingTable
    agent: str = "CCBot"  # the name that a check crawled under
    fail_on: str = "error"
    promises: list[Promise] = []
    fixed: list[Finding] = []
    notes: list[str] = []  # what the verdict does not say, and what to run next
    fates: dict[str, int] = {}
    sample: Sample | None = None
    captures: dict[CaptureKind, list[str]] = {}  # the sample's URLs
    suggestion: Suggestion | None = None
    key_pages: list[list[str]] = []  # a table: its header, then rows that start with a URL
    crawlers: list[CrawlerAccess] = []
    pages: list[PageRow] = []
    texts: dict[str, str] = {}  # by URL
    rendered: list[Rendering] = []  # with --render
    training: Training | None = None  # with --training
    inlinks: Inlinks | None = None
    sitemaps: dict[str, str] = {}  # a page, and a sitemap that lists it
    baseline: dict[str, int | None] | None = None  # the pages that it has, with their words
    lost: dict[str, str] = {}  # those of them that are lost, each with why, even if ignored
    uncompared: int = 0  # those of them of which this check cannot tell

    def problems(self) -> list[Group]:
        promised = any(promise.kind == Kind.BASELINE for promise in self.promises)
        return grouped(self.findings, self.table, promised or self.baseline is not None)

    def losses(self) -> str:
        """What every report says first; "" if the whole baseline was compared and none is lost."""
        said = []
        if self.lost:
            said.append(f"Lost since the baseline: {count(len(self.lost), 'page')}.")
        if self.uncompared:
            said.append(f"Not compared with the baseline: {count(self.uncompared, 'page')}.")
        return " ".join(said)

    def known_fates(self) -> dict[str, int]:
        return {fate: number for fate, number in self.fates.items() if number}


def fails(found: Finding, fail_on: str) -> bool:
    # What could not be tested has not failed; it makes the verdict `incomplete`.
    if found.known or found.code == "unproven" or fail_on not in SEVERITIES:
        return False
    return SEVERITIES.index(found.severity) <= SEVERITIES.index(fail_on)
