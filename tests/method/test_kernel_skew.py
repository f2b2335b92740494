"""Alignment of decoded boxes with the skew angle of the page."""

import numpy as np
import pytest

from holotext_mm.method.cores.decoder import KernelExpansion
from holotext_mm.method.geometry.polygons import compute_angles
from tests.support.shapes import make_box, make_kernel_maps, make_label


@pytest.mark.parametrize("skew", [0, 3])
def test_only_nearly_aligned_words_snap_to_page_skew(skew):
    lines = [make_box(128, y, 220, 16, skew) for y in (40, 80)]
    nearly_aligned = make_box(60, 150, 30, 16, skew + 2.5)
    slanted = make_box(180, 150, 60, 16, skew + 20)
    polygons = [*lines, nearly_aligned, slanted]
    maps = make_kernel_maps([make_label(polygon, 4) for polygon in polygons], polygons)
    angles = np.sort(compute_angles([word.polygon for word in KernelExpansion()(maps).words]))
    assert angles == pytest.approx([skew] * 3 + [skew + 20], abs=0.3)
    assert np.ptp(angles[:3]) < 1e-6
