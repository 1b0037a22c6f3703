import bz2
import gzip
import http.client
import json
import lzma
import random
import tracemalloc
from itertools import pairwise

import pytest

from ccbot_py.audit.reports import terminal
from ccbot_py.errors import UsageError
from ccbot_py.logs import formats, logs, visits
from ccbot_py.logs.loglines import MAX_LINE
from ccbot_py.logs.logreport import Refused, summarize
from ccbot_py.logs.logs import LogReader
from ccbot_py.logs.verify import Verifier
from ccbot_py.logs.visits import Gaps
from tests.support.cli import ccbot, ccbot_json
from tests.support.nginx import free_port, nginx
from tests.support.record import StubResolver, ranges_file

CCBOT = "CCBot/2.0 (https://commoncrawl.org/faq/)"
REAL, FAKE = "192.0.2.9", "203.0.113.5"
NOON = 1788868800  # 2026-09-08T12:00:00Z


def line(ip=REAL, clock="14:00:00", path="/", status=200, agent=CCBOT):
    return f'{ip} - - [08/Sep/2026:{clock} +0200] "GET {path} HTTP/1.1" {status} 5 "-" "{agent}"'


@pytest.fixture
def read(tmp_path):
    def read(*lines, resolver=None):
        content = lines[0] if isinstance(lines[0], bytes) else "\n".join(lines).encode()
        (path := tmp_path / "access.log").write_bytes(content)
        reader = LogReader(Verifier(ranges_file(tmp_path), resolver))
        reader.read([str(path)])
        return summarize(reader)

    return read


def codes(summary):
    return [(found.code, found.url) for found in summary.findings]


@pytest.mark.parametrize("hole", [5_000, 3 * MAX_LINE + 1])
def test_the_hole_that_rotation_leaves_in_a_log_costs_no_request(read, hole):
    """A server that does not append writes on at its old offset, after `copytruncate`."""
    summary = read("\0" * hole + line(), line(clock="14:00:05"))
    assert (summary.requests["genuine"], codes(summary)) == (2, [])


def test_a_log_that_is_named_twice_counts_once(tmp_path):
    (path := tmp_path / "access.log").write_text(line())
    (other := tmp_path / "access.log.1").write_text(line())
    reader = LogReader(Verifier(ranges_file(tmp_path), None))
    reader.read([str(path), f"{tmp_path}/./access.log", str(other)])
    assert reader.requests["genuine"] == 2


def test_funnel_gaps_and_refusals_are_the_real_crawlers_alone(read):
    summary = read(
        line(path="/robots.txt", status=503),
        line(clock="14:00:05"),
        line(FAKE, "14:00:06", "/wp-login.php", 403),
        line("198.51.100.1", "14:00:06", "/about-ccbot", agent="Firefox"),
        line("198.51.100.1", agent="CCBot/2.0 (compatible; ccbot-py/1; not Common Crawl)"),
        line("2001:db8:cc::1", "14:00:10", "/old", 301),
        line(clock="14:00:13", path="/shop", status=403),
        line(clock="14:01:13", path="/shop", status=403),
        line(clock="20:00:00", path="/gone", status=404),
        line(clock="20:00:05", status=304),
    )
    assert summary.requests == {"genuine": 7, "impostor": 1, "unknown": 0}
    assert summary.funnel == dict.fromkeys(summary.funnel, 1) | {"denied": 2}
    assert (summary.robots_txt, summary.visits, summary.gaps) == ({503: 1}, 2, Gaps(5, 3, 5, 60))
    assert summary.refused == [Refused("/shop", 403, 2)]
    assert codes(summary) == [
        ("robots-unavailable", "/robots.txt"),
        ("blocked", "/shop"),
        ("broken-link", "/gone"),
        ("impostor", FAKE),
    ]


