"""Scoring of concave, self-intersecting and degenerate polygons."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from holotext_mm.scoring import PROTOCOLS, Outcome, describe_warnings, match_image
from holotext_mm.scoring.shapes import build_shapes, compute_overlaps
from tests.support.scoring import make_box

DETERMINISTIC = settings(derandomize=True, deadline=None, max_examples=60, database=None)
# A small grid makes shared edges, self-intersections and zero areas common.
POINTS = st.tuples(st.integers(0, 12), st.integers(0, 12))
POLYGON_LISTS = st.lists(st.lists(POINTS, min_size=4, max_size=4) | st.lists(POINTS), max_size=8)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_invalid_polygons_are_scored_and_reported(protocol):
    self_intersecting = make_box(0, 100)[[0, 1, 3, 2]]
    degenerate = [[], [5, 5], [0, 0, 9, 9], [0, 0, 5, 5, 9, 9], [1] * 6]
    degenerate += [make_box(3, 3), make_box(0, 9) * np.nan]
    labels = [{"polygon": polygon} for polygon in [self_intersecting, *degenerate]]
    match = match_image(labels, [self_intersecting[::-1], *degenerate], protocol)
    assert match.labels.tolist() == [Outcome.HIT] + [Outcome.IGNORED] * 7
    assert match.detections.tolist() == [Outcome.HIT] + [Outcome.FALSE_POSITIVE] * 7
    assert [line[-1] for line in describe_warnings([match])[-4:]] == list("1177")


def test_build_shapes_preserves_area_of_concave_self_intersecting_polygon():
    polygon = [0, 0, 100, 0, 100, 11, 101, 10, 10, 10, 10, 100, 0, 100]
    shapes, repaired_count = build_shapes([polygon])
    assert (shapes[0].area, repaired_count) == (pytest.approx(1900, abs=1), 1)


@DETERMINISTIC
@given(POLYGON_LISTS, POLYGON_LISTS, st.sampled_from([1, 0.1, 317.3]))
def test_compute_overlaps_agrees_with_shapely(label_polygons, detection_polygons, scale):
    labels, detections = (
        build_shapes([np.multiply(polygon, scale) for polygon in polygons])[0]
        for polygons in (label_polygons, detection_polygons)
    )
    pairs, areas = compute_overlaps(labels, detections), np.zeros((len(labels), len(detections)))
    areas[pairs.label, pairs.detection] = pairs.recall * shapely.area(labels)[pairs.label]
    expected = shapely.area(shapely.intersection(labels[:, None], detections))
    np.testing.assert_allclose(areas, expected, atol=1e-6)
    assert ((areas > 0) == (expected > 1e-7)).all()


@pytest.mark.parametrize("protocol", PROTOCOLS)
@DETERMINISTIC
@given(POLYGON_LISTS, POLYGON_LISTS)
def test_credit_is_bounded_by_instance_count(protocol, label_polygons, detections):
    labels = [
        {"polygon": polygon, "ignore": index % 3 == 2}
        for index, polygon in enumerate(label_polygons)
    ]
    match = match_image(labels, detections, protocol)
    assert 0 <= match.recall_credit <= match.num_labels
    assert 0 <= match.precision_credit <= match.num_detections
