"""What lies behind a folder's symbolic links is listed, or else named as not seen."""

import os

from ccbot_py.transport.local import files
from tests.support.sites import check, document, folder


def chain(tmp_path):
    """robots.txt closes every way to the page but that through all three links."""
    closed = "".join(f"Disallow: {path}\n" for path in ("/a/", "/b/", "/c/"))
    texts = {"index.html": document(), "a/.keep": "", "b/.keep": "", "c/p.html": "for members"}
    site = folder(tmp_path / "dist", texts | {"robots.txt": f"User-agent: *\n{closed}"})
    for link, target in {"one": "a", "a/two": "../b", "b/three": "../c"}.items():
        (site / link).symlink_to(target)
    return site


def test_a_page_behind_three_links_is_found(tmp_path):
    result = check(chain(tmp_path), tmp_path / "data", forbid_text="for members")
    [leak] = [each.url for each in result.findings if each.code == "forbidden-archived"]
    assert leak.endswith("/one/two/three/p.html")


def test_a_link_past_the_limit_leaves_a_promise_unknown(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FAR_NAMES", 0, raising=False)
    result = check(chain(tmp_path), tmp_path / "data", forbid_text="for members")
    assert result.verdict == "incomplete" and "one/two/three" in result.summary()


def test_a_folder_that_cannot_be_read_leaves_a_promise_unknown(tmp_path, monkeypatch):
    site = folder(tmp_path / "dist", {"index.html": document(), "members/p.html": "for members"})
    scandir = os.scandir

    def refusing(path):  # a file's mode does not stop root
        if str(path).endswith("members"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert check(site, tmp_path / "data", forbid="/members/*").verdict == "incomplete"
