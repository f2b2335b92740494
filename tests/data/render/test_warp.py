"""The transform from a text block to the scene."""

import cv2
import numpy as np
import pytest

from holotext_mm.data.render.warp import Warp, build_similarity


@pytest.mark.parametrize("radius", [0, 70, -70])
def test_warp_transforms_masks_and_boxes_consistently(radius):
    mask = np.zeros((30, 100), np.uint8)
    mask[4:10, 80:86] = 255
    warp = Warp(build_similarity(40, 30, 1.5, 0.4), radius, (50, 15))
    moments = cv2.moments(warp.transform_mask(mask, 0, 0, 256, 256))
    centroid = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
    assert np.allclose(centroid, warp.transform_box((80, 4, 86, 10)).mean(0), atol=0.15)
