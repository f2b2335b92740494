"""Grouping of glyph runs into words and lines."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holotext_mm.data.pages.page import GlyphRun, label_page
from holotext_mm.method.geometry.polygons import compute_angles
from tests.support.page_labels import get_word_texts


def label_synthetic_text(text, theta=0.0):
    """Label a page on which each glyph is an 8 x 12 pixel rectangle, at a pitch of 10 pixels."""
    boxes = np.array([[20, 20, 28, 32]] * len(text), float)
    boxes[:, ::2] += 10 * np.arange(len(text))[:, None]
    text_axes = np.array([[np.cos(theta), np.sin(theta)], [-np.sin(theta), np.cos(theta)]])
    boxes += np.tile(text_axes @ [400, 400], 2)
    run, ink_map = GlyphRun(list(text), boxes, 16, theta), np.zeros((800, 800), np.uint8)
    for glyph, quad in zip(text, run.transform_to_image(boxes)):
        cv2.fillPoly(ink_map, [np.int32((quad - 0.5) * 16)], 255 * (glyph != " "), shift=4)
    return label_page(np.zeros((800, 800, 3), np.uint8), ink_map, [run])


@pytest.mark.parametrize(
    ("text", "expected_words", "expected_line_count"),
    [
        ("-1,204.50 (net)", ["-1,204.50", "(net)"], 1),
        ("Intro........12", ["Intro", "12"], 2),
        ("Intro . . . . . 12", ["Intro", "12"], 2),
        ("Name:______ Ann", ["Name:", "Ann"], 2),
        ("-rw------- 1", ["-rw-------", "1"], 1),
        ("Tea    3", ["Tea", "3"], 2),
        ("wait... no", ["wait...", "no"], 1),
        ("----------", [], 0),
    ],
)
def test_label_page_splits_words_at_spaces_and_leaders(text, expected_words, expected_line_count):
    page = label_synthetic_text(text)
    assert get_word_texts(page) == expected_words
    assert len(page.lines) == expected_line_count


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.lists(st.text("ab1", min_size=1, max_size=5), min_size=1, max_size=4), st.floats(-3.1, 3.1)
)
def test_label_page_fits_text_at_any_angle(words, theta):
    page = label_synthetic_text(" ".join(words), theta)
    assert get_word_texts(page) == words
    assert compute_angles(page.lines)[0] == pytest.approx(np.degrees(theta), abs=0.1)
    lengths = [np.linalg.norm(label.points[1] - label.points[0]) for label in page.labels]
    assert lengths == pytest.approx([10 * len(word) - 2 for word in words], abs=3)
