"""Small scanned pages with known text."""

import numpy as np
from PIL import Image

from tests.support.signs import draw_sign

SCAN_DPI = 144
SCAN_LINES = "Payment received with thanks", "Order number 4821"
SCAN_WORDS = " ".join(SCAN_LINES).split()
INVOICE_ROWS = [
    ["Item", "Quantity", "Amount"],
    ["Paper", "12", "84.00"],
    ["Discount", "", "-35.50"],
]


def draw_scan(degrees=0):
    """Return a PIL image of SCAN_LINES that is rotated clockwise, and the upright word polygons."""
    rows = [(30, 40 + 40 * index, line) for index, line in enumerate(SCAN_LINES)]
    pixels, words = draw_sign(rows, (400, 160), em=24)
    image = Image.fromarray(pixels).rotate(
        -degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=tuple(pixels[0, 0])
    )
    return image, {text: np.reshape(polygon, (4, 2)) for text, polygon in words}


def write_scanned_pdf(path, *angles):
    """Write a PDF without text that has one page of `draw_scan(degrees)` for each of `angles`."""
    first, *others = (draw_scan(degrees)[0] for degrees in angles)
    first.save(path, save_all=True, append_images=others, resolution=SCAN_DPI, quality=95)


def write_invoice(path):
    """Write an image of the unruled table INVOICE_ROWS."""
    cells = [
        (20 + 170 * column_index, 20 + 40 * row_index, text)
        for row_index, row in enumerate(INVOICE_ROWS)
        for column_index, text in enumerate(row)
    ]
    Image.fromarray(draw_sign(cells, (480, 160), em=22)[0]).save(path)
