"""Fusion of the detections of a fine and a coarse scale."""

import pytest

from holotext_mm.method.geometry.polygons import EMPTY_QUADS
from holotext_mm.method.multiscale.fusion import Fusion
from holotext_mm.method.structures import Layout, TextInstance
from tests.support.shapes import make_box


def make_word(x, y, length, height, score):
    return TextInstance(make_box(x, y, length, height), score, EMPTY_QUADS)


def fuse_words(fine_words, coarse_words, coarse_scale):
    return Fusion().fuse_layouts({1: Layout(fine_words), coarse_scale: Layout(coarse_words)}).words


def test_low_confidence_coarse_word_does_not_replace_high_confidence_word():
    fine_word, coarse_word = make_word(100, 100, 80, 20, 0.95), make_word(250, 100, 480, 160, 0.4)
    assert fuse_words([fine_word], [coarse_word], 0.2) == [fine_word]


def test_coarse_word_replaces_its_fragment():
    coarse_word, fragment = make_word(200, 100, 300, 90, 0.85), make_word(100, 100, 40, 30, 0.99)
    assert fuse_words([fragment], [coarse_word], 1 / 3) == [coarse_word]


def test_coarse_word_does_not_replace_rows_that_cover_it():
    rows = [make_word(200, y, 300, 25, 0.95) for y in (70, 100, 130)]
    assert fuse_words(rows, [make_word(200, 100, 300, 90, 0.85)], 1 / 3) == rows


@pytest.mark.parametrize(("word_count", "is_replaced"), [(1, True), (3, False)])
def test_coarse_word_replaces_one_small_word_but_not_three(word_count, is_replaced):
    small_words = [make_word(100 + 150 * index, 100, 80, 20, 0.9) for index in range(word_count)]
    coarse_word = make_word(250, 100, 480, 160, 0.8)
    expected = [coarse_word] if is_replaced else small_words
    assert fuse_words(small_words, [coarse_word], 0.2) == expected
