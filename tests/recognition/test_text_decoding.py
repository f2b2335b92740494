"""Assignment of glyphs to words, and the resulting line text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holotext_mm.recognition.bidi_order import reorder_tokens
from holotext_mm.recognition.recognizer import Glyph
from holotext_mm.recognition.text_decoding import (
    assign_glyphs_to_words,
    build_line_text,
    list_char_alternatives,
)
from tests.support.recognition import make_single_line_result


def make_glyphs(text, pitch=10):
    return [
        Glyph(char, 0.5, (index + 0.5) * pitch, text[index - 1 : index] == " ")
        for index, char in enumerate(text)
        if char != " "
    ]


@pytest.mark.parametrize(
    ("visual_text", "word_extents", "expected_line", "expected_words"),
    [
        ("ab cd", [(0, 26), (36, 50)], "ab cd", ["ab", "cd"]),
        ("abc de", [(0, 18), (22, 60)], "abc de", ["abc", "de"]),  # The split snaps to the space.
        ("abcd", [(0, 15), (25, 40)], "ab cd", ["ab", "cd"]),  # A wide gap inserts a space.
        ("1,25", [(0, 19), (21, 40)], "1,25", ["1,", "25"]),
        ("中文字典", [(0, 15), (25, 40)], "中文字典", ["中文", "字典"]),
        ("a b", [(0, 30)], "a b", ["a b"]),
        ("ab", [(0, 20), (90, 120)], "ab", ["ab", ""]),
        ("", [(0, 20), (30, 50)], "", ["", ""]),
        ("12 םולש", [(0, 20), (30, 70)], "שלום 12", ["12", "שלום"]),
        ("say םולש now", [(0, 30), (40, 80), (90, 120)], "say שלום now", ["say", "שלום", "now"]),
    ],
)
def test_glyphs_are_assigned_to_words_by_position(
    visual_text, word_extents, expected_line, expected_words
):
    [line] = make_single_line_result(*word_extents).lines
    text, spans = build_line_text(assign_glyphs_to_words(line, make_glyphs(visual_text)))
    assert text == expected_line
    assert [text[slice(*span)] for span in spans] == expected_words


@pytest.mark.parametrize(
    ("visual_text", "right_to_left", "expected"),
    [
        ("30 20 10 םולש", False, "שלום 10 20 30"),
        ("10 20 30", True, "10 20 30"),
        ("3.5 (םולש) בוט", False, "טוב (שלום) 3.5"),
        ("םויה Google Maps ואר", False, "ראו Google Maps היום"),
        ("Google Maps ואר", True, "ראו Google Maps"),
    ],
)
def test_bidirectional_line_is_in_logical_order(visual_text, right_to_left, expected):
    assert build_line_text([make_glyphs(visual_text)], right_to_left)[0] == expected


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.text("aב1٣ع.-\u05b8\u200f\u202e\u2067\uffff\n", min_size=1, max_size=3)))
def test_reordering_keeps_every_token_intact(tokens):
    assert sorted(reorder_tokens(tokens)) == list(enumerate(tokens))


def test_alternatives_follow_their_characters_through_reordering():
    words = [[Glyph("l", 0.6, 0, False, "I1")], [Glyph("שלום", 0.9, 9, True)]]
    assert build_line_text(words)[0] == "שלום l"
    assert list_char_alternatives(words) == [""] * 5 + ["I1"]
