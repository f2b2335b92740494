"""The text layer of searchable PDFs, and the conversion of images to PDF pages."""

import numpy as np
import pypdfium2 as pdfium
import pytest
import shapely
from PIL import Image

from holotext_mm.io.images import decode_pages, read_header, read_image
from tests.support.pdf_text import extract_page_words, extract_word_boxes
from tests.support.readings import LINE_HEIGHT, make_reading

pytest.importorskip("ocrmypdf")

from holotext_mm.recognition.image_pdf import convert_image_to_pdf

TEXT = "The quick (brown) fox jumps over a lazy dog\nInvoice 4821 is due"


def write_page(reading, directory):
    reading.dpi = (72, 72)  # One point per pixel.
    (directory / "page.pdf").write_bytes(reading.to_pdf())
    return directory / "page.pdf"


@pytest.mark.parametrize("degrees", [0, 90, 180, -90, 2, -7, 94])
def test_selection_lies_on_its_word(tmp_path, degrees):
    reading = make_reading(TEXT, degrees=degrees)
    [page] = extract_word_boxes(write_page(reading, tmp_path))
    assert sorted(text for text, _ in page) == sorted(TEXT.split())
    boxes = dict(page)
    min_iou = 0.5 if degrees % 90 else 0.9
    for word in reading.words:
        expected, actual = shapely.Polygon(word.polygon), shapely.box(*boxes[word.text])
        assert (expected & actual).area / (expected | actual).area > min_iou, word.text


@pytest.mark.parametrize("degrees", [30, -40, 125])
def test_steep_word_follows_its_baseline(tmp_path, degrees):
    reading = make_reading("PHARMACY ENTRANCE", degrees=degrees)
    text_page = pdfium.PdfDocument(write_page(reading, tmp_path))[0].get_textpage()
    text = text_page.get_text_range()
    assert text.split() == ["PHARMACY", "ENTRANCE"]
    for word in reading.words:
        start = text.index(word.text)
        boxes = [text_page.get_charbox(index) for index in (start, start + len(word.text) - 1)]
        centers = np.reshape(boxes, (2, 2, 2)).mean(1) * (1, -1) + (0, reading.height)
        ends = word.polygon[[0, 3]].mean(0), word.polygon[[1, 2]].mean(0)
        assert np.linalg.norm(centers - ends, axis=1).max() < 0.4 * LINE_HEIGHT


def test_drop_cap_and_other_scripts_are_searchable(tmp_path):
    reading = make_reading("O\nnce более λόγος", has_drop_cap=True)
    assert extract_page_words(write_page(reading, tmp_path)) == [["Once", "более", "λόγος"]]


def test_page_shows_only_the_image(tmp_path):
    reading = make_reading(TEXT)
    reading.image[:100] = 200, 30, 30
    [page] = decode_pages(write_page(reading, tmp_path), dpi=72)
    assert np.array_equal(page.pixels, reading.image)


@pytest.mark.parametrize(
    ("name", "orientation"), [("a.png", 1), ("a.jpg", 6), ("a.jpg", 2), ("a.webp", 8)]
)
def test_image_keeps_its_pixels_and_orientation(tmp_path, name, orientation):
    path, exif = tmp_path / name, Image.Exif()
    exif[0x0112] = orientation
    image = Image.new("RGB", (96, 64), "white")
    image.paste("gray", (0, 0, 32, 16))
    image.save(path, exif=exif)
    pdf_bytes = convert_image_to_pdf(str(path), read_header(path), 144)
    [page] = decode_pages(pdf_bytes, dpi=144)
    assert np.abs(page.pixels.astype(int) - read_image(path)).max() <= 2
    assert (path.read_bytes() in pdf_bytes) == (orientation == 6)


@pytest.mark.parametrize(
    ("dpi", "expected_size"), [((200, 100), (144, 144)), (None, (192, 96)), ((1, 1), (14000, 7000))]
)
def test_page_size_follows_resolution_tags_within_pdf_limits(tmp_path, dpi, expected_size):
    path, image = tmp_path / "fax.tif", Image.new("1", (400, 200), 1)
    image.save(path, save_all=True, append_images=[image], **(dict(dpi=dpi) if dpi else {}))
    document = pdfium.PdfDocument(convert_image_to_pdf(str(path), read_header(path)))
    assert [page.get_size() for page in document] == [pytest.approx(expected_size)] * 2


@pytest.mark.parametrize("size", [(1, 1), (20000, 2)])
def test_tiny_or_thin_image_gets_valid_page_size(tmp_path, size):
    path = tmp_path / "a.png"
    Image.new("L", size).save(path)
    page_size = pdfium.PdfDocument(convert_image_to_pdf(str(path), read_header(path)))[0].get_size()
    assert 3 <= min(page_size) <= max(page_size) <= 14400
