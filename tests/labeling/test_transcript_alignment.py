"""Word labels from line transcripts."""

import cv2
import numpy as np
import pytest

from holotext_mm.labeling.transcript_alignment import (
    OUTLINE_HEIGHT_RATIO,
    align_transcripts,
    smooth_line_outline,
)
from holotext_mm.method.geometry.polygons import join_sides
from tests.support.shapes import compute_iou, make_box
from tests.support.signs import draw_sign

LINE_BOX = [30, 30, 390, 30, 390, 76, 30, 76]


def align_rendered_line(transcript, *unlabeled_rows):
    """Return the aligned labels of a rendered line, and the boxes of all rendered words."""
    image, words = draw_sign([(36, 32, "Total due 12.50 today"), *unlabeled_rows], em=34)
    line = dict(polygon=LINE_BOX, text=transcript, ignore=False)
    labels = align_transcripts([line], cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
    return labels, [box for _, box in words]


def test_alignment_splits_line_at_spaces():
    labels, expected_boxes = align_rendered_line("TOTAL DUE 12.50 TODAY")
    words = labels["instances"]
    assert [word["text"] for word in words] == ["TOTAL", "DUE", "12.50", "TODAY"]
    assert min(map(compute_iou, [word["polygon"] for word in words], expected_boxes)) > 0.7
    assert compute_iou(labels["lines"][0], LINE_BOX) > 0.8


def test_alignment_ignores_words_of_mismatched_transcript():
    labels, _ = align_rendered_line("IT HAS FAR TOO MANY WORDS IN IT")
    [instance] = labels["instances"]
    assert instance["ignore"] and compute_iou(instance["polygon"], LINE_BOX) > 0.99
    assert len(labels["lines"]) == 1


def test_alignment_marks_unlabeled_ink_as_ignored():
    labels, expected_boxes = align_rendered_line("TOTAL DUE 12.50 TODAY", (60, 160, "paid"))
    [ignored] = [instance for instance in labels["instances"] if instance["ignore"]]
    assert compute_iou(ignored["polygon"], expected_boxes[-1]) > 0.7


def test_alignment_keeps_only_chinese_lines_as_words_in_photos():
    lines = [dict(polygon=LINE_BOX, text=text, ignore=False) for text in ("新品上市", "NEWARRIVAL")]
    words = align_transcripts(lines, None)["instances"]
    assert [word["ignore"] for word in words] == [False, True]


def test_smooth_line_outline_returns_constant_height_polygon():
    x = np.linspace(50, 450, 81)
    top, bottom = (
        np.column_stack([x, y + 0.05 * x + 4 * np.sin(x / period)])
        for y, period in ((80, 5), (120, 7))
    )
    expected = make_box(250, 112.5, 400.5, OUTLINE_HEIGHT_RATIO * 40, 2.86)
    assert smooth_line_outline(join_sides(top, bottom)) == pytest.approx(expected, abs=1.5)
