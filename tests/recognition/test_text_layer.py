"""Reading of born-digital PDFs: the layer's text is exact, and a wrong layer never wins."""

import pickle
import shutil
import string

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holotext_mm import Reader
from holotext_mm.io.images import decode_pages
from holotext_mm.recognition.text_layer_glyphs import build_glyphs
from holotext_mm.recognition.text_layer_lines import group_lines
from tests.support.pdf_pages import (
    build_image,
    build_pdf,
    build_unicode_pdf,
    encode_glyphs,
    show_text,
)
from tests.support.pdfs import write_pdf

WHITE_BOX = "q 1 g 0 50 300 30 re f Q "
RUSSIAN = "Съешь же ещё этих мягких булок"
HIDDEN_TEXTS = dict(
    invisible=show_text("Pay 999", state="3 Tr"),
    white=show_text("Pay 999", state="1 g"),
    transparent=show_text("Pay 999", state="/Transparent gs"),
    covered=show_text("Pay 999") + WHITE_BOX,
    clipped=show_text("Pay 999", state="0 0 5 5 re W n"),
    off_page=show_text("Pay 999", x=400),
    microscopic="BT /F 0.5 Tf 25 62 Td (Pay 999) Tj ET ",
)


@pytest.fixture(scope="module")
def reader():
    return Reader(threads=1)


@pytest.fixture
def layer_reader(reader, monkeypatch):
    """A reader that fails the test if it has to detect anything."""
    monkeypatch.setattr(reader, "recognize_page", lambda _: pytest.fail("Ran the detector"))
    return reader


def decode_page(data):
    [page] = decode_pages(data, text_layer=True)
    return page


def extract_lines(data):
    """Return the lines of the visible layer in visual order, without verification."""
    page = decode_page(data)
    lines = group_lines(build_glyphs(page.text_layer), page.pixels)
    return [" ".join(word.text for word in line) for line in lines]


def read_lines(reader, data):
    return [line.text for line in reader(data).lines]


@pytest.mark.parametrize("hidden", HIDDEN_TEXTS.values(), ids=HIDDEN_TEXTS)
def test_hidden_text_is_dropped_even_under_visible_text(hidden):
    assert extract_lines(build_pdf(hidden)) == []
    data = build_pdf(hidden + show_text("Pay 125"))
    assert extract_lines(data) == ["Pay 125"]
    assert decode_page(data).text_layer.text.count("9") == 3  # Redaction searches hidden text too.


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    words=st.lists(
        st.text(string.ascii_letters + "0123.,", min_size=2, max_size=5), min_size=1, max_size=4
    ),
    degrees=st.sampled_from([0, 30, 45, 90, 180, 250]),
    page_rotation=st.sampled_from([0, 90, 180, 270]),
)
def test_words_and_boxes_follow_any_rotation(words, degrees, page_rotation):
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix = f"{cosine:f} {sine:f} {-sine:f} {cosine:f} 250 250 cm"
    content = show_text(" ".join(words), 0, 0, matrix)
    data = build_pdf(content, (500, 500), f"/Rotate {page_rotation}/CropBox[10 20 480 490]")
    assert extract_lines(data) == [" ".join(words)]
    page = decode_page(data)
    rows, columns = np.nonzero(page.pixels[..., 0] < 200)
    corners = page.text_layer.quads[page.text_layer.is_visible].reshape(-1, 2)
    ink_bounds = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    assert np.allclose(
        [*corners.min(0), *corners.max(0)], ink_bounds, atol=12 if degrees % 90 else 2
    )


@pytest.mark.parametrize(
    ("operators", "expected_lines"),
    [
        ("[(Ker)30(ned)-300(words)] TJ", ["Kerned words"]),
        ("3 Tc (SPACED OUT) Tj", ["SPACED OUT"]),
        ("[(Item)-3000(12.50)] TJ", ["Item", "12.50"]),
        ("(Bold) Tj .3 .1 Td (Bold) Tj", ["Bold"]),
        ("(caf) Tj [(\\302)444(e)] TJ", ["café"]),
        ("30 0 Td (second) Tj 0 -30 Td (below) Tj -25 30 Td (first) Tj", ["first second", "below"]),
        ("/Span<</ActualText(stale)>> BDC (fresh) Tj EMC", ["fresh"]),
    ],
)
def test_glyphs_are_grouped_by_position(operators, expected_lines):
    assert extract_lines(build_pdf(f"BT /F 12 Tf 20 60 Td {operators} ET")) == expected_lines


def test_actual_text_replaces_a_cluster_of_several_text_objects():
    span = f"/Span<</ActualText<FEFF{'कि'.encode('utf-16-be').hex()}>>> BDC"
    first, second, last = map(encode_glyphs, "ioя")
    content = f"BT /F 12 Tf 20 60 Td {span} {first} Tj {second} Tj EMC {last} Tj ET"
    assert extract_lines(build_unicode_pdf(["ioя"], content=content)) == ["किя"]


def test_upright_glyphs_in_a_column_form_one_line():
    operators = "".join(f"{encode_glyphs(char)} Tj T* " for char in "HNXZ")
    content = f"BT /F 12 Tf 12 TL 20 80 Td {operators} ET"
    data = build_unicode_pdf(["HNXZ"], dict(zip("HNXZ", "東西南北")), content)
    assert extract_lines(data) == ["東西南北"]


