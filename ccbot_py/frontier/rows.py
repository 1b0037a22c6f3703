"""Turn the end of a job into its row."""

from ccbot_py.exchange import Exchange, FetchError
from ccbot_py.frontier.robots import RobotsJob
from ccbot_py.frontier.sitemaps import SitemapJob
from ccbot_py.frontier.statuses import BAD_REDIRECT, Verdict, judge
from ccbot_py.outcomes import FetchItem, Outcome, SideRequest
from ccbot_py.settings.model import Settings
from ccbot_py.urls.normalize import resolve_location

Job = FetchItem | RobotsJob | SitemapJob


def read_result(result: Exchange | FetchError, settings: Settings) -> tuple[Verdict, str | None]:
    """The verdict on a request and, for a redirect, where it leads."""
    if isinstance(result, FetchError):
        return Verdict("failed", result.reason, "retry", result.detail or None), None
    verdict = judge(result.status, settings)
    location = result.header("location") if verdict.status == "redirect" else None
    if location is None:
        return verdict, None
    target = resolve_location(result.url, location)
    return (verdict, target) if target else (BAD_REDIRECT._replace(detail=location[:200]), None)


def new_row(job: Job, verdict: Verdict, now: float) -> Outcome | SideRequest:
    if isinstance(job, FetchItem):
        return Outcome(
            url=job.url,
            status=verdict.status,
            reason=verdict.reason,
            detail=verdict.detail,
            fetch_state=verdict.fetch_state,
            listed=job.listed,
            depth=job.depth,
            hops=job.hops,
            ended=now,
        )
    return SideRequest(
        url=job.url,
        kind="sitemap" if isinstance(job, SitemapJob) else "robots",
        origin=job.origin if isinstance(job, SitemapJob) else job.origins[0],
        reason=verdict.reason,
        detail=verdict.detail,
        ended=now,
    )


def describe_response(row: Outcome | SideRequest, exchange: Exchange) -> None:
    row.http_status = exchange.status
    row.bytes = len(exchange.body)
    row.truncated = exchange.truncated
    if isinstance(row, Outcome):
        row.http_version = exchange.http_version
        row.tls_version = exchange.tls_version
        row.ip = exchange.ip
