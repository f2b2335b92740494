"""Drawings of labels and detections."""

import numpy as np
from PIL import Image

from holotext_mm.scoring import Outcome, match_image
from holotext_mm.scoring.drawing import (
    HEADER_HEIGHT,
    OUTCOME_COLORS,
    draw_match,
    load_stored_pixels,
    side_by_side,
)
from tests.support.scoring import make_box


def test_draw_match_uses_coordinates_before_exif_transpose(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # Orientation: rotated by 90 degrees.
    Image.new("RGB", (640, 60)).save(tmp_path / "a.jpg", exif=exif)
    labels = [{"polygon": make_box(10, 90, 10, 40)}, {"polygon": [1, 1]}]
    detections = [make_box(510, 590, 10, 40), []]
    image = load_stored_pixels(tmp_path / "a.jpg")
    panel = draw_match(image, labels, detections, match_image(labels, detections))
    assert panel.getpixel((50, HEADER_HEIGHT + 10)) == OUTCOME_COLORS[Outcome.MISS]
    assert panel.getpixel((550, HEADER_HEIGHT + 10)) == OUTCOME_COLORS[Outcome.FALSE_POSITIVE]
    assert np.array_equal(np.array(side_by_side([panel, panel]))[:, -640:], panel)


def test_load_stored_pixels_preserves_contrast_of_16_bit_image(tmp_path):
    Image.fromarray(np.array([[1000, 5000]], np.uint16)).save(tmp_path / "a.png")
    assert np.allclose(np.array(load_stored_pixels(tmp_path / "a.png"))[0, :, 0], [0, 255], atol=1)
