import asyncio
import itertools
import subprocess
import sys
import threading
from contextlib import asynccontextmanager
from pathlib import Path
from wsgiref.util import request_uri
from wsgiref.validate import validator

import flask
import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse, StreamingResponse
from starlette.routing import Route

from ccbot_py.transport.router import Mount
from tests.support.fetching import SITE, fetch_all, fetch_from, local_router, outcome

SECRET = {"secret_headers": {SITE[:-1]: [("X-Token", "sesame")]}}


def wsgi_app(chunks):
    def app(environ, start_response):
        start_response("200 Fine", [("Content-Type", "text/plain"), ("X", "a\r\nb")])
        return chunks

    return app


def broken(request=None):
    raise ValueError("no tea")


@pytest.mark.parametrize("prefix", [SITE, SITE + "shop/"])
def test_a_wsgi_app_sees_the_production_url(prefix):
    def app(environ, start_response):
        write = start_response("200 Fine", [("Content-Type", "text/plain")])
        write(request_uri(environ).encode())
        return [b" ", environ["HTTP_X_TOKEN"].encode()]

    exchange = fetch_from(validator(app), "th%C3%A9?a=%20", prefix, **SECRET)
    assert exchange.body.decode() == f"{prefix}th%C3%A9?a=%20 sesame"
    assert (exchange.status_line, exchange.elapsed) == ("HTTP/1.1 200 Fine", 0)
    assert b"sesame" not in exchange.request_head


def test_a_wsgi_app_is_bounded_in_size_and_time():
    endless = fetch_from(wsgi_app(itertools.repeat(b"tea")), limit=1000)
    assert (outcome(endless), len(endless.body), endless.header("x")) == (
        "cut:length",
        1000,
        "a  b",
    )
    released = threading.Event()

    def stalling(*first):
        yield from first
        released.wait()

    assert outcome(fetch_from(wsgi_app(stalling(b"tea")), read_timeout=0.3)) == "cut:time"
    assert outcome(fetch_from(wsgi_app(stalling()), response_timeout=0.1)) == "timeout"
    released.set()


def flask_app():
    app = flask.Flask(__name__)
    app.route("/")(broken)
    return app


@pytest.mark.parametrize(
    "make",
    [
        lambda: lambda environ, start_response: broken(),
        lambda: wsgi_app(map(broken, [1])),
        lambda: Starlette(routes=[Route("/", broken)]),
        flask_app,
    ],
    ids=["wsgi", "wsgi body", "starlette", "flask"],
)
def test_an_apps_exception_is_shown_with_its_place(make):
    error = fetch_from(make())
    assert error.reason == "app-error"
    assert error.detail.startswith(f"ValueError: no tea ({__file__}, line ")


@pytest.mark.parametrize(
    "app",
    [
        lambda environ, start: [],
        lambda environ, start: sys.exit(1),
        wsgi_app(["text"]),
        lambda scope, receive, send: asyncio.sleep(0),
    ],
)
def test_an_app_that_breaks_its_protocol(app):
    assert outcome(fetch_from(app)) == "app-error"


@pytest.mark.parametrize("prefix", [SITE, SITE + "shop/"])
def test_an_asgi_app_runs_inside_its_lifespan(run, prefix):
    events = []

    @asynccontextmanager
    async def lifespan(app):
        events.append("up")
        yield {"drink": "tea"}
        events.append("down")

    def page(request):
        return PlainTextResponse(
            f"{request.url} {request.state.drink} {request.headers['x-token']}"
        )

    app = Starlette(routes=[Route("/a", page)], lifespan=lifespan)
    router = local_router([Mount(prefix, app)], **SECRET)
    found, missing = fetch_all(router, prefix + "a?b", prefix + "c", run=run)
    assert (found.body.decode(), missing.status) == (f"{prefix}a?b tea sesame", 404)
    assert events == ["up", "down"]


def test_a_failed_lifespan_is_shown():
    error = fetch_from(Starlette(lifespan=broken))
    assert (error.reason, error.detail) == (
        "app-error",
        "lifespan startup failed: ValueError: no tea",
    )


def test_an_asgi_app_is_bounded_in_size_and_time():
    async def endless():
        while True:
            yield b"tea"

    async def stalling(request):
        await asyncio.Event().wait()

    app = Starlette(
        routes=[Route("/", lambda request: StreamingResponse(endless())), Route("/slow", stalling)]
    )
    assert outcome(fetch_from(app, limit=1000)) == "cut:length"
    assert outcome(fetch_from(app, "slow", read_timeout=0.1)) == "timeout"


DJANGO = """
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.http import HttpResponse
from django.urls import path

print("loading")
database = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
hosts = ["example.org"]
settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=hosts, DATABASES={"default": database})

def query(request, table):
    request.get_host()
    return HttpResponse(connection.cursor().execute(f"select count(*) from {table}").fetchone())

urlpatterns = [path("<table>", query)]
application = get_wsgi_application()
"""
CHECK = """
from tests.support.fetching import *
for name in ("shop:application", "shop.py:get_asgi_application()"):
    print(fetch_from(name, "sqlite_master").body, fetch_from(name, "tea").detail)
    print(fetch_from(name, "tea", "https://other.test/").status)
"""


def test_django_by_name_from_the_current_directory(tmp_path, monkeypatch):
    (tmp_path / "shop.py").write_text(DJANGO, encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    output = subprocess.check_output([sys.executable, "-P", "-c", CHECK], cwd=tmp_path, text=True)
    place = f"({tmp_path / 'shop.py'}, line 16, in query)"
    assert output.splitlines() == [f"b'0' OperationalError: no such table: tea {place}", "400"] * 2


@pytest.mark.parametrize("first", ["200 OK", "304 Not Modified"])
@pytest.mark.parametrize("sent", [b"", b"half"])
def test_exc_info_replaces_a_status_that_was_not_yet_sent(first, sent):
    def app(environ, start_response):
        start_response(first, [("X-Old", "1")])
        yield sent
        try:
            broken()
        except ValueError:
            start_response("503 Later", [("Retry-After", "9")], sys.exc_info())
        yield b"sorry"

    got = fetch_from(app)
    if not sent:
        assert (got.status, got.headers, got.body) == (503, [("Retry-After", "9")], b"sorry")
    elif first == "200 OK":
        assert got.reason == "app-error" and "no tea" in got.detail
    else:
        assert got.status == 304


def test_an_apps_file_may_be_in_any_folder_and_share_its_name(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    folders = ["ann@home", "C:", "my site (2)"] if sys.platform != "win32" else ["ann@home", "b"]
    for name in folders:
        (tmp_path / name).mkdir()
        (tmp_path / name / "twin.py").write_text(
            f"def app(environ, start):\n start('200 OK', [])\n return [{name.encode()}]",
            encoding="utf-8",
        )
        assert fetch_from(f"{tmp_path / name / 'twin.py'}:app").body == name.encode()


def test_an_apps_error_is_told_without_a_password():
    def app(environ, start_response):
        raise OSError("cannot reach postgres://ann:sesame@db.test/shop")

    detail = fetch_from(app).detail
    assert "db.test" in detail and "sesame" not in detail
