"""`Reader`, with the default recognizer and with callables."""

import multiprocessing
import pickle
import subprocess
import sys

import numpy as np
import pytest

from holotext_mm import InputError, Reader
from holotext_mm.recognition import line_crops
from holotext_mm.runtime.instances import Char
from tests.support.recognition import SIGN_WORDS, make_single_line_result
from tests.support.shapes import compute_iou, make_box
from tests.support.signs import draw_sign


@pytest.fixture(scope="module")
def reader():
    return Reader(threads=1)


def read_words(reader, image):
    return reader(image).text.split()


def test_reader_returns_text_span_and_confidence_per_word(reader, sign):
    image, expected_words = sign
    reading = reader(image)
    assert [line.text for line in reading.lines] == ["NORTH STATION", "Platform 27"]
    assert [word.text for word in reading.words] == reading.text.split() == SIGN_WORDS
    for word, (_, polygon) in zip(reading.words, expected_words):
        assert compute_iou(word.polygon, polygon) > 0.5 and 0.8 < word.confidence <= 1
        assert reading.lines[word.line].text[slice(*word.span)] == word.text
    assert all(0.8 < block.confidence <= 1 for block in reading.blocks)


def test_reader_recognizes_long_line_in_segments(reader, sign, monkeypatch):
    monkeypatch.setattr(line_crops, "MAX_SEGMENT_LENGTH", 5)
    reading = reader(sign[0])
    assert len(list(line_crops.crop_line_segments(sign[0], reading.lines[0]))) == 2
    assert [word.text for word in reading.words] == reading.text.split() == SIGN_WORDS


def test_reader_returns_empty_text_for_blank_page(reader):
    assert reader(np.full((64, 64, 3), 255, np.uint8)).text == ""


@pytest.mark.slow
def test_reader_works_after_pickle_and_fork(reader, sign):
    assert read_words(pickle.loads(pickle.dumps(reader)), sign[0]) == SIGN_WORDS
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(read_words, (reader, sign[0])).get(120) == SIGN_WORDS


@pytest.mark.parametrize("rot90_count", [1, 3])
def test_reader_finds_direction_of_vertical_axis_title(reader, rot90_count):
    rows = [(80, 20 + 40 * index, "Monthly totals for the north") for index in range(6)]
    image = draw_sign(rows, (420, 280), 20)[0]
    title_image = draw_sign([(50, 8, "Rainfall per day")], (280, 40), 20)[0]
    image[:, 10:50] = np.rot90(title_image, rot90_count)
    [title] = [line for line in reader(image).lines if abs(line.angle) > 45]
    assert [word.text for word in title.words] == ["Rainfall", "per", "day"]
    assert title.angle == pytest.approx(90 * (rot90_count - 2), abs=2)


def test_callable_recognizer_receives_rgb_word_crops(sign):
    def recognize_words(crops):
        assert all(tuple(np.median(crop[0], 0)) == (235, 230, 215) for crop in crops)
        return ["a", ("b\x1b", np.float32(0.5)), "", ("d", 1)]

    reading = Reader(threads=1, recogniser=recognize_words)(sign[0])
    assert [line.text for line in reading.lines] == ["a b", "d"]
    assert [word.confidence for word in reading.words] == [None, 0.5, None, 1]


@pytest.mark.parametrize("predictions", [["a"], "abcd", [None] * 4, [("a", 90)] * 4])
def test_reader_rejects_invalid_callable_output(sign, predictions):
    with pytest.raises(InputError, match=r"recogniser must return .*, got"):
        Reader(threads=1, recogniser=lambda crops: predictions)(sign[0])


def test_package_import_does_not_import_rapidocr():
    code = "import sys, holotext_mm; print({'rapidocr', 'omegaconf'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_reader_reverses_one_upside_down_line(reader):
    rows = [(20, 20 + 40 * index, "Statement of the account") for index in range(3)]
    image = draw_sign(rows, (320, 190), 22)[0]
    image[135:180] = draw_sign([(40, 8, "payment due Friday")], (320, 45), 22)[0][::-1, ::-1]
    reading = reader(image)
    [line] = [line for line in reading.lines if abs(line.angle) > 170]
    assert [word.text for word in line.words] == ["payment", "due", "Friday"]
    assert line.words[0].polygon[:, 0].mean() > line.words[2].polygon[:, 0].mean()
    assert reading.rotation == 0 and not reading.unread_lines


def test_comb_word_is_recognized_without_borders_or_spaces(reader):
    lefts = range(10, 210, 40)
    image = draw_sign([(x + 12, 14, digit) for x, digit in zip(lefts, "40719")], (230, 60), 26)[0]
    image[10:50, 10:211:40] = image[10:51:40, 10:211] = 0
    result = make_single_line_result((0, 200))
    [word] = result.words
    result.image, word.is_comb = image, True
    word.chars = [Char(make_box(x + 20, 30, 22, 30, 0), 0.9, 0, 0) for x in lefts]
    assert reader.recognize_result(result).text == "40719"


def test_reader_lists_the_characters_it_can_output(reader):
    assert reader.can_spell("Cafe\u0301 中文\n") and " " in reader.characters
    assert not any(map(reader.can_spell, ["Дом", "ά", "ế"]))
    assert Reader(threads=1, recogniser=list).characters is None
