"""The packing of crops, and the pass that retries small, low-confidence text in them."""

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from holotext_mm import InputError
from holotext_mm.method.cores.decoder import KernelExpansion
from holotext_mm.method.geometry.polygons import EMPTY_QUADS
from holotext_mm.method.maps import SHRINK_RATIO
from holotext_mm.method.multiscale.adaptive import AdaptiveScales
from holotext_mm.method.multiscale.mosaic import (
    Mosaic,
    compute_box_areas,
    pack_rectangles,
    select_disjoint_boxes,
)
from holotext_mm.method.structures import Layout, TextInstance
from tests.support.shapes import compute_best_ious, make_box

PAIRS = st.tuples(st.integers(1, 200), st.integers(1, 200))


def assert_disjoint(boxes):
    union = shapely.union_all(shapely.box(*boxes.T))
    assert union.area == compute_box_areas(boxes).sum()


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(PAIRS, min_size=1, max_size=15))
def test_packed_rectangles_are_disjoint(sizes):
    corners = pack_rectangles(np.array(sizes))
    assert corners.min() == 0
    assert_disjoint(np.hstack([corners, corners + sizes]))


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.tuples(PAIRS, PAIRS), min_size=1, max_size=10), st.integers(0, 200_000))
def test_selected_boxes_are_disjoint_and_within_max_area(corners_and_sizes, max_area):
    boxes = np.cumsum(corners_and_sizes, axis=1).reshape(-1, 4)
    selected = select_disjoint_boxes(boxes, max_area)
    assert_disjoint(selected)
    assert compute_box_areas(selected).sum() <= max_area


def test_restore_layout_drops_detection_at_edge_of_crop():
    mosaic = Mosaic.from_crops(np.zeros((99, 99, 3), np.uint8), np.array([[10, 20, 60, 50]]), 2)
    words = [TextInstance(make_box(x, 30, 40, 20), 1, EMPTY_QUADS) for x in (50, 79)]
    [word] = mosaic.restore_layout(Layout(words)).words
    assert word.polygon == pytest.approx(make_box(35, 35, 20, 10))


def detect_bars(image, **options):
    """Detect red bars with a stub network that is confident on tall ones and on green ones."""
    input_shapes = []

    def run_network(tile):
        input_shapes.append(tile.shape[:2])
        region = (tile[..., 0] > 200).astype(np.float32)
        _, labels, stats, _ = cv2.connectedComponentsWithStats(region.astype(np.uint8))
        heights = stats[labels, cv2.CC_STAT_HEIGHT]
        kernel = region * np.where((heights >= 12) | (tile[..., 1] > 200), 1, 0.2)
        zeros = np.zeros_like(region)
        layers = dict(region=region, word=kernel, line=kernel, char=zeros, cos=region, sin=zeros)
        return layers | dict(word_margin=zeros, line_margin=np.log(SHRINK_RATIO * heights))

    scales = AdaptiveScales(step=100, max_upscaled_pixels=0, **options)
    return scales(image, run_network, KernelExpansion(inset=2)).words, input_shapes


def test_only_small_low_confidence_text_is_retried():
    image = np.zeros((320, 480, 3), np.uint8)
    image[0:8, 0:60, 0] = image[300:308, 400:460, 0] = 255
    image[100:130, 100:300, 0] = image[200:208, 100:300, :2] = 255
    words, input_shapes = detect_bars(image, retry_area_ratio=0.5)
    expected = [make_box(30, 4, 60, 8), make_box(430, 304, 60, 8), make_box(200, 204, 200, 8)]
    assert len(words) == 4 and min(compute_best_ious(expected, words)) > 0.8
    assert input_shapes == [(320, 480), (128, 192)]


@pytest.mark.parametrize(("ratio", "expected_count"), [(0, 0), (0.1, 1), (0.5, 3)])
def test_retry_area_ratio_limits_retried_regions(ratio, expected_count):
    image = np.zeros((320, 480, 3), np.uint8)
    for top in 50, 150, 250:
        image[top : top + 8, 100:160, 0] = 255
    assert len(detect_bars(image, retry_area_ratio=ratio)[0]) == expected_count


def test_negative_retry_area_ratio_is_rejected():
    with pytest.raises(InputError, match="retry_area_ratio"):
        AdaptiveScales(retry_area_ratio=-1)


def test_region_in_padding_is_not_retried():
    def run_network(tile):
        region = np.zeros(tile.shape[:2], np.float32)
        region[80:90, 10:60] = 1
        return dict(region=region, word=0 * region, line_margin=0 * region)

    image, scales = np.zeros((50, 96, 3), np.uint8), AdaptiveScales(max_upscaled_pixels=0)
    assert scales(image, run_network, lambda maps: Layout()).words == []
