"""Cloudflare Workers with static assets, as Wrangler's `assets` table sets them up."""

import re
from pathlib import Path
from typing import Any

from ccbot_py.transport.hosts import cloudflare, code, config, wrangler
from ccbot_py.transport.hosts.host import (
    ADD_SLASH,
    DROP_SLASH,
    EXACT,
    GIT_OBJECTS,
    HTML_SUFFIX,
    INDEX,
    Lookup,
    StaticHost,
    hiding,
)
from ccbot_py.transport.hosts.patterns import Pattern
from ccbot_py.transport.hosts.rules import Rules
from ccbot_py.transport.hosts.servers import git_objects

_LOOKUPS = {
    "auto-trailing-slash": (
        Lookup("/index", "/index"),
        Lookup("/index", "/index.html", redirect="/"),
        Lookup("/index", ".html", redirect=""),
        Lookup("/index.html", "/index.html", redirect="/"),
        Lookup("/index.html", ".html", redirect=""),
        INDEX,
        DROP_SLASH,
        Lookup(".html", ".html", redirect=""),
        Lookup(".html", "/index.html", redirect="/"),
        EXACT,
        HTML_SUFFIX,
        ADD_SLASH,
    ),
    "force-trailing-slash": (
        Lookup("/index", "/index"),
        Lookup("/index", "/index.html", redirect="/"),
        Lookup("/index", ".html", redirect="/"),
        Lookup("/index.html", "/index.html", redirect="/"),
        Lookup("/index.html", ".html", redirect="/"),
        INDEX,
        Lookup("/", ".html"),
        Lookup(".html", ".html", redirect="/"),
        EXACT,
        Lookup(".html", "/index.html", redirect="/"),
        Lookup("", ".html", redirect="/"),
        ADD_SLASH,
    ),
    "drop-trailing-slash": (
        Lookup("/index", "/index"),
        Lookup("/index", ".html", redirect=""),
        Lookup("/index", "/index.html", redirect=""),
        Lookup("/index.html", "/index.html", redirect=""),
        Lookup("/index.html", "/index.html"),
        Lookup("/index.html", ".html", redirect=""),
        DROP_SLASH,
        Lookup("/", "/index.html", redirect=""),
        Lookup(".html", ".html", redirect=""),
        Lookup(".html", "/index.html", redirect=""),
        EXACT,
        HTML_SUFFIX,
        Lookup("", "/index.html"),
    ),
    "none": (EXACT,),
}
_ASSETS_KEYS = {*wrangler.Assets.__struct_fields__, "binding"}
# Beside those that we apply: how the code is built, what it is given, and what is logged.
_KEYS = {
    *wrangler.Config.__struct_fields__,
    *"""$schema account_id ai ai_search ai_search_namespaces alias
    analytics_engine_datasets artifacts base_dir browser build cloudchamber compatibility_date
    compatibility_flags compliance_region configPath containers d1_databases data_blobs define
    definedEnvironments dev dispatch_namespaces durable_objects find_additional_modules
    first_party_worker flagship hyperdrive images jsx_factory jsx_fragment keep_names keep_vars
    kv_namespaces legacy_env limits logfwdr logpush media migrations minify mtls_certificates name
    no_bundle observability pipelines placement preserve_file_names preview_urls previews
    python_modules queues r2_buckets ratelimits rules secrets secrets_store_secrets send_email
    send_metrics services stream streaming_tail_consumers tail_consumers text_blobs topLevelName
    triggers tsconfig unsafe unsafe_hello_world upload_source_maps userConfigPath vars vectorize
    version_metadata vpc_networks vpc_services wasm_modules worker_loaders workers_dev
    workflows""".split(),  # noqa: SIM905
}


def read(root: Path) -> StaticHost:
    path = wrangler.find(root)
    settings = wrangler.load(path) if path else wrangler.Config()
    is_own_file = hiding("/_redirects", "/_headers", r"/\.assetsignore", GIT_OBJECTS)
    is_ignored = config.read_ignore_file(root / ".assetsignore")
    host = StaticHost(
        "Cloudflare Workers",
        lookups=_LOOKUPS[settings.assets.html_handling],
        lookup_status=307,
        checks_redirects=True,
        escapes_paths=True,
        charset="utf-8",
        hides=lambda name: is_own_file(name) or is_ignored(name),
        redirects_rewrites=True,
        error_page="none",
        files=config.present(root, ".assetsignore"),
        survey=lambda: git_objects(root, is_ignored),
    )
    # With code, a crawler's request for a missing file goes there, unless its paths are listed.
    if not settings.main or isinstance(settings.assets.run_worker_first, list):
        if settings.assets.not_found_handling == "404-page":
            host.error_page = "nearest"
        elif settings.assets.not_found_handling == "single-page-application":
            host.fallback = "/index.html"
    cloudflare.read_rules(root, host)
    if path:
        host.files.insert(0, path.name)
        config.skip_other_output(host.rules, root, path, settings.assets.directory)
        _skip_keys(host.rules, path.name, wrangler.table(path), settings)
        if settings.main:
            _skip_code(host, f"{path.name}: main, {settings.main}, {code.NOT_RUN}", settings.assets)
    return host


def _skip_keys(rules: Rules, name: str, table: dict[str, Any], settings: wrangler.Config) -> None:
    config.skip_unknown_keys(rules, name, table, _KEYS)
    config.skip_unknown_keys(rules, f"{name}, assets", table.get("assets", {}), _ASSETS_KEYS)
    production = settings.env.get("production", {})
    changed = [key for key, value in production.items() if value != table.get(key)]
    config.skip_unknown_keys(rules, f"{name}, env.production", changed, _KEYS - {"main", "assets"})
    routes = filter(None, (settings.route, *settings.routes))
    sources = [each if isinstance(each, str) else str(each.get("pattern")) for each in routes]
    if sources and not any(re.fullmatch(r"(?:\S+://)?[^/]+(?:/\*)?", each) for each in sources):
        rules.skip(f"{name}: its routes cover only a part of the site")


def _skip_code(host: StaticHost, what: str, assets: wrangler.Assets) -> None:
    first = assets.run_worker_first
    if isinstance(first, bool):
        host.rules.skip(what, beats_files=first)
        return
    excluded = "".join(
        f"(?!{config.star_regex(each[1:])}$)" for each in first if each.startswith("!")
    )
    for source in first:
        if not source.startswith("!"):
            host.rules.skip(
                f"{what}, for {source}", Pattern(excluded + config.star_regex(source), source)
            )
    if assets.not_found_handling == "none":
        host.rules.skip(what, Pattern(excluded + ".*"), beats_files=False)
