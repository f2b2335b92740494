"""Images of signs with known word boxes."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont


def draw_sign(rows, size=(480, 240), em=44):
    """Return an RGB image of dark words on a light panel, and each word's (text, polygon).

    `rows` is a list of (x, y, text), and `em` is the font size in pixels.
    """
    image = Image.new("RGB", size, (235, 230, 215))
    draw, font, words = ImageDraw.Draw(image), ImageFont.load_default(em), []
    for x, y, row in rows:
        for word in row.split():
            draw.text((x, y), word, (20, 30, 70), font)
            left, top, right, bottom = draw.textbbox((x, y), word, font)
            words.append((word, [left, top, right, top, right, bottom, left, bottom]))
            x += draw.textlength(word, font) + 0.4 * em
    return np.array(image), words
