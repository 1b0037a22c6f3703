"""The findings of `history` and `logs`: those of `check`, and a few of their own."""

from ccbot_py.audit.findings.codes import CODES
from ccbot_py.audit.findings.findings import Code, FindingTable

# Statuses that turn a client away, as opposed to a page that is missing or broken.
REFUSALS = frozenset({401, 402, 403, 406, 429, 444, 451})

RECORD_CODES = FindingTable(
    CODES,
    **{
        "impostor": Code(
            "Someone else uses CCBot's name",
            "warning",
            "Block these addresses if you wish; that does not affect Common Crawl.",
        ),
        "proxy-addresses": Code(
            "The log seems to hold a proxy's addresses",
            "warning",
            "Log the client's address: real_ip_header in nginx, mod_remoteip in Apache. "
            "Until then the real CCBot is counted among the impostors.",
        ),
        "unreadable-lines": Code(
            "Some lines could not be read",
            "warning",
            "If they are requests, log them in the combined format or as JSON lines.",
        ),
        "not-archived": Code(
            "Common Crawl has no capture",
            "info",
            "A crawl is a sample. Links from well-ranked sites and a sitemap announced in "
            "robots.txt raise the odds.",
        ),
        "differs-from-check": Code(
            "The real CCBot was kept from a page that your check archived",
            "error",
            "Look for a rule at your CDN or firewall, or for a change since that crawl.",
        ),
    },
)
