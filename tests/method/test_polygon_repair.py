"""Repair of self-intersecting polygons."""

import numpy as np
import shapely

from holotext_mm.method.geometry.repair import (
    is_self_intersecting,
    repair_shapes,
    repair_to_area,
    untangle_quad,
)

CROSSED_QUAD = np.array([[0, 0], [40, 0], [0, 10], [40, 10]])
SPIKED_SQUARE = shapely.Polygon([(0, 0), (10, 0), (20, 0), (10, 0), (10, 10), (0, 10)])


def test_untangle_quad_sorts_corners_and_keeps_the_first():
    quad = untangle_quad(CROSSED_QUAD)
    assert quad.tolist() == [[0, 0], [40, 0], [40, 10], [0, 10]]
    assert is_self_intersecting(CROSSED_QUAD) and not is_self_intersecting(quad)


def test_repair_to_area_replaces_crossed_quad_with_convex_hull():
    assert repair_to_area(shapely.Polygon(CROSSED_QUAD), 4).equals(shapely.box(0, 0, 40, 10))


def test_repair_to_area_removes_spike():
    assert repair_to_area(SPIKED_SQUARE, 6).equals(shapely.box(0, 0, 10, 10))


def test_repair_shapes_keeps_spike():
    shape = repair_shapes(SPIKED_SQUARE)
    assert shape.is_valid and shape.bounds == SPIKED_SQUARE.bounds
