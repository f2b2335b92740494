"""Rectification of text polygons."""

import numpy as np
import pytest

from holotext_mm.method.geometry.polygons import cut_equal_cells
from holotext_mm.method.geometry.rasterization import fill_quads
from holotext_mm.visualization.crops import rectify_text
from tests.support.shapes import make_arc


def test_rectify_text_maps_arc_to_horizontal_crop():
    polygon = make_arc(128, 128, 90, 30, 200, 340, point_count=13)
    gray = fill_quads(cut_equal_cells(polygon, 24), np.repeat([100, 200], 12), (256, 256))
    crop = rectify_text(np.dstack([gray] * 3).astype(np.uint8), polygon, margin=0)[..., 0]
    assert crop.shape == pytest.approx((30, 220), abs=2)
    assert (crop[3:-3, 3:105] == 100).all() and (crop[3:-3, 115:-3] == 200).all()
