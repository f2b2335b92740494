"""The hOCR and ALTO writers."""

from xml.etree import ElementTree

import pytest

from holotext_mm import Reading, __version__
from holotext_mm.recognition.alto import generate_alto
from holotext_mm.recognition.hocr import generate_hocr
from holotext_mm.recognition.recognizer import Glyph
from tests.support.recognition import make_single_line_result


@pytest.fixture
def pages():
    """One page with a top-to-bottom line of XML special characters, whose last word is empty."""
    result = make_single_line_result((0, 40), (50, 90), (100, 120), degrees=90)
    words = [[Glyph("<b>&\"'\0x", 0.5, 0, False)], [Glyph("]]>", None, 0, True)], []]
    return [('a";<\x01\udc80>.pdf', 3, Reading(result, [words]))]


def test_hocr_escapes_text_and_stores_geometry(pages):
    root = ElementTree.fromstring("".join(generate_hocr(pages)).encode())
    [page], [line], words = (
        root.findall(f".//*[@class='{name}']") for name in ("ocr_page", "ocr_line", "ocrx_word")
    )
    assert page.get("title") == 'image "a%22%3B<  >.pdf"; bbox 0 0 600 400; ppageno 2'
    assert line.get("title") == "bbox 190 200 210 320; textangle 270"
    assert "".join(line.itertext()) == "<b>&\"' x ]]>"
    expected_titles = ["bbox 190 200 210 240; x_wconf 50", "bbox 190 250 210 290"]
    assert [word.get("title") for word in words] == expected_titles


def test_hocr_has_unique_page_numbers_resolution_and_version(pages):
    reading = pages[0][2]
    reading.dpi = (204, 97.8)
    document = "".join(generate_hocr([("a", 2, reading), ("a", 5, reading), ("b", 1, reading)]))
    root = ElementTree.fromstring(document.encode())
    titles = [page.get("title") for page in root.findall(".//*[@class='ocr_page']")]
    expected = [[f"ppageno {number}", "scan_res 204 98"] for number in (1, 4, 5)]
    assert [title.split("; ")[2:] for title in titles] == expected
    assert root.find(".//*[@name='ocr-system']").get("content") == f"holotext {__version__}"


def test_reading_methods_return_one_page_documents(pages):
    reading = pages[0][2]
    assert len(ElementTree.fromstring(reading.to_hocr().encode()).findall(".//{*}span")) == 3
    assert len(ElementTree.fromstring(reading.to_alto().encode()).findall(".//{*}String")) == 2


def test_alto_escapes_text_and_stores_geometry(pages):
    root = ElementTree.fromstring("".join(generate_alto(pages)).encode())
    assert root.find(".//{*}Page").get("PHYSICAL_IMG_NR") == "3"
    assert root.find(".//{*}TextBlock").get("ROTATION") == "270"
    _, first, space, second = root.find(".//{*}TextLine")
    box = [first.get(name) for name in ("HPOS", "VPOS", "WIDTH", "HEIGHT")]
    assert box == ["190", "200", "20", "40"]
    assert (first.get("CONTENT"), first.get("WC")) == ("<b>&\"' x", "0.500")
    assert space.tag.endswith("SP") and (second.get("CONTENT"), second.get("WC")) == ("]]>", None)
