"""A funnel's counts under the names, and in the order, of Common Crawl's statistics."""

from collections.abc import Iterable, Mapping

from ccbot_py.funnel.counts import Funnel

Counts = dict[str, int]

_STATUSES = ("success", "notmodified", "redirect", "failed", "denied", "skipped")
_STATES = "unfetched fetched gone redir_temp redir_perm notmodified duplicate orphan"


def metrics(funnel: Funnel) -> Counts:
    return {
        "fetch list": funnel.fetch_list,
        "fetch total": funnel.fetch_total,
        **{f"fetch {status}": count for status, count in statuses(funnel).items()},
        "pages released": funnel.pages_released,
    }


def statuses(funnel: Funnel) -> Counts:
    return _pick(funnel.status, _STATUSES)


def schemes(funnel: Funnel) -> Counts:
    return _pick(funnel.schemes, ["http", "https"])


def http_versions(funnel: Funnel) -> Counts:
    return _pick(funnel.http_versions, ["h2", "http/1.0", "http/1.1"])


def tls_versions(funnel: Funnel) -> Counts:
    tls = _pick(funnel.tls_versions, ["tls/1.2", "tls/1.3"])
    plain = sum(funnel.http_versions.values()) - sum(funnel.tls_versions.values())
    return {"(no SSL/TLS)": plain, "TLSv1.2": tls["tls/1.2"], "TLSv1.3": tls["tls/1.3"]}


def ip_versions(funnel: Funnel) -> Counts:
    return _pick(funnel.ip_versions, ["IPv4", "IPv6"])


def crawldb_states(funnel: Funnel) -> Counts:
    return {state: funnel.crawldb.get(f"db_{state}", 0) for state in _STATES.split()}


def percentages(counts: Mapping[str, int]) -> dict[str, float]:
    total = sum(counts.values()) or 1
    return {name: 100 * count / total for name, count in counts.items()}


def _pick(counts: Mapping[str, int], names: Iterable[str]) -> Counts:
    return {name: counts.get(name, 0) for name in names}
