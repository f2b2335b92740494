"""Wang et al.'s refiner, on drawn letters and degenerate images."""

import cv2
import numpy as np
import pytest

from holotext_mm.method.maps import Maps
from holotext_mm.method.suppression.lines import LineFormation
from holotext_mm.method.suppression.refiner import BackgroundSuppression
from holotext_mm.visualization.panels import draw_panel_grid
from holotext_mm.visualization.stages import draw_stage_panels
from tests.support.ink import TWO_LINES, make_ink_maps, make_region_map


@pytest.mark.parametrize("shape", [(1, 1), (1, 700), (700, 1), (64, 64), (20, 3000)])
@pytest.mark.parametrize("gray_level", [0, 128])
def test_refiner_finds_no_strokes_in_uniform_image(shape, gray_level):
    maps = Maps(np.full((*shape, 3), gray_level, np.uint8), dict(region=np.ones(shape, np.float32)))
    refined = BackgroundSuppression()(maps)
    assert refined.layers["strokes"].max() < 0.5 and not refined.layers["char"].any()
    assert len(LineFormation()(refined).lines) == (maps.image.size > 3)  # From `bare_regions`.


def test_refiner_and_decoder_return_finite_values_for_random_regions():
    rng = np.random.default_rng(0)
    for _ in range(15):
        height, width = rng.integers(1, 300, 2).tolist()
        image, region = (
            cv2.resize(rng.random((*rng.integers(1, 30, 2), channels), np.float32), (width, height))
            for channels in (3, 1)
        )
        maps = BackgroundSuppression()(Maps((255 * image).astype(np.uint8), dict(region=region)))
        assert 0 <= maps.layers["strokes"].min() <= maps.layers["strokes"].max() <= 1
        assert all(np.isfinite(word.polygon).all() for word in LineFormation()(maps).words)


def test_refiner_draws_candidates_at_half_size():
    char_map = BackgroundSuppression()(make_ink_maps(TWO_LINES)).layers["char"]
    label_count, _, stats, _ = cv2.connectedComponentsWithStats(char_map.astype(np.uint8))
    assert label_count - 1 == 20 and (stats[1:, 2:4] == (8, 12)).all()


@pytest.mark.parametrize(("mode", "area"), [("repair", 19 * 96 + 16), ("replace", 20 * 96)])
def test_only_repair_mode_keeps_predicted_characters(mode, area):
    char_map = np.zeros((160, 160), np.float32)  # Strides 2 and 4, as in the bundled models.
    char_map[70:72, 33:35] = 1
    maps = make_ink_maps(TWO_LINES, char=char_map, region=make_region_map(TWO_LINES)[::4, ::4])
    assert BackgroundSuppression(mode=mode)(maps).layers["char"].sum() == pytest.approx(area)
    assert "strokes" not in maps and maps.layers["char"] is char_map


@pytest.mark.parametrize("has_text", [False, True])
def test_stage_panels_include_every_refiner_stage(has_text):
    ones, region = np.ones((80, 80), np.float32), make_region_map(TWO_LINES) * has_text
    maps = make_ink_maps(TWO_LINES, region=region, char=0 * ones, cos=ones, sin=0 * ones)
    panels = draw_stage_panels(maps, LineFormation(), BackgroundSuppression())
    assert len(panels) == 12 and {panel.shape for panel in panels.values()} == {maps.image.shape}
    assert len({panel.tobytes() for panel in panels.values()}) == 12 or not has_text
    assert draw_panel_grid(panels, 5, 100).shape == (3 * 130, 5 * 108, 3)
