"""Read access logs, and tell the real CCBot's requests from those that only carry its name."""

import os
from collections.abc import Iterable

from msgspec import Struct

from ccbot_py.errors import UsageError
from ccbot_py.logs.formats import NO_REQUEST, Fields, LineSplitter
from ccbot_py.logs.loglines import parse_time, read_lines
from ccbot_py.logs.proxies import proxy_sign
from ccbot_py.logs.verify import Address, Verdict, Verifier, parse_address
from ccbot_py.logs.visits import Visits

MAX_ADDRESSES = 50_000  # that are remembered and listed
SHOWN_UNREADABLE = 10
_QUOTED_LENGTH = 200  # of an unreadable line
_BATCH = 1_000  # requests that wait while their new addresses are verified together
_SAMPLED_LINES = 2_000  # of each file, to see whether many clients share an address
_STATUSES = {f"{code:03}": code for code in range(1000)}


class Claimant(Struct, gc=False):
    """An address that sent CCBot's name."""

    ip: str
    verdict: Verdict
    reason: str
    proxy: str | None = None  # why the address looks like a proxy's
    requests: int = 0
    last_seen: float = 0.0  # Unix time


class Unreadable(Struct):
    file: str
    line: int
    text: str


class LogReader:
    def __init__(self, verifier: Verifier) -> None:
        self.lines = self.unreadable_lines = 0
        self.own_requests = 0  # by ccbot-py, which says that it is not Common Crawl
        self.unreadable: list[Unreadable] = []
        self.files_without_agents: list[str] = []
        self.has_agents = False  # in any file
        self.claimants: dict[Address, Claimant] = {}
        self.requests: dict[Verdict, int] = {"genuine": 0, "impostor": 0, "unknown": 0}
        self.visits = Visits()
        self.verifier = verifier
        self._by_spelling: dict[str, Claimant] = {}
        self._agents: dict[str, set[str]] = {}

    def read(self, names: Iterable[str]) -> None:
        # `access.log access.log*` names one file twice.
        for name in {os.path.realpath(name): name for name in names}.values():
            self._read_file(name)
        self._doubt_old_impostors()
        if self.unreadable and self.unreadable_lines == self.lines:
            first = self.unreadable[0]
            raise UsageError(
                f"{first.file}, line {first.line}: '{first.text[:80]}' is not in the combined, "
                "JSON, W3C or AWS format with address, time, path, status and user agent; "
                "nor is any other"
            )

    def _doubt_old_impostors(self) -> None:
        """CCBot's addresses change, and its DNS names move with them."""
        for each in self.claimants.values():
            is_accused = each.verdict == "impostor" and each.requests and not each.proxy
            if is_accused and (reason := self.verifier.too_long_ago(each.last_seen)):
                each.verdict, each.reason = "unknown", reason
                self.requests["impostor"] -= each.requests
                self.requests["unknown"] += each.requests

    def _read_file(self, name: str) -> None:
        batch: list[tuple[int, str, Fields]] = []
        splitter = LineSplitter()
        number = blank = 0
        has_requests = has_agents = False
        for number, line in enumerate(read_lines(name), 1):
            line = line.strip()
            if not line or line[0] == "#":
                blank += 1
                splitter.read_comment(line)
            elif not (fields := splitter.split(line)):
                if fields == NO_REQUEST:
                    blank += 1
                else:
                    self._cannot_read(name, number, line)
            else:
                agent = fields[5].lower()
                if not has_agents:
                    has_requests, has_agents = True, agent not in ("", "-")
                if number <= _SAMPLED_LINES:
                    self._agents.setdefault(fields[1], set()).add(agent[:200])
                if "ccbot" not in agent:
                    continue
                if "ccbot-py" in agent:
                    self.own_requests += 1
                    continue
                batch.append((number, line[:_QUOTED_LENGTH], fields))
                if len(batch) == _BATCH:
                    self._count(name, batch)
                    batch.clear()
        self._count(name, batch)
        self.lines += number - blank
        if has_agents:
            self.has_agents = True
        elif has_requests:
            self.files_without_agents.append(name)

    def _count(self, name: str, batch: list[tuple[int, str, Fields]]) -> None:
        known = self._by_spelling
        strangers = {row[1]: row[6] for _, _, row in batch if row[1] not in known}
        new = self._verify(strangers) if strangers else {}
        for number, line, (host, address, time_text, request, status, _, _) in batch:
            claimant = known.get(address) or new.get(address)
            time = parse_time(time_text)
            code = _STATUSES.get(status)
            if claimant is None or time is None or code is None:
                self._cannot_read(name, number, line)
                continue
            claimant.requests += 1
            if time > claimant.last_seen:
                claimant.last_seen = time
            self.requests[claimant.verdict] += 1
            if claimant.verdict == "genuine":
                self.visits.add(host, time, request, code)

    def _verify(self, forwarded_by_spelling: dict[str, str]) -> dict[str, Claimant]:
        """Claimants for new spellings of addresses. Those past the limit are not kept."""
        spellings = {text: ip for text in forwarded_by_spelling if (ip := parse_address(text))}
        strangers = [ip for ip in dict.fromkeys(spellings.values()) if ip not in self.claimants]
        results = dict(zip(strangers, self.verifier.verify(strangers), strict=True))
        found = {}
        for text, address in spellings.items():
            if not (claimant := self.claimants.get(address)):
                result = results[address]
                claimant = Claimant(result.ip, result.verdict, result.reason)
                if result.verdict != "genuine":
                    agents = len(self._agents.get(text, ()))
                    claimant.proxy = proxy_sign(address, forwarded_by_spelling[text], agents)
                if len(self.claimants) < MAX_ADDRESSES:
                    self.claimants[address] = claimant
            found[text] = claimant
        if len(self._by_spelling) < MAX_ADDRESSES:
            self._by_spelling |= found
        return found

    def _cannot_read(self, name: str, number: int, line: str) -> None:
        self.unreadable_lines += 1
        if len(self.unreadable) < SHOWN_UNREADABLE:
            self.unreadable.append(Unreadable(name, number, line[:_QUOTED_LENGTH]))
