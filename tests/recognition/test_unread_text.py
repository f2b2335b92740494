"""The decision whether a page has unread lines, on constructed detections and texts."""

import pytest

from holotext_mm.method.geometry.polygons import EMPTY_QUADS
from holotext_mm.recognition.recognizer import Glyph
from holotext_mm.recognition.unread_text import find_unread_lines, lower_confidence
from holotext_mm.runtime.instances import Char, Line, Word

ENGLISH_LINES = [("The ferry leaves the north pier at nine", None)] * 8


def make_line(printed_text, recognized_text, confidence=0.99, score=0.9):
    """Return a line with the characters of `printed_text`, and the glyphs of `recognized_text`."""
    char = Char(EMPTY_QUADS, score, 0, 0)
    words = [Word(EMPTY_QUADS, score, 0, 0, [char] * len(text)) for text in printed_text.split()]
    text = printed_text if recognized_text is None else recognized_text
    glyphs = [[Glyph(char, confidence, 0, False) for char in word] for word in text.split()]
    return Line(EMPTY_QUADS, score, 0, words), glyphs


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([("Поезд отправляется в 18:45", "18:45"), *ENGLISH_LINES], {0}),
        ([("Наименование", ""), ("Количество", ""), ("Total", None)], {0, 1}),
        ([("Mọi người được nghỉ", "Mi ngưi đưc ngh"), *ENGLISH_LINES], {0}),
        ([("Οι μαθητές φύτεψαν δέντρα", "Οι μαθητ φτεψαν δντρα")], {0}),
        ([("הרכבת יוצאת מהרציף השלישי", "UCLAI OCUCL O4ILUA ALULXA", 0.7)] * 2, {0, 1}),
        ([("**************** 4122", "*4122"), *ENGLISH_LINES], set()),
        ([("GOODDS SOLLD ARRE NOTT RETURRNABLE", "GOODS SOLD ARE NOT RETURNABLE")], set()),
        ([("Le théâtre est ferrmmmé", "Le théâtre est fermé")], set()),
        ([("a blurred sign far away", "", 0.99, 0.65)], set()),
        ([], set()),
    ],
)
def test_only_real_losses_are_reported(rows, expected):
    pairs = [make_line(*row) for row in rows]
    lines, page_glyphs = [line for line, _ in pairs], [glyphs for _, glyphs in pairs]
    assert find_unread_lines(lines, page_glyphs, "") == expected


def test_count_deficit_is_ignored_if_the_recognizer_has_the_alphabet():
    line, glyphs = make_line("Mọii ngườii đượcc nghỉ", "Mọi người được nghỉ")
    assert find_unread_lines([line], [glyphs], "ế") == set()


def test_confidence_is_scaled_by_the_recognized_fraction():
    [glyphs] = lower_confidence(*make_line("abcdefgh", "ab", confidence=0.8))
    assert [glyph.confidence for glyph in glyphs] == [0.2, 0.2]
