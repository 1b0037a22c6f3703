import os

import pytest

from ccbot_py.files import atomic_write


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    (path := tmp_path / "list").write_bytes(b"old")
    with pytest.raises(ZeroDivisionError), atomic_write(path) as file:
        file.write(b"half")
        raise ZeroDivisionError
    assert [(each.name, each.read_bytes()) for each in tmp_path.iterdir()] == [("list", b"old")]


def test_on_windows_a_write_waits_for_a_reader_to_let_go(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(13, "Access is denied")] * 2, os.replace

    def replace_as_windows_does(draft, path):
        if refusals:
            raise refusals.pop()
        replace(draft, path)

    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "win32")
        patch.setattr("os.replace", replace_as_windows_does)
        with atomic_write(tmp_path / "list") as file:
            file.write(b"new")
    assert (tmp_path / "list").read_bytes() == b"new"