PLAIN = line(path="/a", status=403)
AS_JSON = {
    "nginx": {
        "remote_addr": REAL,
        "time_iso8601": "2026-09-08T14:00:00+02:00",
        "request": "GET /a HTTP/1.1",
        "status": "403",
        "http_user_agent": CCBOT,
    },
    "caddy": {
        "ts": NOON + 0.0,
        "request": {"remote_ip": REAL, "uri": "/a", "headers": {"User-Agent": [CCBOT]}},
        "status": 403,
    },
    "cloudflare": {
        "ClientIP": REAL,
        "EdgeStartTimestamp": NOON * 10**9,
        "ClientRequestURI": "/a",
        "EdgeResponseStatus": 403,
        "ClientRequestUserAgent": CCBOT,
    },
    "traefik": {
        "ClientHost": REAL,
        "StartUTC": "2026-09-08T12:00:00.000000001Z",
        "RequestPath": "/a",
        "DownstreamStatus": 403,
        "request_User-Agent": CCBOT,
    },
    "vercel": {
        "deploymentId": "dpl_1",
        "timestamp": NOON * 1000 + 250,
        "path": "/[slug]",
        "proxy": {
            "timestamp": NOON * 1000,
            "path": "/a",
            "userAgent": [CCBOT],
            "statusCode": 403,
            "clientIp": REAL,
        },
    },
}
FORMS = {
    "untidy": f"\ufeff# exported\r\n\r\n  {PLAIN} \r\n".encode(),
    "gzip": gzip.compress(PLAIN.encode()),
    "extra fields": f'{PLAIN} "-" rt=0.01',
    "user name": PLAIN.replace("- -", "- Ann Lee"),
    "escaped quote": PLAIN.replace('"-"', r'"http://a.test/\" \"x\\"'),
    "stray byte": PLAIN.encode().replace(b'"-"', b'"caf\xe9"'),
    "mapped address": f"::ffff:{PLAIN}",
    "virtual host": f"shop.test:443 {PLAIN}",
    "syslog": f"Sep  8 14:00:01 web1 nginx: {PLAIN}",
    "syslog with priority": f"<190>Sep 08 14:00:01 web1 nginx[77]: {PLAIN}",
    "rsyslog": f"2026-09-08T14:00:01.123+02:00 web1 nginx: {PLAIN}",
    "RFC 5424": f"<190>1 2026-09-08T14:00:01Z web1 nginx 77 - - {PLAIN}",
    "syslog of JSON": f"Sep  8 14:00:01 web1 caddy[77]: {json.dumps(AS_JSON['caddy'])}",
    "grep": f"/var/log/nginx/access.log.2.gz:{PLAIN}",
    "grep with a virtual host": f"other_vhosts_access_log:shop.test:443 {PLAIN}",
    "grep of JSON": f"access.log-20260908:{json.dumps(AS_JSON['caddy'])}",
    "docker compose": f"web-1  | {PLAIN}",
    "docker's file": json.dumps({"log": f"{PLAIN}\n", "stream": "stdout", "time": "2026"}),
    "kubernetes": f"2026-09-08T12:00:01.123456789Z stdout F {PLAIN}",
    "IIS": "#Software: Microsoft Internet Information Services 10.0\r\n"
    "#Fields: date time c-ip\r\n"
    "#Fields: date time s-ip cs-method cs-uri-stem cs-uri-query c-ip cs(User-Agent) sc-status\r\n"
    f"2026-09-08 12:00:00 10.0.0.1 GET /a - {REAL} {CCBOT.replace(' ', '+')} 403\r\n",
    "a JSON array": json.dumps([AS_JSON["vercel"]], indent=2),
    **{name: json.dumps(record) for name, record in AS_JSON.items()},
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_the_same_request(read, form):
    summary = read(FORMS[form])
    assert (summary.lines, summary.unreadable_lines) == (1, 0)
    assert summary.first_request.timestamp() == NOON
    assert summary.refused == [Refused("shop.test:443/a" if "host" in form else "/a", 403, 1)]


FIELD_NAMES = [name for names in formats._NAMES.values() for name in names.split()]


@pytest.mark.parametrize("server", ["caddy", "traefik"])
def test_no_header_of_a_client_is_taken_for_a_field_of_the_log(read, server):
    """Under each name that a field may have, with and without the prefix that Traefik adds."""
    names = {name.removeprefix(start).title() for name in FIELD_NAMES for start in ("", "request")}
    lines = []
    for name in sorted(names | {"Client-Ip", "status", "uri"}):
        record = json.loads(json.dumps(AS_JSON[server]))
        if server == "caddy":
            record["request"]["headers"][name] = [FAKE]
        else:
            record[f"request_{name}"] = FAKE
        lines.append(json.dumps(record))
    summary = read(*lines)
    assert summary.refused == [Refused("/a", 403, len(lines))]


@pytest.mark.parametrize("as_arrays", [False, True])
def test_a_drain_of_vercel_counts_each_request_once(read, as_arrays):
    request = AS_JSON["vercel"]
    entries = [{"deploymentId": "dpl_1", "source": "build", "message": "CCBot ] , {"}]
    for number in range(700):
        entries += [request | {"requestId": str(number), "message": "x" * 300}] * 2
    entries.append(request | {"proxy": request["proxy"] | {"statusCode": -1}})
    batches = [entries[:2], entries[2:]] if as_arrays else entries
    summary = read(*map(json.dumps, batches), '{"cut": ', PLAIN)
    assert summary.refused == [Refused("/a", 403, 701)]
    assert [each.text for each in summary.unreadable] == ['{"cut":']


BALANCED = (
    f"2026-09-08T12:00:00.000000Z app/shop/50dc {REAL}:2817 10.0.0.1:80 0.000 0.001 0.000 "
    f'403 200 34 366 "GET https://shop.test:443/a?b=1 HTTP/1.1" "{CCBOT}" - -'
)
CLOUDFRONT = {
    "date": "2026-09-08",
    "time": "12:00:00",
    "c-ip": REAL,
    "cs(Host)": "d111.cloudfront.net",
    "cs-uri-stem": "/a",
    "sc-status": "403",
    "cs(User-Agent)": CCBOT.replace(" ", "%20"),
    "cs-uri-query": "b=1",
    "x-host-header": "shop.test",
    "x-forwarded-for": "-",
}
OF_AWS = {
    "application load balancer": f'https {BALANCED} arn:aws "Root=1-5" "shop.test"',
    "classic load balancer": BALANCED,
    "no target": f"h2 {BALANCED}".replace("10.0.0.1:80 0.000", "- -1").replace("403 200", "403 -"),
    "IPv6": f"h2 {BALANCED}".replace(REAL, "2001:db8:cc:0:0:0:0:1"),
    "CloudFront": f"#Version: 1.0\n#Fields: {' '.join(CLOUDFRONT)}\n"
    + "\t".join(CLOUDFRONT.values()),
    "CloudFront in JSON": json.dumps(CLOUDFRONT),
}


@pytest.mark.parametrize("form", OF_AWS)
def test_logs_of_aws(read, form):
    summary = read(OF_AWS[form])
    assert (summary.lines, summary.first_request.timestamp()) == (1, NOON)
    assert summary.refused == [Refused("shop.test/a?b=1", 403, 1)]


@pytest.mark.parametrize("bad", [f"my own prefix {PLAIN}", line(clock="25:00:00"), line("a.test")])
def test_an_unreadable_line_is_quoted_as_it_stands(read, bad):
    assert [each.text for each in read(PLAIN, bad).unreadable] == [bad]


@pytest.mark.parametrize(
    "content",
    [
        line(agent="-") + ' 1 "web@docker" "http://10.0.0.5:80" 3ms',
        json.dumps(AS_JSON["nginx"] | {"http_user_agent": ""}),
        json.dumps(AS_JSON["nginx"] | {"http_user_agent": None}),
        json.dumps({key: value for key, value in AS_JSON["traefik"].items() if "_" not in key}),
        json.dumps(AS_JSON["caddy"] | {"request": {"remote_ip": REAL, "uri": "/a"}}),
    ],
)
def test_a_log_without_user_agents_cannot_show_ccbot(read, content):
    summary = read(content, content)
    assert "no user agents" in summary.report("log").headline
    assert [found.code for found in summary.findings] == ["no-user-agents"]
    assert read(content, line(agent="Firefox")).findings == []


@pytest.mark.parametrize(
    ("other", "severity"),
    [
        (line(), "warning"),
        (line(status=304), "warning"),
        (line(path="/robots.txt"), "error"),
        (line(status=301), "error"),
        (f"other.test {line()}", "error"),
    ],
)
def test_the_user_agent_is_suspected_only_where_no_page_was_served(read, other, severity):
    (found,) = read(line(path="/admin", status=403), other).findings
    assert (found.code, found.severity) == ("blocked", severity)
    assert ("user agent" in found.fix) == (severity == "error")
    assert "Remove CCBot" not in found.fix


def test_a_rate_limit_is_called_one(read):
    assert "Crawl-delay" in read(line(), line(path="/a", status=429)).findings[0].fix


def test_unreadable_lines_are_counted_and_shown(read):
    bad = [PLAIN[:60], '{"status": 200}', "x" * 900_000, line("a.test"), line(clock="25:00:00")]
    summary = read(PLAIN, *bad, *["junk"] * 20)
    assert (summary.lines, summary.unreadable_lines, summary.requests["genuine"]) == (26, 25, 1)
    assert (summary.unreadable[0].line, summary.unreadable[0].text) == (2, PLAIN[:60])
    assert "25 lines" in summary.findings[-1].message


@pytest.mark.parametrize(
    ("content", "complaint"),
    [(PLAIN.partition(' "-"')[0], "line 1.*combined"), (FORMS["gzip"][:-9], "unfinished gzip")],
)
def test_a_file_that_is_no_use_is_refused(read, content, complaint):
    with pytest.raises(UsageError, match=rf"access\.log.*{complaint}"):
        read(content)


@pytest.mark.parametrize(
    "lines",
    [
        [line("10.0.0.2")],
        [line("172.68.1.1")],
        [f'{line(FAKE)} "{REAL}, 10.0.0.1"'],
        [json.dumps(AS_JSON["nginx"] | {"remote_addr": FAKE, "http_x_forwarded_for": REAL})],
        [line(FAKE, agent=agent) for agent in (CCBOT, "a", "b", "c", "d")],
        [line(f"{REAL}, {FAKE}")],
        [line(f"{REAL},198.51.100.7, {FAKE}")],
        ["shop.test " + line(f"{REAL}, {FAKE}")],
        [json.dumps(AS_JSON["nginx"] | {"remote_addr": f"{REAL}, {FAKE}"})],
    ],
    ids=[
        "private",
        "cloudflare",
        "forwarded",
        "forwarded in JSON",
        "shared",
        "chain",
        "longer chain",
        "chain after a host",
        "chain in JSON",
    ],
)
def test_a_proxy_is_pointed_out_and_never_believed(read, lines):
    summary = read(*lines)
    assert summary.behind_proxy and summary.requests["genuine"] == 0
    assert [found.code for found in summary.findings] == ["proxy-addresses"]


def test_one_lookup_an_address(read, monkeypatch):
    monkeypatch.setattr(logs, "_BATCH", 4)
    name = "a.crawl.commoncrawl.org"
    resolver = StubResolver({FAKE: [name], name: [FAKE], "203.0.113.6": TimeoutError()})
    lines = [line(ip) for ip in (FAKE, f"::ffff:{FAKE}", "203.0.113.6")]
    summary = read(*lines * 10, resolver=resolver)
    assert summary.requests == {"genuine": 20, "impostor": 0, "unknown": 10}
    assert sorted(resolver.asked) == [FAKE, "203.0.113.6", name]


def test_memory_does_not_grow_with_the_log(read, monkeypatch):
    for module, limit in (logs, "MAX_ADDRESSES"), (logs, "_BATCH"), (visits, "MAX_URLS"):
        monkeypatch.setattr(module, limit, 100)
    peaks = []
    for length in 6_000, 18_000:
        ips = (REAL if n % 9 else f"2001:db8::{n:x}" for n in range(length))
        content = "\n".join(line(ip, path=f"/{n}", status=403) for n, ip in enumerate(ips)).encode()
        tracemalloc.start()
        summary = read(content)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert sum(summary.requests.values()) == length
    assert peaks[1] < 1.2 * peaks[0]


def test_the_command_reads_what_nginx_wrote(tmp_path):
    port, combined, as_json = free_port(), tmp_path / "combined.log", tmp_path / "json.log"
    fields = ["remote_addr", "msec", "request_uri", "status", "http_user_agent"]
    servers = f"""
        log_format json escape=json '{json.dumps({name: f"${name}" for name in fields})}';
        server {{
            listen 127.0.0.1:{port}; access_log {combined} combined; access_log {as_json} json;
            set_real_ip_from 127.0.0.1; real_ip_header X-Client;
            location / {{ return 200; }} location /shop {{ return 403; }}
        }}"""
    requests = [(REAL, "/", CCBOT), (REAL, '/shop"<b>', CCBOT), (FAKE, "/", 'ccbot "\xe9')]
    with nginx(tmp_path / "nginx", servers, port):
        for ip, path, agent in requests:
            connection = http.client.HTTPConnection("127.0.0.1", port)
            connection.request("GET", path, headers={"User-Agent": agent, "X-Client": ip})
            connection.getresponse().read()
            connection.close()
    options = ["--ranges", ranges_file(tmp_path), "--no-dns"]
    both = ccbot_json("logs", combined, as_json, *options)
    assert both["requests"] == {"genuine": 4, "impostor": 2, "unknown": 0}
    assert (both["unreadable_lines"], both["funnel"]["denied"]) == (0, 2)

    piped = combined.read_text(encoding="utf-8") + "\x1b[2J\n"
    report = tmp_path / "report.html"
    text = ccbot("logs", "-", *options, "--report", report, input=piped).stdout
    assert "2 genuine, 1 impostor" in text and "\x1b" not in text
    assert "&lt;b&gt;" in report.read_text(encoding="utf-8")


@pytest.mark.parametrize("before", ["", "shop.test "])
def test_a_combined_line_after_a_w3c_log_is_not_taken_for_its_columns(read, before):
    names = ["date", "time", "c-ip", "cs-uri-stem", "sc-status", "cs(User-Agent)"]
    names += ["x"] * (len((before + PLAIN).split()) - len(names))
    assert read(f"#Fields: {' '.join(names)}", before + PLAIN).requests["genuine"] == 1


@pytest.mark.parametrize("as_json", [False, True])
def test_a_whole_url_in_place_of_the_path_names_its_host(read, as_json):
    def entry(path, status):
        url = f"https://shop.test:443{path}"
        record = {"ip": REAL, "time": NOON, "url": url, "status": status, "agent": CCBOT}
        return json.dumps(record) if as_json else line(path=url, status=status)

    summary = read(entry("/robots.txt", 200), entry("", 200), entry("/a?b=http://c/", 403))
    assert summary.robots_txt == {200: 1}
    assert summary.refused == [Refused("shop.test/a?b=http://c/", 403, 1)]
    assert [found.severity for found in summary.findings] == ["warning"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lzma.compress(PLAIN.encode()), "packed as xz"),
        (bz2.compress(PLAIN.encode()), "packed as bz2"),
        (PLAIN.encode("utf-16"), "UTF-16"),
    ],
)
def test_a_log_that_is_packed_or_encoded_otherwise_is_refused_by_name(read, content, cause):
    with pytest.raises(UsageError, match=cause):
        read(content)


