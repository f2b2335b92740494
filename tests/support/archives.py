"""Small dataset archives, and a mock server for their downloads."""

import io
import ssl
import urllib.request
import zipfile
from urllib.error import URLError

import numpy as np
import pytest
from PIL import ExifTags, Image

ICDAR2015_LABEL_LINE = "\ufeff10,20,50,20,50,30,10,30,Hi\r\n"


def _encode_rotated_jpeg():
    """Return a JPEG of 64 by 48 pixels, with an EXIF rotation that `prepare` must ignore."""
    file, exif = io.BytesIO(), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (64, 48)).save(file, "JPEG", exif=exif)
    return file.getvalue()


JPEG_BYTES = _encode_rotated_jpeg()


def build_keyed_quad(points):
    """Return four points as a dict with the keys x0, y0, ..., x3, y3."""
    keys = [f"{axis}{index}" for index in range(4) for axis in "xy"]
    return dict(zip(keys, np.ravel(points).tolist()))


def write_zip(path, files):
    """Write a zip file from a dict of member names and contents, and return `path`."""
    with zipfile.ZipFile(path, "w") as archive:
        for member_name, contents in files.items():
            archive.writestr(member_name, contents)
    return path


def build_zip_bytes(files):
    """Return the bytes of a zip file with the given member names and contents."""
    return write_zip(io.BytesIO(), files).getvalue()


@pytest.fixture(name="mock_responses", autouse=True)
def mock_download_server(tmp_path, monkeypatch):
    """Replace `urlopen` with a dict from URL suffix to response body, and work in `tmp_path`."""
    responses = {}

    def open_mock_url(url, context, **options):
        assert context.verify_mode == ssl.CERT_REQUIRED and context.check_hostname
        for url_suffix, body in responses.items():
            if url.endswith(url_suffix):
                return io.BytesIO(body)
        raise URLError("no route")

    monkeypatch.setattr(urllib.request, "urlopen", open_mock_url)
    monkeypatch.setenv("HOLOTEXT_DATA", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    return responses
