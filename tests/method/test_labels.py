"""Character cells and text lines estimated from word annotations."""

import pytest

from holotext_mm.method.labels import join_words_into_lines, read_label
from tests.support.shapes import compute_iou, make_box

POLYGON = make_box(50, 10, 100, 20).ravel()


def test_read_label_creates_one_cell_per_character_except_spaces():
    chars = read_label(dict(polygon=POLYGON, text="ab cd")).chars
    assert chars.mean(1)[:, 0] == pytest.approx([10, 30, 70, 90])


def test_read_label_creates_square_cells_without_transcript():
    assert len(read_label(dict(polygon=POLYGON)).chars) == 5


def test_join_words_into_lines_joins_only_adjacent_collinear_words():
    adjacent_words = [make_box(140, 20, 60, 20), make_box(60, 20, 80, 20)]
    distant_word, word_below = make_box(260, 20, 60, 20), make_box(60, 45, 80, 20)
    lines = join_words_into_lines([*adjacent_words, distant_word, word_below])
    assert len(lines) == 3
    assert compute_iou(lines[0], make_box(95, 20, 150, 20)) > 0.99
