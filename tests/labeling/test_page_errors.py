"""Hard-example mining on pages whose labels fit the ink exactly."""

import numpy as np
import pytest

from holotext_mm.labeling.hard_examples import find_bridged_gaps, find_containment_errors
from holotext_mm.method.geometry.polygons import EMPTY_QUADS
from holotext_mm.method.structures import TextInstance
from tests.support.shapes import make_box

LEFT_BOX, RIGHT_BOX = make_box(100, 20, 180, 12), make_box(300, 20, 180, 12)
NARROW_BOX = make_box(50, 60, 2, 12)
# The first merges LEFT_BOX and RIGHT_BOX. The second contains NARROW_BOX, with a low IoU.
DETECTIONS = [
    TextInstance(polygon, 0.9, EMPTY_QUADS)
    for polygon in (make_box(200, 20, 384, 16), make_box(50, 60, 8, 16))
]


def test_containment_errors_include_merged_words_but_not_narrow_word():
    labels = [dict(polygon=box.ravel(), ignore=False) for box in (LEFT_BOX, RIGHT_BOX, NARROW_BOX)]
    expected = [LEFT_BOX.ravel().tolist(), RIGHT_BOX.ravel().tolist()]
    assert find_containment_errors(labels, DETECTIONS) == expected


def test_bridged_gap_lies_between_merged_lines():
    [gap] = find_bridged_gaps([LEFT_BOX, RIGHT_BOX, NARROW_BOX], DETECTIONS)
    assert np.reshape(gap, (4, 2)).mean(0) == pytest.approx((200, 20), abs=6)
