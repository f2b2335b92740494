"""The character heatmap of the bundled models' targets, and its loss weights."""

import numpy as np
import pytest

from holotext_mm.method.cores.targets import apply_predicted_chars, build_kernel_targets
from holotext_mm.method.geometry.polygons import cut_equal_cells, cut_polygon
from holotext_mm.method.labels import Label
from tests.support.shapes import make_box


def build_targets(label):
    return build_kernel_targets([label], [label.polygon], [], (32, 64), 2)


@pytest.mark.parametrize(("char_count", "is_applied"), [(3, True), (4, False)])
def test_apply_predicted_chars_requires_matching_char_count(char_count, is_applied):
    word = make_box(64, 32, 100, 24)
    prediction = build_targets(Label(word, cut_polygon(word, np.array([0, 0.2, 0.65, 1]))))["char"]
    label = Label(word, cut_equal_cells(word, char_count), "transcript")
    targets = build_targets(label)
    apply_predicted_chars(targets, prediction, [label], 2)
    assert (np.abs(targets["char"] - prediction).max() < 0.25) == is_applied
    assert targets["char_weight"][16, 32] == pytest.approx(0.7 * (1 if is_applied else 0.25))


def test_narrow_character_has_at_least_the_weight_of_wide_character():
    word = make_box(64, 32, 48, 24)
    label = Label(word, cut_polygon(word, np.array([0, 20, 28, 48]) / 48))
    weights = build_targets(label)["char_weight"][16]
    assert weights[30:34].sum() >= weights[20:30].sum() > 0
