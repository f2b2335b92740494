"""The encoding of redacted pages: size, resolution and the invisible text layer."""

import shutil
import subprocess

import numpy as np
import pypdfium2 as pdfium
import pytest
from PIL import Image

from holotext_mm.io.images import Page, decode_pages
from holotext_mm.redaction.encoding import SourceEncoding, read_source_encoding, write_pages
from holotext_mm.redaction.redactor import RedactedPage
from tests.support.redaction import lay_out_text
from tests.support.signs import draw_sign


def build_redacted_page(pixels, dpi=72, **fields):
    page = Page(None, pixels, 1, dpi=(dpi, dpi))
    return RedactedPage(page, pixels, np.zeros(pixels.shape[:2], bool), **fields)


def copy_file(path):
    """Encode the unchanged pages of `path` as `redact` does, and return the copy's path."""
    copy_path = path.with_stem("copy")
    pages = [RedactedPage(page, page.pixels, None) for page in decode_pages(path)]
    write_pages(pages, copy_path, read_source_encoding(str(path), None))
    return copy_path


def draw_scan(noise=0):
    rows = [(20, 30 * row, f"Line {row * 7919} of a page with scanned text") for row in range(25)]
    pixels = draw_sign(rows, (600, 780), em=24)[0]
    return Image.fromarray(np.random.default_rng(0).normal(pixels, noise).clip(0, 255).astype("u1"))


def test_pdf_pages_are_lossless_except_photos(tmp_path, sign):
    color_image, gray_image = sign[0], sign[0][..., [0, 0, 0]]
    photo = np.random.default_rng(0).normal(color_image, 3).clip(0, 255).astype(np.uint8)
    pages = [build_redacted_page(pixels, 150) for pixels in (color_image, gray_image, photo)]
    write_pages(pages, tmp_path / "a.pdf", SourceEncoding("PDF"))
    first, second, third = (page.pixels for page in decode_pages(tmp_path / "a.pdf"))
    assert (first == color_image).all() and (second == gray_image).all()
    assert 0 < np.abs(third - photo.astype(int)).mean() < 5


def test_lossless_scan_stays_lossless(tmp_path):
    pixels = np.array(draw_scan(2))
    write_pages([build_redacted_page(pixels)], tmp_path / "a.pdf", SourceEncoding("PDF", 1e7))
    assert b"/Predictor 15" in (tmp_path / "a.pdf").read_bytes()
    assert (next(decode_pages(copy_file(tmp_path / "a.pdf"))).pixels == pixels).all()


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("a.pdf", "1", {}),
        ("a.pdf", "L", dict(quality=60)),
        ("a.pdf", "RGB", dict(quality=75)),
        ("a.tif", "1", dict(compression="group4")),
        ("a.tif", "L", dict(compression="jpeg", quality=70)),
        ("a.png", "1", {}),
        ("a.jpg", "L", dict(quality=60)),
    ],
)
def test_scan_keeps_resolution_and_about_its_size(tmp_path, name, mode, options):
    path = tmp_path / name
    draw_scan(4).convert(mode, dither=Image.Dither.NONE).save(path, dpi=(300, 300), **options)
    copy_path = copy_file(path)
    original, copy = next(decode_pages(path)), next(decode_pages(copy_path))
    assert copy.dpi == original.dpi == (300, 300)
    assert np.abs(copy.pixels - original.pixels.astype(int)).mean() <= (0 if mode == "1" else 2)
    assert copy_path.stat().st_size < 1.2 * path.stat().st_size


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "bmp", "webp", "avif", "heic"])
def test_image_keeps_resolution_tags(tmp_path, sign, suffix):
    file_format = "HEIF" if suffix == "heic" else Image.registered_extensions()[f".{suffix}"]
    page = build_redacted_page(sign[0][:64, :64])
    page = page._replace(page=page.page._replace(dpi=(204, 98)))
    write_pages([page], tmp_path / f"a.{suffix}", SourceEncoding(file_format))
    assert next(decode_pages(tmp_path / f"a.{suffix}")).dpi == (204, 98)


def test_oversized_pdf_page_uses_user_unit(tmp_path):
    pixels = np.zeros((150, 15000, 3), np.uint8)
    write_pages([build_redacted_page(pixels, 50)], tmp_path / "a.pdf", SourceEncoding("PDF"))
    assert max(pdfium.PdfDocument(tmp_path / "a.pdf")[0].get_size()) <= 14400
    page = next(decode_pages(tmp_path / "a.pdf"))
    assert page.dpi == (50, 50) and page.pixels.shape == pixels.shape


def write_text_layer(path, lines):
    reading = lay_out_text([(20, 20 + 40 * row, text) for row, text in enumerate(lines)])
    remaining = [word for word in reading.words if word.text != "XYZ"]
    page = build_redacted_page(reading.image, reading=reading, remaining_words=remaining)
    write_pages([page], path, SourceEncoding("PDF"))
    return [word.text for word in remaining]


# The Hebrew word is in visual order, as a recognizer returns it.
LINES = ["Total XYZ due", "Привет κόσμε Việt", "中文 한국어 𠮷田", "שלום"[::-1], "(a) \\b> c"]


def test_pdfium_finds_remaining_words_at_their_position(tmp_path):
    expected_words = write_text_layer(tmp_path / "a.pdf", LINES)
    page = pdfium.PdfDocument(tmp_path / "a.pdf")[0]
    text_page = page.get_textpage()
    assert text_page.get_text_range().split() == expected_words
    text_page.count_rects(*text_page.search("due").get_next())
    left, bottom, right, top = text_page.get_rect(0)
    box = left, page.get_height() - top, right, page.get_height() - bottom
    assert box == pytest.approx((120, 20, 150, 40), abs=3)
    assert page.render().to_numpy().min() == 255


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="requires poppler-utils")
def test_pdftotext_finds_remaining_words(tmp_path):
    expected_words = write_text_layer(tmp_path / "a.pdf", LINES)
    process = subprocess.run(["pdftotext", tmp_path / "a.pdf", "-"], capture_output=True)
    words = [word.strip("\u202a\u202b\u202c") for word in process.stdout.decode().split()]
    assert sorted(words) == sorted(expected_words) and not process.stderr
