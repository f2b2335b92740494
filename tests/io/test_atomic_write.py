"""Atomic file writes."""

import errno
import os
import stat

import pytest

from holotext_mm import InputError
from holotext_mm.io.atomic_write import (
    check_writable,
    create_output_directory,
    write_atomically,
    write_text,
)

requires_posix = pytest.mark.skipif(os.name != "posix", reason="needs symlinks, FIFOs and modes")


@pytest.mark.parametrize(
    ("raised_error", "expected_type"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), InputError)],
)
def test_failed_write_leaves_directory_unchanged(tmp_path, raised_error, expected_type):
    write_text(tmp_path / "old.txt", "old")
    for name in "old.txt", "new.txt":
        with pytest.raises(expected_type), write_atomically(tmp_path / name) as temporary_path:
            temporary_path.write_text("partial")
            raise raised_error
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.txt", "old")]


def test_write_without_replace_preserves_concurrently_created_file(tmp_path):
    path = tmp_path / "a"
    with pytest.raises(InputError, match="exists"), write_atomically(path, replace=False):
        path.write_text("concurrent")
    assert path.read_text() == "concurrent"


def test_early_checks_reject_unwritable_paths_and_leave_no_files(tmp_path):
    (tmp_path / "file").touch()
    for check_path, path in (
        (check_writable, tmp_path),
        (check_writable, tmp_path / "file/a.json"),
        (create_output_directory, tmp_path / "file"),
        (create_output_directory, tmp_path / "file/sub"),
    ):
        with pytest.raises(InputError, match="cannot write"):
            check_path(path)
    check_writable(tmp_path / "new/a.json")
    assert list((tmp_path / "new").iterdir()) == []


@requires_posix
def test_write_text_preserves_symlink_and_file_mode(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    write_text(link, "é")
    assert link.is_symlink() and target.read_bytes() == "é".encode()
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


@requires_posix
def test_write_text_writes_directly_to_fifo(tmp_path):
    fifo = tmp_path / "fifo"
    os.mkfifo(fifo)
    with open(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_text(fifo, "content")
        assert reader.read() == "content" and fifo.is_fifo()