@pytest.mark.parametrize(
    ("visual_text", "expected_text"),
    [
        (RUSSIAN, RUSSIAN),
        ("Tiếng Việt của người Việt", "Tiếng Việt của người Việt"),
        ("Η γρήγορη αλεπού ≤ 10 µm", "Η γρήγορη αλεπού ≤ 10 µm"),
        ("Oﬃce staﬀ", "Office staff"),
        ("30 20 10 (םלוע) םולש", "שלום (עולם) 10 20 30"),
        ("םויה Web Map ואר", "ראו Web Map היום"),
        ("2024 \ufee1\ufefc\ufeb3", "سلام 2024"),
        ("\ufee1\ufeed\ufead\u200c\ufbfd\ufee3", "می\u200cروم"),
    ],
)
def test_text_is_exact_and_in_logical_order(layer_reader, visual_text, expected_text):
    assert read_lines(layer_reader, build_unicode_pdf([visual_text])) == [expected_text]


def test_right_to_left_ligature_and_mirrored_brackets_keep_their_order(layer_reader):
    mapping = {"\ufefc": "لا", "\ufee1": "م", "\ufeb3": "س", "(": ")", ")": "("}
    data = build_unicode_pdf(["(\ufee1\ufefc\ufeb3)"], mapping)
    assert read_lines(layer_reader, data) == ["(سلام)"]


def test_words_lie_on_their_ink_and_rules_need_no_detection(layer_reader):
    reading = layer_reader(build_pdf(show_text("Total") + "10 30 200 60 re S"))
    [word] = reading.words
    assert (word.text, word.confidence, len(word.chars), reading.dpi) == ("Total", 1, 5, (150, 150))
    assert np.allclose(word.polygon[[0, 2]], [[40, 64], [97, 85]], atol=2)


@pytest.mark.parametrize(
    "mapping",
    [
        {"7": "1"},
        {"7": "\ue000"},
        {"7": "-"},
        {char: chr(ord(char) + 1) for char in "Invoicetal74"},
        dict(zip("Invoicetal", "Жпдшлбфэюя")),
    ],
    ids=["one_digit", "private_use", "symbol", "shifted", "other_script"],
)
def test_wrong_unicode_values_are_replaced_by_recognition(reader, mapping):
    data = build_unicode_pdf(["Invoice total 4774"], mapping)
    assert read_lines(reader, data) == ["Invoice total 4774"]


@pytest.mark.skipif(not shutil.which("fc-match"), reason="Needs fontconfig")
@pytest.mark.parametrize("offset", [1, ord("à") - ord("а")], ids=["shifted", "mojibake"])
def test_garbled_layer_of_an_unknown_script_is_not_used(reader, offset):
    mapping = {char: chr(ord(char) + offset) for char in RUSSIAN if "А" <= char <= "я"}
    garbled_words = RUSSIAN.translate(str.maketrans(mapping)).split()
    assert not set(garbled_words) & set(reader(build_unicode_pdf([RUSSIAN], mapping)).text.split())


def build_text_image(text):
    return build_image(decode_page(build_pdf(show_text(text))).pixels[..., 0])


@pytest.mark.parametrize("state", ["3 Tr", ""], ids=["invisible", "under_the_image"])
def test_stale_layer_of_a_scan_is_not_used(reader, state):
    content = show_text("Total 999", state=state) + "300 0 0 100 0 0 cm /X5 Do"
    data = build_pdf(content, objects=[build_text_image("Total 125")])
    assert read_lines(reader, data) == ["Total 125"]


@pytest.mark.parametrize("text", ["Due 959", "Due 199", "Due 9.99"])
def test_correction_over_covered_text_is_read_completely(reader, text):
    old_text = show_text("Due") + show_text("999", x=45.3) + "q 1 g 44 50 99 30 re f Q "
    assert read_lines(reader, build_pdf(old_text + show_text(text[4:], x=45.3))) == [text]


def test_text_in_an_image_is_recognized_and_joins_its_line(reader):
    content = "q 300 0 0 100 50 0 cm /X5 Do Q " + show_text("Number", 23) + show_text("End", y=20)
    reading = reader(build_pdf(content, objects=[build_text_image("4821 is on this form")]))
    assert [line.text for line in reading.lines] == ["Number 4821 is on this form", "End"]


def test_glyphs_are_sampled_once_per_document(reader, monkeypatch, tmp_path):
    write_pdf(tmp_path / "a.pdf", "Total due", "due Total", "Total")
    crop_counts, recognize_crops = [], reader.recognize_crops
    monkeypatch.setattr(
        reader,
        "recognize_crops",
        lambda crops: crop_counts.append(len(crops)) or recognize_crops(crops),
    )
    texts = [reading.text for reading in reader.pages(tmp_path / "a.pdf")]
    assert (texts, crop_counts) == (["Total due", "due Total", "Total"], [2])


def test_force_ocr_ignores_the_layer_and_readers_are_picklable(reader):
    data = build_unicode_pdf(["Total due"], {"T": "Т"})  # A Cyrillic lookalike.
    assert pickle.loads(pickle.dumps(reader))(data).text == "Тotal due"
    assert Reader(threads=1, force_ocr=True)(data).text == "Total due"
