"""HEIC photos as input."""

import io
import sys
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from holotext_mm import InputError
from holotext_mm.io.images import read_image
from tests.support.detect_command import run_detect
from tests.support.image_files import build_exif


def encode_heic(*images, **options):
    container, buffer = pillow_heif.HeifFile(), io.BytesIO()
    for image in images:
        container.add_from_pillow(image)
    container.save(buffer, quality=90, **options)
    return buffer.getvalue()


def test_heic_orientation_is_applied(tmp_path, monkeypatch, capsys, sign):
    monkeypatch.chdir(tmp_path)
    rotated = Image.fromarray(np.rot90(sign[0]))
    Path("IMG_1.HEIC").write_bytes(encode_heic(rotated, exif=build_exif(6).tobytes()))
    assert np.abs(read_image("IMG_1.HEIC").astype(int) - sign[0]).mean() < 3
    [record] = run_detect(capsys, ".", "--pages=1").records
    assert (record["image"], record["width"], len(record["instances"])) == ("IMG_1.HEIC", 480, 4)


def test_read_image_returns_primary_heic_image_and_rejects_truncated_file():
    data = encode_heic(Image.new("RGB", (64, 64)), Image.new("RGB", (96, 64)), primary_index=1)
    assert read_image(data).shape == (64, 96, 3)
    with pytest.raises(InputError, match=r"^image: "):
        read_image(data[:-20])


def test_missing_pillow_heif_error_includes_install_command(monkeypatch):
    data = encode_heic(Image.new("RGB", (64, 64)))
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(InputError, match="pip install pillow-heif"):
        read_image(data)
