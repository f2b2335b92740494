"""Resolution, page size, annotations and fonts of rendered PDF pages."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
import pytest
from PIL import Image

from holotext_mm import InputError
from holotext_mm.data.pages.pdf import render_labeled_pages
from holotext_mm.io.images import decode_pages
from holotext_mm.io.pdf import document, resolution
from tests.support.pdf_pages import build_image, build_pdf, build_stream, encode_glyphs, show_text
from tests.support.pdfs import write_pdf

NOISE = np.random.default_rng(0).integers(0, 256, (300, 600))
ROOT = Path(__file__).parents[2]


def decode_page(data, **options):
    [page] = decode_pages(data, **options)
    return page


def draw_image(width=72, height=36, y=0):
    return f"q {width} 0 0 {height} 0 {y} cm /X5 Do Q "


def build_scan(content=None, size=(72, 36), pixels=NOISE, **options):
    return build_pdf(content or draw_image(), size, objects=[build_image(pixels)], **options)


def find_ink_bounds(pixels):
    rows, columns = np.nonzero(pixels.min(2) < 128)
    return columns.min(), rows.min(), columns.max(), rows.max()


def test_scan_is_rendered_with_the_pixels_of_its_image():
    page = decode_page(build_scan())
    assert (page.dpi, page.is_scan) == ((600, 600), True)
    assert np.array_equal(page.pixels[..., 0], NOISE)


@pytest.mark.parametrize(
    ("data", "expected_dpi"),
    [
        (build_scan(page="/Rotate 90"), 600),
        (build_scan(page="/UserUnit 2"), 300),
        (build_scan(draw_image(72, 18) + draw_image(72, 18, 18), pixels=NOISE[:150]), 600),
        (build_scan(draw_image(600, 300), (600, 300)), 72),
        (build_scan(draw_image(600, 300) + show_text("Stamp"), (600, 300)), 150),
        (build_scan(draw_image() + show_text("OCR", 5, 5, "3 Tr")), 600),
        (build_scan(draw_image() + show_text("Figure"), (144, 72)), 300),
        (build_scan(draw_image() + show_text("Logo"), (400, 400)), 150),
        (build_scan(draw_image() + "0 0 m 300 300 l S", (400, 400)), 150),
        (build_scan(draw_image(18, 9), (72, 72)), 600),
        (build_scan(draw_image(432, 216) * 2, (432, 216)), 300),
    ],
)
def test_default_dpi_follows_the_images(data, expected_dpi):
    assert decode_page(data).dpi == (expected_dpi, expected_dpi)


def test_scan_in_a_scaled_form_xobject_has_its_own_resolution():
    form = build_stream(draw_image(144, 72), "/Subtype/Form/BBox[0 0 144 72]")
    data = build_pdf(".5 0 0 .5 0 0 cm /X6 Do", (72, 36), objects=[build_image(NOISE), form])
    assert decode_page(data).pixels.shape == (300, 600, 3)


def test_explicit_dpi_overrides_the_scan_resolution():
    assert decode_page(build_scan(), dpi=100).pixels.shape == (50, 100, 3)


def test_scan_resolution_stays_within_the_pixel_limit(monkeypatch):
    monkeypatch.setattr(resolution, "MAX_PIXELS", 45_000)
    assert decode_page(build_scan()).pixels.shape == (150, 300, 3)


@pytest.mark.parametrize("entry", ["/UserUnit 10", "/UserUnit 5 0 R"])
def test_user_unit_scales_the_page_for_reading_and_for_conversion(entry, tmp_path):
    expected = decode_page(build_pdf(show_text("Total due")))
    data = build_pdf(".1 0 0 .1 0 0 cm " + show_text("Total due"), (30, 10), entry, objects=["10"])
    page = decode_page(data)
    assert (page.dpi, page.pixels.shape) == (expected.dpi, expected.pixels.shape)
    assert np.allclose(find_ink_bounds(page.pixels), find_ink_bounds(expected.pixels), atol=1)
    (tmp_path / "a.pdf").write_bytes(data)
    [labeled_page] = render_labeled_pages(tmp_path / "a.pdf", 150)
    assert np.array_equal(labeled_page.image, page.pixels)


def test_user_unit_is_read_per_page_and_ignored_if_invalid():
    merged, buffer = pdfium.PdfDocument.new(), io.BytesIO()
    for entry in "", "/UserUnit 2", "/UserUnit -1", "/UserUnit(x)":
        merged.import_pages(pdfium.PdfDocument(build_pdf(size=(72, 72), page=entry)))
    merged.save(buffer)
    assert [len(page.pixels) for page in decode_pages(buffer.getvalue())] == [150, 300, 150, 150]


@pytest.mark.parametrize("catalog", ["", "/AcroForm<</Fields[]>>"])
@pytest.mark.parametrize(
    "entries",
    [
        "/Subtype/Widget/FT/Tx/T(name)/V(Field value)",
        "/Subtype/FreeText/Contents(Typed note)",
        "/Subtype/FreeText/RC(<p>Rich text</p>)",
    ],
)
def test_annotation_without_appearance_is_drawn_in_its_rectangle(entries, catalog):
    annotation = f"<</Type/Annot{entries}/DA(/Helv 12 Tf 0 g)/Rect[100 60 200 80]>>"
    data = build_pdf(page="/Annots[5 0 R]", catalog=catalog, objects=[annotation])
    left, top, right, bottom = find_ink_bounds(decode_page(data, dpi=72).pixels)
    assert 100 <= left < 106 and 140 < right < 170 and 20 <= top < bottom - 6 < 35


def test_free_text_wraps_and_a_hidden_one_is_not_drawn():
    annotation = f"<</Subtype/FreeText/Contents({'note ' * 9})/Rect[100 30 200 90]/F 4>>"
    data = build_pdf(page=f"/Annots[{annotation}]")
    _, top, right, bottom = find_ink_bounds(decode_page(data, dpi=72).pixels)
    assert right <= 200 and bottom - top > 25
    assert decode_page(data.replace(b"/F 4", b"/F 2")).pixels.min() == 255


@pytest.mark.parametrize("entry", ["/NeedsRendering true", ""])
def test_xfa_only_file_is_rejected(entry):
    data = build_pdf(show_text("Please wait..."), catalog=f"/AcroForm<</XFA[]>>{entry}")
    with pytest.raises(InputError, match="XFA form without PDF pages"):
        decode_page(data)


def test_static_xfa_form_is_rendered():
    assert (
        decode_page(build_pdf(show_text("Name"), catalog="/AcroForm<</XFA[]>>")).pixels.min() < 50
    )


def build_cid_font(name, encoding, ordering):
    return (
        f"<</Type/Font/Subtype/Type0/BaseFont/{name}/Encoding/{encoding}/DescendantFonts[<</Type"
        f"/Font/Subtype/CIDFontType0/BaseFont/{name}/FontDescriptor<</Flags 6>>"
        f"/CIDSystemInfo<</Registry(Adobe)/Ordering({ordering})/Supplement 0>>>>]>>"
    )


def test_glyph_indices_of_a_missing_font_are_rejected():
    content = f"BT /F 12 Tf 20 50 Td {encode_glyphs('Quarterly statement')} Tj ET"
    data = build_pdf(content, font=build_cid_font("Corporate", "Identity-H", "Identity"))
    with pytest.raises(InputError, match="page 1: the font Corporate is not embedded"):
        decode_page(data)


def test_missing_cjk_font_is_rejected_and_an_unfinished_iterator_exits_cleanly(tmp_path):
    font = build_cid_font("STSong-Light", "UniGB-UCS2-H", "GB1")
    for name, mode in ("painted", 0), ("invisible", 3):
        content = f"BT /F 12 Tf {mode} Tr 20 50 Td <4ed35e93> Tj ET"
        (tmp_path / f"{name}.pdf").write_bytes(build_pdf(content, font=font))
    script = f"""
