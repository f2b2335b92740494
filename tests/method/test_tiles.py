"""Tiled inference and the cache of network outputs."""

import cv2
import numpy as np
import pytest

from holotext_mm.method.multiscale.tiles import cache_network_outputs, predict_maps


def test_stitched_tiles_equal_untiled_map():
    image = np.random.default_rng(0).integers(0, 255, (160, 224, 3), np.uint8)

    def run_network(tile):
        return dict(region=cv2.blur(tile[..., 0].astype(np.float32), (9, 9))[::2, ::2])

    stitched_map = predict_maps(run_network, image, 64, 32).layers["region"]
    assert stitched_map == pytest.approx(run_network(image)["region"])


def test_network_outputs_are_cached_up_to_max_cached_pixels():
    input_values = []

    def run_network(tile):
        input_values.append(tile.max())
        return dict(region=tile[..., 0])

    cached_network = cache_network_outputs(run_network, max_cached_pixels=2 * 32 * 32)
    tiles = [np.full((32, 32, 3), gray_level, np.uint8) for gray_level in (1, 2, 3)] * 2
    assert [cached_network(tile)["region"].max() for tile in tiles] == [1, 2, 3] * 2
    assert input_values == [1, 2, 3, 3]
