"""Stroke segmentation, on drawn letters."""

import numpy as np
import pytest

from holotext_mm.errors import InputError
from holotext_mm.method.strokes import stroke_confidence
from tests.support.ink import (
    DARK,
    LIGHT,
    TWO_LINES,
    compute_mask_iou,
    draw_letters,
    make_region_map,
    render_ink,
)


@pytest.mark.parametrize("colors", [(DARK, LIGHT), (LIGHT, DARK), ((200, 40, 40), (40, 120, 40))])
def test_stroke_confidence_segments_letters_without_their_holes(colors):
    strokes = stroke_confidence(render_ink(TWO_LINES, colors), make_region_map(TWO_LINES))
    assert strokes.dtype == np.float32 and strokes.min() >= 0 and strokes.max() <= 1
    assert compute_mask_iou(strokes > 0.5, TWO_LINES) > 0.95


def test_stroke_confidence_is_limited_to_given_polygons():
    image, first_line = render_ink(TWO_LINES), [[55, 125], [260, 125], [260, 159], [55, 159]]
    mask = stroke_confidence(image, [first_line, [[0, 0], [0, 0], [0, 0]]]) > 0.5
    assert compute_mask_iou(mask[:160, :260], TWO_LINES[:160, :260]) > 0.95
    assert not mask[160:].any()
    assert not stroke_confidence(image, []).any()


@pytest.mark.parametrize(
    ("ink", "fills_image"),
    [
        (draw_letters((60, 200), [0], range(0, 180, 22)), False),
        (draw_letters((200, 200), range(8, 170, 32), range(8, 180, 22)), True),
        (draw_letters((60, 4000), [20], range(10, 3980, 12), height=12), False),
        (draw_letters((900, 900), range(10, 860, 40), range(10, 860, 40), height=12), False),
    ],
    ids=["on the border", "fills the image", "long and thin", "hundreds of regions"],
)
def test_stroke_confidence_handles_extreme_region_geometry(ink, fills_image):
    region = np.ones(ink.shape) if fills_image else make_region_map(ink)
    assert compute_mask_iou(stroke_confidence(render_ink(ink), region) > 0.5, ink) > 0.95


def test_stroke_confidence_handles_region_one_pixel_high():
    ink, region = np.zeros((2, 20, 600), bool)
    ink[10, 100:130] = region[10] = True
    assert np.array_equal(stroke_confidence(render_ink(ink), region) > 0.5, ink)


def test_stroke_confidence_segments_dark_and_light_ink_in_one_region():
    dark_ink, light_ink = (draw_letters((80, 240), [28], range(x, x + 80, 22)) for x in (30, 118))
    image = render_ink(dark_ink, (DARK, (170, 170, 170)))
    image[light_ink] = 255
    mask = stroke_confidence(image, make_region_map(dark_ink | light_ink)) > 0.5
    assert compute_mask_iou(mask, dark_ink | light_ink) > 0.95


def test_stroke_confidence_rejects_mask_of_different_shape():
    with pytest.raises(InputError, match=r"shape \(320, 320\), got \(4, 4\)"):
        stroke_confidence(render_ink(TWO_LINES), np.ones((4, 4)))
