"""Closed-form polygon overlaps, compared with shapely."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from holotext_mm.method.geometry.overlaps import compute_polygon_areas, compute_polygon_overlaps
from holotext_mm.method.geometry.polygons import build_shapes
from tests.support.shapes import make_box

COORDINATES, SIDES = st.integers(0, 40), st.integers(1, 30)
BOXES = st.builds(
    make_box, COORDINATES, COORDINATES, SIDES, SIDES, st.sampled_from([0, 3, 90, 180, 183])
)
TRAPEZOID = np.array([[10.0, 10], [30, 10], [40, 20], [10, 20]])
ARCH = np.array([[0.0, 20], [20, 0], [40, 20], [35, 25], [20, 10], [5, 25]])
POLYGONS = st.lists(BOXES | st.sampled_from([TRAPEZOID, ARCH]), max_size=6)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(POLYGONS, POLYGONS)
def test_overlaps_and_areas_equal_those_of_shapely(first, second):
    first_indices, second_indices, pair_areas = compute_polygon_overlaps(first, second)
    areas = np.zeros((len(first), len(second)))
    areas[first_indices, second_indices] = pair_areas
    first_shapes, second_shapes = build_shapes(first), build_shapes(second)
    intersections = shapely.intersection(first_shapes[:, None], second_shapes, grid_size=1e-7)
    assert areas == pytest.approx(shapely.area(intersections), abs=1e-3)
    assert compute_polygon_areas(first) == pytest.approx(shapely.area(first_shapes))
