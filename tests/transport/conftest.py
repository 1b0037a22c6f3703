import asyncio

import pytest

from tests.support.bad_servers import authority
from tests.support.folders import write


@pytest.fixture(params=["asyncio", "uvloop"])
def run(request):
    return asyncio.run if request.param == "asyncio" else pytest.importorskip("uvloop").run


@pytest.fixture
def trusted_authority(tmp_path, monkeypatch):
    authority().cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))


@pytest.fixture
def site(tmp_path):
    names = ["index.html", "about.html", "docs/index.html", "old/index.htm", "both.html"]
    names += ["both/index.html", "thé vert.html", "404.html", "bare/a.PDF", ".env", "_next/a.js"]
    write(tmp_path / "site", {name: name for name in names})
    return tmp_path / "site"
