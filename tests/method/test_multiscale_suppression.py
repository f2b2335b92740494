"""Wang et al.'s sliding windows, and the fusion of stroke maps."""

import numpy as np
import pytest

from holotext_mm.errors import InputError
from holotext_mm.method.multiscale.fusion import Fusion
from holotext_mm.method.multiscale.windows import SlidingWindows
from holotext_mm.method.pipeline import DetectionPipeline
from holotext_mm.method.structures import Layout, TextInstance
from holotext_mm.method.suppression.lines import LineFormation
from holotext_mm.method.suppression.refiner import BackgroundSuppression
from tests.support.ink import TWO_LINES, compute_mask_iou, draw_letters, make_region_map, render_ink


def test_sliding_windows_refine_each_scale_at_original_size():
    window_sizes, refined_shapes = [], []

    def predict_regions(window):
        window_sizes.append(max(window.shape))
        return dict(region=make_region_map(window[..., 0] < 80))

    def refine_maps(maps):
        refined_shapes.append(maps.image.shape)
        return BackgroundSuppression()(maps)

    scales = SlidingWindows((280, 400), step=128, halo=32)
    pipeline = DetectionPipeline(scales, LineFormation(), refine_maps)
    layout = pipeline(render_ink(TWO_LINES), predict_regions)
    assert max(window_sizes) == 192 and refined_shapes == [(320, 320, 3)] * 2
    assert len(layout.lines) == 2 and compute_mask_iou(layout.strokes > 0.5, TWO_LINES) > 0.95


def test_text_detected_only_at_finest_scale_keeps_its_score():
    ink = draw_letters((320, 320), [150], range(60, 260, 20))

    def predict_regions(window):
        probability = np.float32(0.9 if len(window) == 320 else 0)
        return dict(region=make_region_map(window[..., 0] < 80) * probability)

    scales = SlidingWindows((96, 160, 320))
    pipeline = DetectionPipeline(scales, LineFormation(), BackgroundSuppression())
    (line,) = pipeline(render_ink(ink), predict_regions).lines
    assert len(line.chars) == 10 and line.score == pytest.approx(0.9)


def test_coarse_scale_adds_strokes_only_for_text_missed_at_finer_scales():
    box = np.array([[0.0, 0], [4, 0], [4, 4], [0, 4]])
    common, coarse_only = (TextInstance(box + offset, 1, np.zeros((0, 4, 2))) for offset in (0, 5))
    fine, coarse = np.zeros((10, 10), np.float32), np.ones((10, 10), np.float32)
    fine[1, 1] = 1
    layouts = {0.3: Layout([common, coarse_only], [], coarse), 1: Layout([common], [], fine)}
    strokes = Fusion().fuse_layouts(layouts).strokes
    assert strokes[:4, :4].sum() == 1 and strokes.sum() == 1 + 16


def test_sliding_windows_reject_step_that_is_not_multiple_of_32():
    with pytest.raises(InputError, match=r"step .*multiple.*300"):
        SlidingWindows(step=300)
