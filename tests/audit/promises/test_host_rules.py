"""A promise about a folder holds only if the host's rules that touch it were applied."""

import json

import pytest

from tests.support.sites import SITE, check, document, essay, folder, found

IS_CCBOT = [{"type": "header", "key": "user-agent", "value": ".*CCBot.*"}]
IS_IN_US = [{"type": "header", "key": "x-vercel-ip-country", "value": "US"}]
WORKERS = {"wrangler.toml": '[assets]\ndirectory = "dist"'}


def page(subject, *links):
    return document(*links, title=subject, body=f"<p>{essay(subject)}</p>")


def checked(tmp_path, files, links=(), **options):
    pages = {
        "dist/index.html": page("tea", "/guide/", *links),
        "dist/guide/index.html": page("pots"),
    }
    return check(folder(tmp_path, pages | files) / "dist", tmp_path / "data", **options)


def vercel(**settings):
    return {"vercel.json": json.dumps(settings)}


def route(**keys):
    return vercel(routes=[{"src": "/(.*)", **keys}])


@pytest.mark.parametrize(
    "files",
    [
        route(has=IS_CCBOT, mitigate={"action": "deny"}),
        route(has=IS_CCBOT, status=403),
        WORKERS | {"dist/_redirects": "/guide/ /gone"},
        WORKERS | {"dist/.assetsignore": "guide"},
        {"wrangler.toml": '[assets]\ndirectory = "dist"\nhtml_handling = "none"'},
        vercel(bulkRedirectsPath="a.csv") | {"a.csv": "source,destination\n/guide/,/gone"},
    ],
)
def test_a_rule_that_we_apply_breaks_an_expectation(tmp_path, files):
    assert checked(tmp_path, files, expect="/guide/").verdict == "fail"


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"dist/_headers": "/*\n  Basic-Auth: a:b"}, "_headers, line 2"),
        (route(has=IS_IN_US, status=403), "vercel.json, routes 1"),
        (route(has=IS_CCBOT, mitigate={"action": "challenge"}), "vercel.json, routes 1"),
        (vercel(bulkRedirectsPath="later.csv"), "bulkRedirectsPath"),
        ({"vercel.ts": ""}, "vercel.ts"),
        ({".vercel/output/config.json": "{}"}, ".vercel/output/config.json"),
        ({"netlify/edge-functions/a.js": "export const config = {path: '/guide/*'}"}, "a.js"),
        (
            {"netlify.toml": '[build]\npublish = "dist"\n[context.production]\npublish = "out"'},
            "production gets the folder out",
        ),
        ({"dist/CNAME": "", "dist/guide/_old/index.html": page("cups")}, "guide/_old: Jekyll"),
    ],
)
def test_a_rule_that_we_do_not_apply_leaves_an_expectation_unknown(tmp_path, files, named):
    links = ["/guide/_old/"] if "dist/CNAME" in files else []
    result = checked(tmp_path, files, links, expect="/*")
    assert (result.verdict, result.promises[0].result) == ("incomplete", "unknown")
    said = [f"{each.message} {each.fix}" for each in result.findings if each.code == "unproven"]
    assert any(named in each and "preview" in each and "--ignore" in each for each in said)


def test_productions_folder_gets_the_rules_of_netlify_toml(tmp_path):
    toml = '[build]\npublish = "out"\n[context.production]\npublish = "dist"\n'
    toml += '[[redirects]]\nfrom = "/guide/"\nto = "/gone"\nforce = true'
    assert checked(tmp_path, {"netlify.toml": toml}, expect="/guide/").verdict == "fail"


@pytest.mark.parametrize(
    ("host", "verdict"),
    [
        ("cloudflare-pages", "fail"),
        ("cloudflare-workers", "fail"),
        ("plain", "fail"),
        ("netlify", "pass"),
        (None, "incomplete"),
    ],
)
def test_a_dot_folder_is_kept_out_only_where_the_host_drops_it(tmp_path, host, verdict):
    files = {"dist/.drafts/plan.html": page("plans"), "dist/404.html": "Not found"}
    options = {"forbid": "/.drafts/*", "static_host": host}
    assert checked(tmp_path, files, ["/.drafts/plan.html"], **options).verdict == verdict


def test_pages_leaves_out_packages(tmp_path):
    files = {"dist/node_modules/a/index.html": page("plans"), "dist/404.html": "Not found"}
    result = checked(tmp_path, files, forbid="/node_modules/*", static_host="cloudflare-pages")
    assert result.verdict == "pass"


def test_with_clean_urls_a_rewrite_to_an_html_file_serves_nothing(tmp_path):
    files = vercel(cleanUrls=True, rewrites=[{"source": "/shop", "destination": "/x.html"}])
    result = checked(tmp_path, files | {"dist/x.html": page("cups")}, ["/shop"], expect="/shop")
    assert result.verdict == "fail"
    assert {each.url: each.http_status for each in result.pages}[f"{SITE}/shop"] == 404


def test_code_that_answers_for_missing_files_leaves_a_prohibition_unknown(tmp_path):
    files = {"wrangler.toml": 'main = "a.js"\n[assets]\ndirectory = "dist"'}
    files["dist/robots.txt"] = "User-agent: *\nDisallow: /members/"
    result = checked(tmp_path, files, expect="/guide/*", forbid=["/members/*", "/drafts/*"])
    results = {promise.pattern: promise.result for promise in result.promises}
    assert results == {"/guide/*": "kept", "/members/*": "kept", "/drafts/*": "unknown"}


def test_code_that_may_replace_robots_txt_leaves_a_prohibition_unknown(tmp_path):
    files = {"dist/robots.txt": "User-agent: *\nDisallow: /members/"}
    files["netlify/edge-functions/a.js"] = "export const config = {path: '/robots.txt'}"
    assert checked(tmp_path, files, forbid="/members/*").verdict == "incomplete"


@pytest.mark.parametrize(
    "files",
    [
        vercel(buildCommand="make") | {"api/a.js": ""},
        {"netlify.toml": "", "netlify/functions/a.js": "export const config = {path: '/api/*'}"},
        {
            "wrangler.toml": 'main = "a.js"\n[assets]\ndirectory = "dist"\n'
            'not_found_handling = "404-page"\nrun_worker_first = ["/api/*"]'
        },
    ],
)
def test_a_function_for_an_api_leaves_the_pages_promises_alone(tmp_path, files):
    result = checked(tmp_path, files, expect="/*", forbid="/drafts/*")
    assert result.verdict == "pass" and not found(result), result.summary()


@pytest.mark.parametrize(
    "files",
    [
        vercel(rewrites=[{"source": "/:lang(de|fr)/:rest(.*)", "destination": "/:rest"}]),
        vercel(rewrites=[{"source": r"/v(\d+)/(.*)", "destination": "/$2"}]),
        {"dist/_redirects": "/:lang/staff/* /staff/:splat 200"},
    ],
)
def test_a_rewrite_may_open_a_page_under_a_name_that_its_target_drops(tmp_path, files):
    closed = "User-agent: *\nDisallow: /staff\nDisallow: /de/"
    files = files | {"dist/staff/rota.html": page("rota"), "dist/robots.txt": closed}
    assert checked(tmp_path, files, forbid="/staff/*").verdict == "fail"
