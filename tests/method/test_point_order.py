"""Normalization of annotated polygons to text polygon order."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from holotext_mm.method.geometry.point_order import normalize_point_order
from holotext_mm.method.geometry.polygons import compute_angles
from tests.support.shapes import compute_iou, make_arc, make_box

DETERMINISTIC = settings(derandomize=True, max_examples=60, deadline=None)


def permute_points(polygon, start_index, is_counterclockwise):
    return np.roll(polygon[::-1] if is_counterclockwise else polygon, start_index, axis=0)


@DETERMINISTIC
@given(st.floats(-89, 89), st.integers(0, 3), st.booleans())
def test_normalized_quad_is_independent_of_point_order(degrees, start_index, is_counterclockwise):
    word = make_box(50, 50, 80, 20, degrees)
    polygon = normalize_point_order(permute_points(word, start_index, is_counterclockwise))
    assert polygon == pytest.approx(word, abs=1e-3)
    assert compute_angles([polygon])[0] == pytest.approx(degrees, abs=1e-2)


@DETERMINISTIC
@given(st.integers(0, 9), st.booleans(), st.integers(20, 85))
def test_normalized_arc_is_independent_of_point_order(start_index, is_counterclockwise, half_angle):
    word = make_arc(100, 100, 80, 20, 270 - half_angle, 270 + half_angle, point_count=5)
    polygon = normalize_point_order(permute_points(word, start_index, is_counterclockwise))
    assert polygon == pytest.approx(word, abs=1e-3)


@settings(DETERMINISTIC, max_examples=300)
@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), max_size=9))
def test_arbitrary_points_normalize_to_finite_polygon_or_none(points):
    polygon = normalize_point_order(points)
    if polygon is None:
        assert len(points) < 3 or shapely.MultiPoint(points).convex_hull.area < 0.5
    else:
        assert len(polygon) >= 4 and len(polygon) % 2 == 0 and np.isfinite(polygon).all()


def test_normalize_point_order_repairs_self_intersecting_quad():
    polygon = normalize_point_order([0, 0, 40, 10, 40, 0, 0, 10])
    assert compute_iou(polygon, make_box(20, 5, 40, 10)) == 1


@pytest.mark.parametrize(("char_count", "expected_angle"), [(4, 90), (1, 0)])
def test_tall_quad_is_vertical_unless_it_has_one_character(char_count, expected_angle):
    polygon = normalize_point_order(make_box(20, 50, 20, 80), char_count=char_count)
    assert compute_angles([polygon])[0] == pytest.approx(expected_angle)
