"""Quad rasterization and connected components."""

import numpy as np
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from holotext_mm.method.geometry.rasterization import (
    compute_pixel_centers,
    find_components,
    rasterize_quads,
)
from tests.support.shapes import make_box


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.floats(-5, 35), st.floats(-5, 35), st.floats(1, 30), st.floats(-90, 90))
def test_rasterize_quads_returns_pixels_whose_centers_are_inside(x, y, length, degrees):
    quad = make_box(x + 1e-3, y + 2e-3, length, 7.3, degrees)
    centers = compute_pixel_centers(np.arange(900), 30)
    is_inside = shapely.contains_xy(shapely.Polygon(quad), centers)
    _, pixels = rasterize_quads(quad[None], (30, 30))
    assert pixels.tolist() == np.flatnonzero(is_inside).tolist()


def test_find_components_drops_components_below_min_area():
    mask = np.array([[1, 1, 0, 1], [0, 0, 0, 0], [1, 0, 1, 1]], bool)
    group, pixels = find_components(mask, min_area=2)
    assert (group.tolist(), pixels.tolist()) == ([0, 0, 1, 1], [0, 1, 10, 11])
