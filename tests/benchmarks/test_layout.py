"""The scoring and the generated pages of benchmarks/layout.py."""

import importlib
from pathlib import Path

import numpy as np
import pytest

from tests.support.layouts import build_result, make_paragraph, make_table

CELL_LINES = [line for (line,) in make_table(0, 3, [(0, [80]), (200, [40])])]


@pytest.fixture
def layout(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module("layout")


def test_amount_in_another_row_is_wrong(layout):
    labels = [dict(polygon=line.ravel()) for line in CELL_LINES]
    assert layout.score_receipt(build_result(CELL_LINES), labels, [(0, 1), (2, 5)]) == [True, False]
    assert len(layout.read_receipt_pairs()) == 24


def test_misplaced_and_undetected_cells_are_wrong(layout):
    centers = [line.mean(0)[None] for line in CELL_LINES]
    cells = {(0, 0): centers[0], (1, 1): centers[2], (2, 1): centers[5] + 100}
    assert layout.score_table(build_result(CELL_LINES), cells) == [True, False, False]


def test_words_out_of_order_are_wrong(layout):
    lines = make_paragraph(0, 0, 300, 4)
    centers = np.mean(lines, 1)[[0, 1, 3, 2]]
    assert layout.score_prose(build_result(lines), centers) == [True, True, False, False]
