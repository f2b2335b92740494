"""Download and extraction of archives."""

import hashlib
import tarfile
from pathlib import Path

import pytest

from holotext_mm.data.archives import DownloadError, download_archive, extract_files
from holotext_mm.errors import InputError
from tests.support.archives import (
    JPEG_BYTES,
    build_zip_bytes,
    mock_download_server,  # noqa: F401
)


def test_download_archive_verifies_md5(mock_responses):
    mock_responses[".zip"] = build_zip_bytes({"1.jpg": JPEG_BYTES})
    with pytest.raises(DownloadError):
        download_archive("https://a.invalid/a.zip", Path("new/a.zip"), "0" * 32)
    assert not list(Path("new").iterdir())
    download_archive(
        "https://a.invalid/a.zip",
        Path("new/a.zip"),
        hashlib.md5(mock_responses[".zip"]).hexdigest(),
    )
    assert Path("new/a.zip").read_bytes() == mock_responses[".zip"]


def test_extract_files_skips_symbolic_links_in_tar():
    with tarfile.open("a.tar", "w") as tar:
        link = tarfile.TarInfo("up")
        link.type, link.linkname = tarfile.SYMTYPE, ".."
        tar.addfile(link)
        tar.addfile(tarfile.TarInfo("up/a.txt"))
    extract_files(Path("a.tar"), Path("out"), lambda path: True)
    assert Path("out/up/a.txt").exists() and not Path("a.txt").exists()


def test_extract_files_rejects_corrupt_archive():
    Path("a.zip").write_bytes(b"PK half a download")
    with pytest.raises(InputError, match=r"cannot extract a\.zip"):
        extract_files(Path("a.zip"), Path("out"), lambda path: True)
