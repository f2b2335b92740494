"""Decoding maps of shrunk text kernels with both papers' components."""

import numpy as np
import pytest

from holotext_mm.method.grouping.kernels import unclip_regions
from holotext_mm.method.holistic.decoder import GraphPartition
from holotext_mm.method.maps import Maps
from holotext_mm.method.suppression.refiner import BackgroundSuppression
from tests.support.ink import compute_mask_iou, draw_letters, make_ink_maps


def test_unclip_regions_expands_kernels_without_merging_them():
    region = np.zeros((64, 128), np.float32)
    region[16:24, 24:104], region[32:40, 24:104] = 0.9, 0.7
    maps = Maps(np.zeros((64, 128, 3), np.uint8), dict(region=region))
    column = unclip_regions(maps, 0.3, 1.5).layers["region"][:, 64]  # 1.5 * 640 / 176 = 5.5 pixels.
    assert column == pytest.approx(np.repeat([0, 0.9, 0, 0.7, 0], [11, 16, 1, 17, 19]))
    lines = GraphPartition(unclip_ratio=1.5, peak_ratio=0)(maps).lines
    assert [np.ptp(line.polygon[:, 1]) for line in lines] == pytest.approx([16, 17], abs=1)
    assert not unclip_regions(maps, 0.95, 1.5).layers["region"][12].any()


def test_refiner_segments_complete_letters_from_shrunk_region():
    ink = draw_letters((96, 320), [36], range(60, 260, 22))
    region = np.zeros(ink.shape, np.float32)
    region[42:54, 66:268] = 1
    refined = BackgroundSuppression(unclip_ratio=2)(make_ink_maps(ink, region=region))
    assert compute_mask_iou(refined.layers["strokes"] > 0.5, ink) > 0.9
