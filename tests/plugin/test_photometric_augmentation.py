"""Photometric augmentations keep text legible and aligned with its labels."""

import numpy as np
import pytest

from holotext_mm.plugin.data.augmentation import RandomLook
from holotext_mm.plugin.data.scan_degradation import RandomScan
from tests.support.signs import draw_sign


@pytest.mark.parametrize("seed", range(8))
def test_random_scan_does_not_displace_text(seed):
    np.random.seed(seed)
    image, _ = draw_sign([(10, 30, "Total 12.50")], (160, 96), 24)
    text_mask = image[..., 0] < 100
    degraded = RandomScan(prob=1)(dict(img=image))["img"][..., 0]
    assert not np.array_equal(degraded, image[..., 0])
    assert degraded[text_mask].mean() < 0.8 * degraded[~text_mask].mean()


@pytest.mark.parametrize("seed", range(8))
def test_haze_keeps_a_quarter_of_the_contrast(seed):
    np.random.seed(seed)
    stripes = np.zeros((96, 96, 3), np.uint8)
    stripes[:, ::2] = 200
    add_haze = RandomLook(0, invert_prob=0, blur_prob=0, haze_prob=1)
    hazy = add_haze(dict(img=stripes))["img"].astype(int)
    contrast = hazy[:, ::2] - hazy[:, 1::2]
    assert contrast.min() > 45 and contrast.mean() < 190
