"""Image decoding: formats, color modes, TIFF pages, EXIF orientation and invalid input."""

import io
import struct
import subprocess
import sys
import tracemalloc
import zlib

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps, TiffImagePlugin

from holotext_mm import InputError
from holotext_mm.io.images import decode_pages, read_header, read_image, read_untransposed_image
from tests.support.image_files import build_exif, encode_to_bytes

GRAY_PIXELS = np.full((40, 60), 255, np.uint8)
GRAY_PIXELS[5:15, 10:40] = 0
GRAY_IMAGE = Image.fromarray(GRAY_PIXELS)


def encode_with_exif_rotation(file_format):
    quality = 98 if file_format == "JPEG" else None
    rotated = GRAY_IMAGE.rotate(90, expand=True)
    return encode_to_bytes(rotated, file_format, exif=build_exif(6), quality=quality)


def encode_16bit_with_zero_high_byte(suffix, channel_count):
    pixels = np.dstack([GRAY_PIXELS.astype(np.uint16) // 2 + 30] * channel_count)
    return cv2.imencode(suffix, pixels)[1].tobytes()


def encode_png_with_declared_size(side):
    """Return a small PNG whose IHDR chunk declares `side` x `side` pixels."""
    data = encode_to_bytes(GRAY_IMAGE)
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


SOURCE_FACTORIES = dict(
    gray=lambda: encode_to_bytes(GRAY_IMAGE),
    palette=lambda: encode_to_bytes(GRAY_IMAGE.convert("P"), "GIF"),
    one_bit=lambda: encode_to_bytes(GRAY_IMAGE.convert("1"), "TIFF"),
    cmyk=lambda: encode_to_bytes(GRAY_IMAGE.convert("CMYK"), "JPEG", quality=98),
    gray_16bit=lambda: encode_16bit_with_zero_high_byte(".png", 1),
    color_16bit_png=lambda: encode_16bit_with_zero_high_byte(".png", 3),
    color_16bit_tiff=lambda: encode_16bit_with_zero_high_byte(".tiff", 3),
    black_on_transparent=lambda: encode_to_bytes(
        Image.fromarray(np.dstack([GRAY_PIXELS * 0, 255 - GRAY_PIXELS]))
    ),
    exif_rotated_jpeg=lambda: encode_with_exif_rotation("JPEG"),
    exif_rotated_tiff=lambda: encode_with_exif_rotation("TIFF"),
    pillow=lambda: GRAY_IMAGE,
    floats=lambda: GRAY_PIXELS / 255,
    booleans=lambda: GRAY_PIXELS > 0,
)


@pytest.mark.parametrize("name", SOURCE_FACTORIES)
def test_decode_pages_converts_every_encoding_to_same_rgb(name):
    [page] = decode_pages(SOURCE_FACTORIES[name]())
    assert page.number is None
    assert page.pixels.shape == (40, 60, 3) and page.pixels.dtype == np.uint8
    assert np.abs(page.pixels.astype(int) - GRAY_PIXELS[..., None]).max() < 16


def test_white_text_with_transparency_is_composited_on_black():
    [page] = decode_pages(np.dstack([np.full((40, 60, 3), 255, np.uint8), 255 - GRAY_PIXELS]))
    assert (page.pixels[..., 0] == 255 - GRAY_PIXELS).all()


def test_decode_pages_yields_each_tiff_page():
    second_page = GRAY_IMAGE.resize((30, 20))
    data = encode_to_bytes(GRAY_IMAGE, "TIFF", save_all=True, append_images=[second_page])
    page_shapes = [(page.number, page.pixels.shape[:2]) for page in decode_pages(data)]
    assert page_shapes == [(1, (40, 60)), (2, (20, 30))]


@pytest.mark.parametrize(
    "thumbnail_tags", [{ExifTags.Base.NewSubfileType: 1}, {ExifTags.Base.SubfileType: 2}]
)
@pytest.mark.parametrize("thumbnail_index", [0, 1])
def test_tiff_thumbnail_is_not_counted_as_page(thumbnail_tags, thumbnail_index):
    frames, buffer = [(GRAY_IMAGE, {})], io.BytesIO()
    frames.insert(thumbnail_index, (GRAY_IMAGE.resize((6, 4)), thumbnail_tags))
    with TiffImagePlugin.AppendingTiffWriter(buffer) as writer:
        for image, tags in frames:
            image.save(writer, "TIFF", tiffinfo=tags)
            writer.newFrame()
    assert (read_image(buffer.getvalue())[..., 0] == GRAY_PIXELS).all()
    assert read_header(buffer.getvalue()) == ("TIFF", (60, 40), 1, 1)


@pytest.mark.parametrize("options", [{}, dict(bigtiff=True), dict(byteorder=">")])
def test_tiff_mask_is_not_counted_as_page(options):
    tifffile = pytest.importorskip("tifffile")  # A dependency of scikit-image.
    with tifffile.TiffWriter(buffer := io.BytesIO(), **options) as writer:
        writer.write(GRAY_PIXELS)
        writer.write(GRAY_PIXELS > 0, photometric="mask", subfiletype=4)
    assert (read_image(buffer.getvalue())[..., 0] == GRAY_PIXELS).all()


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P"])
@pytest.mark.parametrize("file_format", ["TIFF", "PNG"])
def test_read_image_gives_same_pixels_for_path_and_open_image(tmp_path, file_format, mode):
    path = tmp_path / "straße 写真"
    GRAY_IMAGE.convert(mode).rotate(90, expand=True).save(path, file_format, exif=build_exif(6))
    with Image.open(path) as open_image:
        for source in path, open_image, open_image:
            assert np.array_equal(read_image(source)[..., 0], GRAY_PIXELS)
    assert read_header(path) == (file_format, (40, 60), 6, 1)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("file_format", ["PNG", "TIFF"])
def test_exif_handling_matches_opencv_and_pillow(file_format, orientation):
    data = encode_to_bytes(GRAY_IMAGE.convert("RGB"), file_format, exif=build_exif(orientation))
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
    untransposed = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    assert np.array_equal(read_untransposed_image(data), untransposed)
    assert np.array_equal(read_image(data), ImageOps.exif_transpose(Image.open(io.BytesIO(data))))


def test_import_does_not_change_pillow_pixel_limit():
    code = (
        "from PIL import Image; limit = Image.MAX_IMAGE_PIXELS; import holotext_mm; "
        "print(Image.MAX_IMAGE_PIXELS == limit)"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"True"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("file_format", ["PNG", "TIFF", "GIF", "JPEG", "WEBP"])
def test_decoding_overrides_and_restores_pillow_pixel_limit(monkeypatch, file_format):
    data = encode_to_bytes(GRAY_IMAGE, file_format)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    for page in decode_pages(data):
        assert page.pixels.shape == (40, 60, 3) and Image.MAX_IMAGE_PIXELS == 100


def test_alpha_compositing_has_bounded_peak_memory_and_preserves_input():
    pixels = np.zeros((2000, 2000, 4), np.uint8)
    pixels[::2, :, 3] = 255
    for source in pixels, encode_to_bytes(Image.fromarray(pixels), compress_level=1):
        tracemalloc.start()
        rgb = read_image(source)
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak_bytes < 1.6 * rgb.nbytes
        assert (rgb[1::2] == 255).all() and not rgb[::2].any()
    assert not pixels[..., :3].any()


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"%PDF-1.7\n", "^image: it is damaged"),
        (b"\0\0\0\x18ftypheic\0\0\0\0", "^image: .*[Ii]nvalid"),
        (b"", "empty"),
        (b"plain text", "not a readable image"),
        (encode_to_bytes(GRAY_IMAGE)[:60], "truncated"),
        (encode_png_with_declared_size(15000), "200 megapixels"),
        (encode_png_with_declared_size(90000), "200 megapixels"),
        ("missing.png", "missing.png: No such file"),
        (np.zeros((3, 40, 60)), "shape"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_decode_pages_reports_cause_of_invalid_input(source, message):
    with pytest.raises(InputError, match=message):
        list(decode_pages(source))