from pypdfium2 import raw
from holotext_mm.io.images import decode_pages
no_system_fonts = raw.FPDF_SYSFONTINFO(version=1)
raw.FPDF_SetSystemFontInfo(no_system_fonts)
pages = decode_pages({str(tmp_path / "invisible.pdf")!r})
next(pages)
next(decode_pages({str(tmp_path / "painted.pdf")!r}))
"""
    process = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT, check=False
    )
    assert process.returncode == 1
    assert "STSong-Light is not embedded, and no installed font" in process.stderr.splitlines()[-1]


@pytest.mark.parametrize(("max_cached_bytes", "expected_count"), [(2**27, 1), (-1, 4)])
def test_document_is_reopened_only_to_free_memory(
    tmp_path, monkeypatch, max_cached_bytes, expected_count
):
    calls, open_pdf = [], document.open_pdf
    monkeypatch.setattr(document, "open_pdf", lambda *args: calls.append(1) or open_pdf(*args))
    monkeypatch.setattr(document, "MAX_CACHED_IMAGE_BYTES", max_cached_bytes)
    write_pdf(tmp_path / "a.pdf", "a", "b", "c")
    assert [page.pixels.min() < 50 for page in decode_pages(tmp_path / "a.pdf")] == [True] * 3
    assert len(calls) == expected_count


@pytest.mark.parametrize("dpi", [72, 150, 200, 300])
@pytest.mark.parametrize("shape", [(240, 480), (351, 248), (97, 1001)])
def test_bilevel_scan_is_not_resampled(shape, dpi):
    expected, buffer = np.random.default_rng(0).random(shape) < 0.5, io.BytesIO()
    Image.fromarray(expected).save(buffer, "PDF", resolution=dpi)
    assert np.array_equal(decode_page(buffer.getvalue()).pixels[..., 0], expected * 255)
