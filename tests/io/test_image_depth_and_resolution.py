"""Images with more than 8 bits per sample, and resolution tags."""

import io

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from holotext_mm.io.images import decode_pages, read_image

PIXELS = np.random.default_rng(0).integers(0, 256, (40, 60, 3)).astype(np.uint16)
PIXELS[0], PIXELS[1] = 0, 255


def encode_tiff(samples, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, samples, **options)
    return buffer.getvalue()


def encode_image(file_format, **options):
    buffer = io.BytesIO()
    Image.new("RGB", (8, 8)).save(buffer, file_format, **options)
    return buffer.getvalue()


def build_exif(tags):
    exif = Image.Exif()
    exif.update(tags)
    return exif


@pytest.mark.parametrize("factor", [1, 257])
@pytest.mark.parametrize("options", [{}, dict(compression="zlib", byteorder=">")])
def test_planar_and_white_is_zero_tiffs_are_decoded(factor, options):
    planes = PIXELS.transpose(2, 0, 1) * factor
    planar = encode_tiff(planes, planarconfig="separate", photometric="rgb", **options)
    assert np.array_equal(read_image(planar), PIXELS)
    inverted = encode_tiff(255 * factor - planes[0], photometric="miniswhite", **options)
    assert np.array_equal(read_image(inverted)[..., 0], PIXELS[..., 0])


def test_planar_tiff_follows_its_orientation_tag():
    options = dict(planarconfig="separate", photometric="rgb", extratags=[(274, "H", 1, 6)])
    data = encode_tiff(PIXELS.transpose(2, 0, 1), **options)
    assert np.array_equal(read_image(data), np.rot90(PIXELS, -1))


def test_deep_ppm_and_jpeg2000_are_stretched():
    ppm = b"P6 60 40 65535\n" + (PIXELS * 4).astype(">u2").tobytes()
    lossless = [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000]
    jpeg2000 = cv2.imencode(".jp2", PIXELS[..., ::-1] * 4, lossless)[1].tobytes()
    assert np.array_equal(read_image(ppm), PIXELS) and np.array_equal(read_image(jpeg2000), PIXELS)


@pytest.mark.parametrize(
    ("file_format", "options", "expected_dpi"),
    [
        *[(name, dict(dpi=(300, 300)), (300, 300)) for name in ("PNG", "JPEG", "TIFF", "BMP")],
        *[(name, {}, None) for name in ("PNG", "JPEG", "TIFF", "WEBP")],
        ("TIFF", dict(dpi=(204, 98)), (204, 98)),
        ("TIFF", dict(dpi=(204, 98), tiffinfo={274: 6}), (98, 204)),
        ("TIFF", dict(resolution=100, resolution_unit=3), (254, 254)),
        ("JPEG", dict(dpi=(200, 100), exif=build_exif({274: 6})), (100, 200)),
        ("JPEG", dict(exif=build_exif({274: 1})), None),
        ("JPEG", dict(exif=build_exif({282: 240, 283: 240, 296: 2})), (240, 240)),
        ("PNG", dict(dpi=(0, 0)), None),
    ],
)
def test_page_has_the_resolution_of_its_tags(file_format, options, expected_dpi):
    [page] = decode_pages(encode_image(file_format, **options))
    assert page.dpi == expected_dpi
