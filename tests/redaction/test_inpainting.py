"""Erasing text by inpainting."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from holotext_mm import Redactor
from holotext_mm.redaction.inpainting import erase_text
from tests.support.redaction import crop_box
from tests.support.shapes import make_box
from tests.support.signs import draw_sign


def test_erase_removes_outline_and_shadow():
    gradient = np.linspace((150, 110, 80), (120, 130, 110), 520)
    background = gradient[None].repeat(140, 0).astype(np.uint8)
    image, font = Image.fromarray(background), ImageFont.load_default(40)
    draw = ImageDraw.Draw(image)
    draw.text((64, 49), "Is anyone there?", (70, 55, 40), font, stroke_width=3)
    draw.text((60, 45), "Is anyone there?", "white", font, stroke_width=3, stroke_fill="black")
    erased = Redactor(threads=1, erase=True)(image)
    assert np.abs(erased - background.astype(int)).max() < 12


def test_erase_preserves_adjacent_ruling_line():
    image, [(_, polygon)] = draw_sign([(40, 40, "STATION")])
    left, top, _, _, right, bottom = polygon[:6]
    line_top = bottom + 7
    image[line_top : line_top + 2] = 0
    box = make_box((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)
    erased = erase_text(image, [box], None)
    assert np.abs(erased[:line_top] - image[0, 0].astype(int)).max() < 4
    assert (erased[line_top:] == image[line_top:]).all()


def test_erase_with_match_preserves_neighboring_words(sign):
    image, words = sign
    erased = Redactor(threads=1, match="STATION", erase=True)(image)
    is_changed = [crop_box(erased != image, polygon).mean() > 0.05 for _, polygon in words]
    assert is_changed == [False, True, False, False]
    assert crop_box(erased, words[1][1]).min() > 200