def test_a_heading_counts_addresses_and_lines_as_such(read):
    lines = line(ip=FAKE), line(ip="203.0.113.6"), "no request"
    text = terminal.summary(read(*lines).report("access.log"))
    assert "name (2 addresses)" in text and "read (1 line)" in text


def test_todays_ranges_convict_no_address_of_years_ago(read):
    gone, private = "203.0.113.6", "10.0.0.1"
    old = [line(ip).replace("/2026:", "/2023:") for ip in (FAKE, gone, private, REAL)]
    summary = read(line(FAKE), *old)
    assert summary.requests == {"genuine": 1, "impostor": 3, "unknown": 1}
    assert codes(summary) == [("impostor", FAKE), ("proxy-addresses", private)]
    assert gone in summary.notes[0] and "2026-08-11" in summary.notes[0]


@pytest.mark.parametrize(
    ("host", "clock", "said"),
    [("", "14:00:00", True), ("", "14:00:05", False), ("a.test:80 ", "14:00:00", False)],
)
def test_short_gaps_may_be_those_of_several_sites(read, host, clock, said):
    summary = read(host + line(), host + line(clock=clock))
    assert any("no host" in note for note in summary.notes) == said


@pytest.mark.parametrize("seed", range(3))
def test_gaps_are_the_same_however_the_lines_are_dealt_to_files(tmp_path, seed):
    """As when several servers stand behind one name, or a CDN writes many small files."""
    chance = random.Random(seed)
    seconds = sorted(chance.sample(range(3000), 41))
    gaps = sorted(later - earlier for earlier, later in pairwise(seconds))
    lines = [line(clock=f"14:{each // 60:02}:{each % 60:02}") for each in seconds]
    chance.shuffle(lines)
    for n in range(4):
        (tmp_path / f"{n}.log").write_text("\n".join(lines[n::4]))
    reader = LogReader(Verifier(ranges_file(tmp_path), None))
    reader.read(str(tmp_path / f"{n}.log") for n in range(4))
    summary = summarize(reader)
    assert (summary.visits, summary.gaps) == (1, Gaps(40, gaps[0], gaps[19], gaps[-1]))


def test_nobody_is_told_to_block_what_may_be_their_own_cdn(read):
    [finding] = read(line(FAKE)).findings
    assert "your own proxy or CDN" in finding.fix
