"""What a directory remembers from one command to the next.

None of it may silently change what the user typed, least of all whose robots.txt applies.
"""

from collections.abc import Iterable
from typing import Any

from ccbot_py.crawldb.store.manifest import Manifest, Run
from ccbot_py.errors import UsageError
from ccbot_py.pipeline.plan import Plan
from ccbot_py.transport.network.devserver import basic_auth
from ccbot_py.transport.router import portable_source
from ccbot_py.urls import parts

# These define the crawl and not one run of it.
LASTING_SETTINGS = ("scope", "exclude", "agent", "contact", "static_host")


def lasting_settings(manifest: Manifest, plan: Plan) -> dict[str, Any]:
    if any(
        manifest.mounts.get(prefix, new) != new for prefix, new in portable_sources(plan).items()
    ):
        manifest.settings.pop("static_host", None)  # it went with the folder that is replaced
    return manifest.settings


def remember_settings(manifest: Manifest, chosen: dict[str, Any]) -> None:
    manifest.settings |= {name: chosen[name] for name in LASTING_SETTINGS if name in chosen}
    if run := manifest.open_run:
        # Scrapy's settings may hold secrets, and policy objects cannot be stored.
        plain = (str, int, float, tuple, type(None))
        run.settings = {name: value for name, value in chosen.items() if isinstance(value, plain)}
        unstored = {name for name, value in chosen.items() if value and name not in run.settings}
        run.unstored = sorted(unstored.union(run.unstored))


def lost_settings(run: Run, chosen: dict[str, Any]) -> str | None:
    """A warning, if the run goes on without a setting that it had, such as a middleware."""
    if lost := [name for name in run.unstored if name not in chosen]:
        return (
            f"this resumes a run without settings that are never stored: {', '.join(lost)};"
            " to keep them, give them again"
        )
    return None


def refuse_stand_ins(manifest: Manifest, plan: Plan, urls: Iterable[str]) -> None:
    """A URL that is given as a live one must not be answered by an earlier command's folder."""
    given = tuple(mount.prefix for mount in plan.mounts)
    stand_ins = {prefix: source for prefix, source in manifest.mounts.items() if source != prefix}
    prefixes = tuple(stand_ins)
    for url in urls:
        if url.startswith(prefixes) and not url.startswith(given):
            prefix = max(filter(url.startswith, prefixes), key=len)
            live = prefix or parts.origin(url)
            raise UsageError(
                f"this directory reads {live} from {stand_ins[prefix] or 'an object in Python'};"
                f" to crawl the live site, add --map {live}={live} or give another --dir"
            )


def remember_sources(
    manifest: Manifest, plan: Plan, named: set[str], seed_origins: list[str]
) -> None:
    """`named` are the origins that this command names, as seeds or by mapping them."""
    # Later runs go on using these, so that they never turn to the live site by accident.
    manifest.mounts |= portable_sources(plan)

    sites = set(map(_site, named))
    if plan.robots_file:
        manifest.robots_file = str(plan.robots_file.absolute())
        manifest.robots_sites = sorted(sites or set(map(_site, seed_origins)))
    else:
        manifest.robots_sites = [site for site in manifest.robots_sites if site not in sites]

    manifest.needs_secrets = sorted((set(manifest.needs_secrets) - named) | _with_secrets(plan))


def forget_live_robots(manifest: Manifest) -> None:
    """When a run ends. A draft of robots.txt lasts longer only where no real server is asked."""
    mounts = {prefix: source for prefix, source in manifest.mounts.items() if prefix}
    live = {
        _site(prefix) for prefix, source in mounts.items() if source == prefix or is_remote(source)
    }
    manifest.robots_sites = sorted(set(manifest.robots_sites) & set(map(_site, mounts)) - live)


def must_have_secrets(manifest: Manifest, plan: Plan) -> None:
    """Without its password, every page of a site would be refused and count as gone."""
    if lacking := sorted(set(manifest.needs_secrets) - _with_secrets(plan)):
        raise UsageError(
            f"{lacking[0]} was given a password or a header, which is never stored;"
            " give it again with the target, or name the target without it"
        )


def portable_sources(plan: Plan) -> dict[str, str | None]:
    return {mount.prefix: portable_source(mount.source) for mount in plan.mounts}


def _with_secrets(plan: Plan) -> set[str]:
    origins = set(plan.transport.get("secret_headers", ()))
    for prefix, source in plan.mounts:
        if _is_server(portable_source(source)) and basic_auth(str(source)):
            origins.add(parts.origin(prefix))
    return origins


def _is_server(source: str | None) -> bool:
    return source is not None and source.startswith(("http://", "https://"))


def is_remote(source: str | None) -> bool:
    return _is_server(source) and not parts.is_loopback(parts.host(str(source)))


def _site(origin_or_url: str) -> str:
    return parts.site(parts.host(origin_or_url + "/"))
