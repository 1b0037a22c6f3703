"""Checks over real sockets, all on loopback."""

import gzip
import json
import signal
import subprocess
import sys

import pytest
import trustme

import ccbot_py
from ccbot_py.audit.check.probes import NEUTRAL_AGENT
from tests.support.cli import CCBOT, ccbot_json
from tests.support.nginx import free_port, nginx
from tests.support.sites import SHELL, SITE, document, folder, found, html, only, robots, site
from tests.support.webs import Reply, redirect


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("if ($http_user_agent ~* ccbot) { return 403; }", "blocked by name"),
        ("if ($http_user_agent ~* ccbot) { return 444; }", "blocked by name"),
        ("return 403;", "this machine is blocked; CCBot unknown"),
    ],
)
def test_one_control_request_tells_a_block_by_name_from_one_of_this_machine(tmp_path, rule, said):
    root, port = folder(tmp_path / "www", {"index.html": document()}), free_port()
    server = f"""log_format agents '$http_user_agent';
        server {{ listen 127.0.0.1:{port}; root {root};
            access_log {tmp_path}/agents agents; {rule} }}"""
    with nginx(tmp_path / "nginx", server, port):
        result = ccbot_py.check(f"http://127.0.0.1:{port}", dir=tmp_path / "data", backoff_base=0)
    blocked = only(result, "blocked")
    assert (result.verdict, blocked.vendor) == ("fail", None) and said in blocked.message
    assert (tmp_path / "agents").read_text(encoding="utf-8").count(NEUTRAL_AGENT) == 1
    assert "ccbot history 127.0.0.1" in result.notes[-1]


def test_an_untrusted_certificate_leaves_the_check_incomplete_until_insecure(tmp_path):
    root, port = folder(tmp_path / "www", {"index.html": document()}), free_port()
    pem = tmp_path / "server.pem"
    trustme.CA().issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    server = f"""server {{ listen 127.0.0.1:{port} ssl; root {root};
        ssl_certificate {pem}; ssl_certificate_key {pem}; }}"""
    with nginx(tmp_path / "nginx", server, port):
        strict, lax = (
            ccbot_py.check(f"https://127.0.0.1:{port}", dir=tmp_path / "data", insecure=insecure)
            for insecure in (False, True)
        )
    assert strict.verdict == "incomplete" and lax.passed
    assert "may still archive" in only(strict, "tls-invalid").message


def test_the_extra_requests_wait_their_turn_and_obey_robots_txt(tmp_path):
    rules = robots("User-agent: *", "Crawl-delay: 0.2", "Disallow: /no-such")
    web = site({"/robots.txt": rules, "/": html("/a"), "/a": Reply(403)}, "http://tea")
    with web.serve() as url:
        ccbot_py.check(url("tea"), dir=tmp_path)
    paths = [each.removeprefix("http://tea") for each in web.urls()]
    opt_outs = "/ai.txt", "/.well-known/tdmrep.json"
    assert paths == ["/robots.txt", "/", "/a", "/a", "/sitemap.xml", *opt_outs]
    assert min(web.gaps()) >= 0.2


def test_secrets_go_only_to_the_named_origin_and_are_never_written(tmp_path):
    def guarded(reply):
        keys = "Basic Ym86aHVudGVyMg==", "s3cret-token"
        return lambda got: reply if (got["Authorization"], got["X-Key"]) == keys else Reply(401)

    web = site({}, "http://tea")
    with web.serve() as url:
        web.pages = {
            "http://tea/": guarded(html("/a", url("www.tea") + "/twin")),
            "http://tea/a": guarded(html(body=SHELL)),
            "http://tea/robots.txt": guarded(redirect(url("cdn") + "/robots.txt")),
            "http://www.tea/twin": html(),
        }
        target = url("tea").replace("//", "//bo:hunter2@")
        options = "--header", "X-Key: s3cret-token", "--junit", "j.xml", "--csv", "f.csv"
        result = ccbot_json("check", target, *options, cwd=tmp_path, status=1)
    assert result["funnel"]["pages_released"] == 3
    others = [hit for hit in web.log if not hit.url.startswith("http://tea/")]
    assert len(others) == 3 and not any({"X-Key", "Authorization"} & set(h.headers) for h in others)
    written = [json.dumps(result).encode()] + [
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        for path in tmp_path.rglob("*")
        if path.is_file()
    ]
    for secret in b"hunter2", b"s3cret", b"Ym86aHVudGVyMg":
        assert not any(secret in content for content in written)


def test_a_dev_server_is_checked_under_its_production_name_and_rechecked_there(tmp_path):
    files = {"index.html": document(f"{SITE}/a.html", f"{SITE}/b.html"), "a.html": document()}
    root, port = folder(tmp_path / "www", files), free_port()
    servers = f"""server {{ listen 127.0.0.1:{port} default_server; return 400; }}
        server {{ listen 127.0.0.1:{port}; server_name tea.example; root {root}; }}"""
    with nginx(tmp_path / "nginx", servers, port):
        result = ccbot_py.check(f"http://127.0.0.1:{port}", as_=SITE, dir=tmp_path / "data")
        folder(root, {"b.html": document()})
        again = ccbot_py.check(dir=tmp_path / "data", recheck=True)
    assert found(result) == {("broken-link", "warning", "/b.html")}
    assert [each.url for each in again.fixed] == [f"{SITE}/b.html"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_findings_print_as_they_come_and_ctrl_c_leaves_a_report_to_resume(tmp_path):
    rest = [f"/p{n}" for n in range(12)]
    pages = {"/": html("/a"), "/a": html(*rest, body=SHELL)} | dict.fromkeys(rest, html())
    web = site(pages, "http://tea")
    with web.serve() as url:
        command = [*CCBOT, "check", url("tea"), "--delay", "0.5", "--json", "--expect", "/p*"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen(command, cwd=tmp_path, **pipes) as process:
            first_line = process.stderr.readline()
            process.send_signal(signal.SIGINT)
            partial = json.loads(process.communicate()[0])
        assert "js-shell" in first_line and process.returncode == 130
        assert partial["interrupted"] and partial["funnel"]["fetch_total"] < 14
        report = (tmp_path / "ccbot-data" / "report.html").read_text(encoding="utf-8")
        assert "--resume" in report and "js-shell" in report
        whole = ccbot_json("check", "--resume", "--delay", "0", cwd=tmp_path, status=1)
    assert whole["funnel"]["status"]["success"] == 14
    assert [each["code"] for each in whole["findings"]] == ["js-shell"]
    assert web.urls().count("http://tea/") == web.urls().count("http://tea/a") == 1
