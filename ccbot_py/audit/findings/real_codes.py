"""The findings of `history` and `logs`: those of `check`, and a few of their own."""

from ccbot_py.audit.findings.codes import CODES
from ccbot_py.audit.findings.findings import ERROR, INFO, WARNING, Code, Finding, FindingTable

RECORD_CODES = FindingTable(
    CODES,
    **{
        "impostor": Code(
            "Someone else uses CCBot's name",
            WARNING,
            "If these are the addresses of your own proxy or CDN, log the client's instead. "
            "If not, you may block them; that does not affect Common Crawl.",
            subject="address",
        ),
        "proxy-addresses": Code(
            "The log seems to hold a proxy's addresses",
            WARNING,
            "Log the client's address: real_ip_header in nginx, mod_remoteip in Apache. "
            "Until then the real CCBot is counted among the impostors.",
            subject="address",
        ),
        "unreadable-lines": Code(
            "Some lines could not be read",
            WARNING,
            "If they are requests, log them in the combined format or as JSON lines.",
            subject="line",
        ),
        "no-user-agents": Code(
            "The log has no user agents",
            WARNING,
            "Log the User-Agent header. Traefik drops it unless you set "
            "accessLog.fields.headers.names.User-Agent to keep.",
            subject="file",
        ),
        "not-archived": Code(
            "Common Crawl has no capture",
            INFO,
            "A crawl is a sample. Links from well-ranked sites and a sitemap announced in "
            "robots.txt raise the odds.",
        ),
        "differs-from-check": Code(
            "The real CCBot was kept from a page that your check archived",
            ERROR,
            "Look for a rule at your CDN or firewall, or for a change since that crawl.",
        ),
    },
)


def refused_finding(
    url: str, status: int, served_elsewhere: bool, message: str, evidence: str = ""
) -> Finding:
    """A refusal of which only the status is known. The advice claims no more than that shows."""
    if status == 429:
        fix = "Raise your rate limit for CCBot, or slow it down with Crawl-delay in robots.txt."
    elif served_elsewhere:
        fix = (
            "CCBot gets other pages of this site, so this one may be closed to everyone. "
            "If it is meant to be, disallow it in robots.txt."
        )
    else:
        fix = (
            "If a browser gets this page, look for a rule about CCBot's user agent or addresses "
            "at your server, CDN or firewall."
        )
    case = "unexplained" if served_elsewhere and status != 429 else None
    return RECORD_CODES.finding("blocked", url, message, evidence, case=case, fix=fix)
