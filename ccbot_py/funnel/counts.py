"""The funnel of a run or a crawl, counted from its outcome rows."""

from msgspec import Struct, field


class Funnel(Struct):
    crawl: str
    fetch_list: int = 0
    followed_redirects: int = 0
    fetch_total: int = 0
    pages_released: int = 0
    status: dict[str, int] = field(default_factory=dict)  # all six
    reasons: dict[str, dict[str, int]] = field(default_factory=dict)  # by status, then reason
    schemes: dict[str, int] = field(default_factory=dict)  # distinct released URLs: http, https
    http_versions: dict[str, int] = field(default_factory=dict)  # h2, http/1.0, http/1.1
    tls_versions: dict[str, int] = field(default_factory=dict)  # tls/1.2, tls/1.3
    ip_versions: dict[str, int] = field(default_factory=dict)  # IPv4, IPv6
    crawldb: dict[str, int] = field(default_factory=dict)  # db_fetched ..., before fetching
