"""What a check adds to a crawl's targets: WARC files that name their own site, and secrets."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ccbot_py.errors import UsageError
from ccbot_py.transport.network.devserver import basic_auth
from ccbot_py.transport.sources import source_kind
from ccbot_py.urls import parts
from ccbot_py.urls.normalize import parse_target

Headers = Mapping[str, str] | Iterable[str]


def recorded_name(targets: Sequence[object]) -> str | None:
    """The origin that most of a lone WARC target's pages have."""
    if len(targets) != 1 or not isinstance(targets[0], str | os.PathLike):
        return None
    if source_kind(os.fspath(targets[0])) != "warc":
        return None
    from ccbot_py.transport.local.replay import recorded_origins

    return next(iter(recorded_origins(Path(targets[0]))), None)


def secret_headers(
    seeds: Iterable[str], typed_urls: Iterable[object], headers: Headers
) -> dict[str, list[tuple[str, str]]]:
    """By origin: `headers` for those of the seeds, and a URL's password for its own."""
    pairs = list(headers.items()) if isinstance(headers, Mapping) else list(map(_pair, headers))
    secrets = {parts.origin(seed): list(pairs) for seed in seeds}
    for text in typed_urls:
        if isinstance(text, str) and source_kind(text) == "url" and (auth := basic_auth(text)):
            secrets.setdefault(parts.origin(parse_target(text)), []).extend(auth)
    return {origin: pairs for origin, pairs in secrets.items() if pairs}


def _pair(line: str) -> tuple[str, str]:
    name, colon, value = line.partition(":")
    if not colon:  # the text may be a secret, so it is not repeated
        raise UsageError("--header has no colon; write it as 'Name: value'")
    return name.strip(), value.strip()
