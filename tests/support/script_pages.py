"""Pages in scripts that need system fonts and Tesseract models. Tests skip without those."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, features

from holotext_mm import InputError
from holotext_mm.recognition.tesseract import TesseractRecognizer

MARGIN = 30  # In pixels.


def require_tesseract(code):
    try:
        TesseractRecognizer([code])
    except InputError as error:
        pytest.skip(str(error))


def load_system_font(name, em):
    if not features.check("raqm"):
        pytest.skip("shaping requires libfribidi0")
    try:
        return ImageFont.truetype(name, em)
    except OSError:
        pytest.skip(f"the font {name} is not installed")


def draw_rows(rows, font_name="DejaVuSans.ttf", em=26, right_to_left=False):
    """Return an RGB page with one line for each of `rows`."""
    font = load_system_font(font_name, em)
    width, pitch = round(max(map(font.getlength, rows))) + 2 * MARGIN, round(1.7 * em)
    page = Image.new("RGB", (width, pitch * len(rows) + 2 * MARGIN), "white")
    x, anchor = (width - MARGIN, "ra") if right_to_left else (MARGIN, "la")
    for index, row in enumerate(rows):
        ImageDraw.Draw(page).text((x, MARGIN + index * pitch), row, "black", font, anchor)
    return np.array(page)


def draw_columns(columns, font_name="NotoSansCJK-Regular.ttc", em=30):
    """Return an RGB page of vertical text, with `columns` from right to left."""
    font, pitch = load_system_font(font_name, em), round(1.8 * em)
    size = pitch * len(columns) + 2 * MARGIN, em * max(map(len, columns)) + 2 * MARGIN
    page = Image.new("RGB", size, "white")
    for index, column in enumerate(reversed(columns)):
        position = MARGIN + (index + 0.5) * pitch, MARGIN
        ImageDraw.Draw(page).text(position, column, "black", font, "mt", direction="ttb")
    return np.array(page)
