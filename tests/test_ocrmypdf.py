"""The OCRmyPDF engine, and `write_searchable_pdf`."""

from pathlib import Path

import numpy as np
import pytest

from holotext_mm import InputError, Reader
from holotext_mm.io.images import read_image
from tests.support.pdf_text import extract_page_words, extract_word_boxes
from tests.support.pdfs import write_pdf
from tests.support.readings import make_reading
from tests.support.scans import SCAN_DPI, SCAN_WORDS, draw_scan, write_scanned_pdf

pytest.importorskip("ocrmypdf")

import ocrmypdf
import pikepdf

from holotext_mm.ocrmypdf import HolotextEngine, write_searchable_pdf

PLUGIN_OPTIONS = dict(plugins=["holotext_mm.ocrmypdf"], jobs=1, progress_bar=False)


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def reader():
    return Reader(threads=1)


@pytest.fixture
def options():
    return ocrmypdf.OcrOptions(input_file="in.pdf", output_file="out.pdf", jobs=1)


def add_text(path, text, render_mode=0, **catalog_entries):
    """Draw `text` at the bottom of the first page. A `render_mode` of 3 is invisible."""
    with pikepdf.open(path, allow_overwriting_input=True) as pdf:
        font = pikepdf.Object.parse(b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>")
        pdf.pages[0].add_resource(font, pikepdf.Name.Font, pikepdf.Name.F)
        pdf.pages[0].contents_add(
            f"BT {render_mode} Tr /F 8 Tf {9 + 40 * render_mode} 5 Td ({text}) Tj ET".encode()
        )
        for name, source in catalog_entries.items():
            pdf.Root[f"/{name}"] = pikepdf.Object.parse(source)
        pdf.save()


@pytest.mark.parametrize(
    ("degrees", "rotation", "skew"), [(-3, 0, -3), (182, 180, 2), (270, 270, 0)]
)
def test_engine_measures_orientation_and_skew(options, degrees, rotation, skew):
    draw_scan(degrees)[0].save("page.png")
    orientation = HolotextEngine.get_orientation(Path("page.png"), options)
    assert orientation.angle == rotation and orientation.confidence > options.rotate_pages_threshold
    assert HolotextEngine.get_deskew(Path("page.png"), options) == pytest.approx(skew, abs=0.2)


def test_selections_lie_on_words_of_page_with_rotate_entry(reader):
    write_scanned_pdf("in.pdf", 270)
    with pikepdf.open("in.pdf", allow_overwriting_input=True) as pdf:
        pdf.pages[0].Rotate = 90
        pdf.save()
    assert write_searchable_pdf("in.pdf", "out.pdf", reader) == []
    assert np.array_equal(read_image("out.pdf"), read_image("in.pdf"))
    [words], polygons = extract_word_boxes("out.pdf"), draw_scan()[1]
    assert [text for text, _ in words] == SCAN_WORDS
    for text, box in words:
        assert box * SCAN_DPI / 72 == pytest.approx(polygons[text][[0, 2]].ravel(), abs=10)


def test_visible_text_is_kept_and_invisible_text_is_replaced(reader):
    write_scanned_pdf("in.pdf", 0)
    add_text("in.pdf", "Stamp")
    add_text("in.pdf", "stale", render_mode=3)
    write_searchable_pdf("in.pdf", "out.pdf", reader)
    assert extract_page_words("out.pdf") == [[*SCAN_WORDS, "Stamp"]]


def test_skipped_scan_in_tagged_pdf_is_reported(reader):
    write_scanned_pdf("in.pdf", 0)
    add_text("in.pdf", "Stamp", StructTreeRoot=b"<</Type/StructTreeRoot>>")
    [message] = write_searchable_pdf("in.pdf", "out.pdf", reader)
    assert message.startswith("in.pdf, page 1: ") and "--force-ocr" in message
    with pikepdf.open("out.pdf") as pdf:
        assert "/StructTreeRoot" in pdf.Root


def test_unselected_pages_are_copied_and_unread_lines_are_reported(reader, monkeypatch):
    reading = make_reading("Total\n???")
    reading.lines[1].is_unread = True
    monkeypatch.setattr(reader, "recognize_page", lambda page: reading)
    image = draw_scan()[0]
    image.save("in.tif", save_all=True, append_images=[image])
    [message] = write_searchable_pdf("in.tif", "out.pdf", reader, pages=[2])
    assert message.startswith("in.tif, page 2: ") and "--lang" in message
    assert extract_page_words("out.pdf") == [[], ["Total", "???"]]


def enlarge_second_page(path):
    with pikepdf.open(path, allow_overwriting_input=True) as pdf:
        pdf.pages[1].MediaBox = [0, 0, 14000, 14000]
        pdf.save()


def test_oversized_born_digital_page_is_copied(reader):
    write_pdf("in.pdf", "Small", "Large")
    enlarge_second_page("in.pdf")
    assert write_searchable_pdf("in.pdf", "out.pdf", reader, pages=[2]) == []
    assert extract_page_words("out.pdf") == [["Small"], ["Large"]]


def test_invalid_input_raises_input_error_and_writes_nothing(reader):
    write_scanned_pdf("in.pdf", 0, 0)
    enlarge_second_page("in.pdf")
    with pytest.raises(InputError, match=r"in\.pdf: page 2 is over the limit"):
        write_searchable_pdf("in.pdf", "out.pdf", reader)
    with pytest.raises(InputError, match="the last page is 2"):
        write_searchable_pdf("in.pdf", "out.pdf", reader, pages=[3])
    assert not Path("out.pdf").exists()


def test_sandwich_renderer_gets_text_only_pdf():
    write_scanned_pdf("in.pdf", 0)
    ocrmypdf.ocr("in.pdf", "out.pdf", language=["deu"], pdf_renderer="sandwich", **PLUGIN_OPTIONS)
    assert extract_page_words("out.pdf") == [SCAN_WORDS]


@pytest.mark.parametrize(
    ("option", "message"), [(dict(language=["xyz"]), "xyz"), (dict(holotext_model="no.onnx"), "no")]
)
def test_invalid_option_is_rejected_before_reading_input(option, message):
    with pytest.raises(ocrmypdf.BadArgsError, match=message):
        ocrmypdf.ocr("missing.pdf", "out.pdf", **option, **PLUGIN_OPTIONS)
