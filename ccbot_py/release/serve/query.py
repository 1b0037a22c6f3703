"""The parameters of a CDX API request, checked. Bad ones raise UsageError."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta

import re2  # type: ignore[import-untyped]
from msgspec import Struct

from ccbot_py.errors import UsageError
from ccbot_py.release.index.zipnum import Row
from ccbot_py.urls.patterns import api_prefixes, split_pattern

DEFAULT_LIMIT = 100_000
DEFAULT_PAGE_BLOCKS = 5
MAX_PAGE_BLOCKS = 50
MAX_FILTERS = 20
MAX_REGEX_BYTES = 1 << 20  # of its compiled form
OUTPUTS = {
    "cdxj": "text/x-cdxj",
    "json": "text/x-ndjson",
    "text": "text/plain",
    "link": "application/link-format",
}
_ALIASES = {"original": "url", "statuscode": "status", "mimetype": "mime", "encoding": "charset"}
_FILTER = re.compile(r"(!?)([=~]?)(?:([\w-]+):)?(.*)", re.DOTALL)
_EARLIEST = "00000101000000"

Filter = Callable[[Row, bytes], bool]


class Query(Struct):
    url: str  # without its wildcard
    prefixes: list[str]
    filters: list[Filter]
    start: str
    end: str
    closest: datetime | None
    reverse: bool
    limit: int
    fields: dict[str, str]  # each name asked for, and the row's name for it
    output: str
    page: int
    page_size: int
    count_pages: bool


def parse_query(arguments: dict[str, list[str]]) -> Query:
    given = {name: values[-1] for name, values in arguments.items() if values[-1]}
    if "url" not in given:
        raise UsageError('The "url" param is required')
    url, match_type = split_pattern(given["url"], given.get("matchType"))
    output = given.get("output", "cdxj")
    if output not in OUTPUTS:
        raise UsageError(f"output={output} not supported; use one of {', '.join(OUTPUTS)}")
    if given.get("sort", "closest") not in ("reverse", "closest"):
        raise UsageError(f"sort={given['sort']} not supported; use reverse or closest")
    filters = [text for text in arguments.get("filter", []) if text]
    if len(filters) > MAX_FILTERS:
        raise UsageError(f"More than {MAX_FILTERS} filters")
    fields = filter(None, given.get("fl", given.get("fields", "")).split(","))
    return Query(
        url=url,
        prefixes=api_prefixes(url, match_type),
        filters=[_parse_filter(text) for text in filters],
        start=_timestamp(given, "from").ljust(14, "0"),
        end=_timestamp(given, "to").ljust(14, "9"),
        closest=moment(_timestamp(given, "closest")) if "closest" in given else None,
        reverse=given.get("sort") == "reverse",
        limit=_number(given, "limit", DEFAULT_LIMIT, least=1),
        fields={name: _ALIASES.get(name, name) for name in fields},
        output=output,
        page=_number(given, "page", 0, least=None),
        page_size=min(_number(given, "pageSize", DEFAULT_PAGE_BLOCKS, least=1), MAX_PAGE_BLOCKS),
        count_pages=given.get("showNumPages", "").lower() in ("true", "1"),
    )


def moment(timestamp: str) -> datetime:
    """A short timestamp means its earliest moment; a part out of range, the nearest in range."""
    stamp = timestamp + _EARLIEST[len(timestamp) :]
    month, day, hour, minute, second = (int(stamp[at : at + 2]) for at in range(4, 14, 2))
    first_of_month = datetime(min(max(int(stamp[:4]), 1), 9998), min(max(month, 1), 12), 1)
    seconds = min(hour, 23) * 3600 + min(minute, 59) * 60 + min(second, 59)
    return first_of_month + timedelta(min(max(day, 1), 31) - 1, seconds)


def _timestamp(given: dict[str, str], name: str) -> str:
    value = given.get(name, "")
    if not re.fullmatch(r"[0-9]{0,14}", value):
        raise UsageError(f"Invalid value for {name}= param: {value}; use up to 14 digits")
    return value


def _number(given: dict[str, str], name: str, default: int, least: int | None) -> int:
    value = given.get(name, str(default))
    if not re.fullmatch(r"-?[0-9]{1,18}", value) or (least is not None and int(value) < least):
        raise UsageError(f"Invalid value for {name}= param: {value}")
    return int(value)


def _parse_filter(text: str) -> Filter:
    match = _FILTER.fullmatch(text)
    assert match  # every part of it is optional
    negated, operator, name, wanted = match.groups("")
    field = _ALIASES.get(name, name)
    regex = _compile(wanted) if operator == "~" else None

    def passes(row: Row, line: bytes) -> bool:
        value = row.get(field, "") if field else line.decode()
        if regex:
            found = regex(value.encode()) is not None
        else:
            found = value == wanted if operator == "=" else wanted in value
        return found != bool(negated)

    return passes


def _compile(pattern: str) -> Callable[[bytes], object]:
    """RE2 never backtracks, so no expression can make it hang."""
    options = re2.Options()
    options.max_mem, options.log_errors, options.never_capture = MAX_REGEX_BYTES, False, True
    try:
        match: Callable[[bytes], object] = re2.compile(pattern.encode(), options).match
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise UsageError(f"Invalid filter expression (the syntax is RE2's): {reason}") from None
    return match
