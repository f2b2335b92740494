"""Recursive directory traversal."""

import pytest

from holotext_mm.io.directories import list_files


@pytest.mark.parametrize(("defer_links", "expected"), [(False, "alias"), (True, "target")])
def test_list_files_lists_symlinked_directory_once(tmp_path, defer_links, expected):
    (tmp_path / "target").mkdir()
    (tmp_path / "target/a.txt").touch()
    (tmp_path / "alias").symlink_to("target")
    files = list_files(tmp_path, pytest.fail, defer_links=defer_links)
    assert files == [tmp_path / expected / "a.txt"]


def test_list_files_applies_is_hidden_to_files_and_directories(tmp_path):
    (tmp_path / "_cache").mkdir()
    for name in "_cache/a", "_b", ".c":
        (tmp_path / name).touch()
    assert list_files(tmp_path, pytest.fail, lambda name: name[0] == "_") == [tmp_path / ".c"]


def test_list_files_includes_broken_and_cyclic_symlinks(tmp_path):
    (tmp_path / "broken").symlink_to("missing")
    (tmp_path / "cyclic").symlink_to("cyclic")
    assert list_files(tmp_path, pytest.fail) == [tmp_path / "broken", tmp_path / "cyclic"]


def test_list_files_passes_listing_errors_to_on_error(tmp_path):
    errors = []
    assert list_files(tmp_path / "missing", errors.append) == []
    assert [error.filename for error in errors] == [str(tmp_path / "missing")]
