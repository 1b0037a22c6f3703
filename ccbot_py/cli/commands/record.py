"""`ccbot history`, `ccbot logs` and `ccbot verify-ip`: what the real CCBot did."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ccbot_py.cli.options import DEFAULT_DIR, Dir, Json
from ccbot_py.errors import RunError, UsageError
from ccbot_py.textfiles import printable

if TYPE_CHECKING:
    from ccbot_py.audit.reports.model import Report
    from ccbot_py.record.verify import Verifier

app = typer.Typer()

Ranges = Annotated[
    str | None,
    Option(
        metavar="FILE-OR-URL", help="CCBot's address ranges. Default: the published ccbot.json."
    ),
]
NoDns = Annotated[bool, Option("--no-dns", help="Judge addresses by the ranges alone.")]
ReportFile = Annotated[Path | None, Option(metavar="FILE", help="Also write an HTML report.")]


@app.command()
def history(
    pattern: Annotated[
        str,
        Argument(
            metavar="PATTERN",
            help="A page (example.org/a), a site (example.org) or a domain ('*.example.org').",
        ),
    ],
    crawls: Annotated[
        int, Option(min=1, max=12, metavar="N", help="How many of the newest crawls.")
    ] = 3,
    index: Annotated[
        str | None, Option(metavar="URL", help="The server root that holds collinfo.json.")
    ] = None,
    data: Annotated[
        str | None, Option(metavar="URL", help="The server root that holds crawl-data/.")
    ] = None,
    compare: Annotated[
        Path | None, Option(metavar="DIR", help="Set the result beside the newest check in DIR.")
    ] = None,
    report: ReportFile = None,
    directory: Dir = DEFAULT_DIR,
    as_json: Json = False,
) -> None:
    """What the real Common Crawl saved of a page or a site."""
    from ccbot_py.audit.saved import newest_check
    from ccbot_py.record.client import Client
    from ccbot_py.record.history import open_index, read_history
    from ccbot_py.record.pattern import parse_pattern

    asked = parse_pattern(pattern)
    check = newest_check(compare).pages if compare else None
    source = open_index(index, data, directory, Client(_notify))
    result = read_history(source, asked, crawls, check, _notify)
    _show(result, result.report(), report, as_json)
    if result.failure:
        raise RunError(result.failure)


@app.command()
def logs(
    files: Annotated[
        list[str], Argument(metavar="FILE...", help="Access logs, gzipped or not; - is stdin.")
    ],
    ranges: Ranges = None,
    no_dns: NoDns = False,
    report: ReportFile = None,
    as_json: Json = False,
) -> None:
    """What the real CCBot, and its impostors, did in your server's logs."""
    from ccbot_py.record.logreport import summarize
    from ccbot_py.record.logs import LogReader

    reader = LogReader(_verifier(ranges, no_dns))
    reader.read(files)
    result = summarize(reader)
    _show(result, result.report(", ".join(files)), report, as_json)


@app.command("verify-ip")
def verify_ip(
    ips: Annotated[list[str], Argument(metavar="IP...", help="IPv4 or IPv6 addresses.")],
    ranges: Ranges = None,
    no_dns: NoDns = False,
    as_json: Json = False,
) -> None:
    """Tell whether addresses are really CCBot's."""
    from ccbot_py.record.verify import parse_address

    addresses = []
    for text in ips:
        if not (address := parse_address(text)):
            raise UsageError(f"'{text}' is not an IP address, such as 192.0.2.1 or 2001:db8::1")
        addresses.append(address)
    verifier = _verifier(ranges, no_dns)
    results = verifier.verify(addresses)
    for note in verifier.notes:
        _notify(note)
    if as_json:
        _print_json({"addresses": results})
        return
    for each in results:
        print(printable(f"{each.verdict:8}  {each.ip}  ({each.reason})"))


def _verifier(ranges: str | None, no_dns: bool) -> "Verifier":
    from ccbot_py.record.ranges import PUBLISHED_RANGES
    from ccbot_py.record.verify import SystemResolver, Verifier

    return Verifier(ranges or PUBLISHED_RANGES, None if no_dns else SystemResolver())


def _show(result: object, report: "Report", html_file: Path | None, as_json: bool) -> None:
    from ccbot_py.audit.reports.terminal import summary

    if as_json:
        _print_json(result)
    else:
        print(summary(report, sys.stdout.isatty()))
    if html_file:
        from ccbot_py.audit.reports.html import html_report

        html_file.write_text(html_report(report), encoding="utf-8")


def _print_json(value: object) -> None:
    import msgspec

    print(msgspec.json.encode(value).decode())


def _notify(message: str) -> None:
    print(printable(message), file=sys.stderr)
