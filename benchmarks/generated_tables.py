"""Generation of scanned pages with one table, whose cells have known rows and columns."""

import textwrap
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from holotext_mm.data.degradation import apply_gaussian_blur, apply_jpeg_compression

STYLES = ("grid", "row rules", "header rule", "stripes", "unruled")
FONTS = {  # From Debian's fonts-dejavu-core, fonts-liberation and fonts-noto-core.
    "val": ("DejaVuSans.ttf", "LiberationSerif-Regular.ttf", "LiberationMono-Regular.ttf"),
    "test": ("LiberationSans-Regular.ttf", "DejaVuSerif.ttf", "NotoSerif-Regular.ttf"),
}
VOCABULARY = (
    "the order was sent to a new address after review by our regional office and payment is due "
    "within thirty days of delivery unless spare parts for this model remain in stock at harbor "
    "warehouse customer asked about annual service contract renewal with steel frame copper wire"
)
WORDS = VOCABULARY.split()
COLUMN_TYPES = ("code", "name", "note", "amount", "count", "date")
EMPTY_PROBABILITY = 0.15
MARGIN = 50  # In pixels.


@dataclass
class GeneratedTable:
    """A page with one table.

    Attributes:
        image: The (H, W, 3) uint8 RGB page.
        style: One of `STYLES`.
        cells: For each non-empty (row, column), the (n, 2) centers of its n words, in pixels.
    """

    image: np.ndarray
    style: str
    cells: dict[tuple[int, int], np.ndarray]


def generate_table(index: int, split: str) -> GeneratedTable:
    """Generate the page `index` of `split`. The splits have different seeds and fonts."""
    rng = np.random.default_rng([index, list(FONTS).index(split)])
    style, em = STYLES[index % len(STYLES)], int(rng.integers(16, 27))
    font = ImageFont.truetype(str(rng.choice(FONTS[split])), em)
    column_types = [rng.choice(COLUMN_TYPES[:3]), *rng.choice(COLUMN_TYPES, rng.integers(1, 6))]
    rows = [[[str(rng.choice(WORDS[5:])).title()] for _ in column_types]]
    rows += [_generate_row(rng, column_types) for _ in range(rng.integers(3, 12))]

    pitch, padding = em * rng.uniform(1.15, 1.35), em * rng.uniform([0.5, 0.15], [1.5, 0.5])
    widths = [
        max(font.getlength(line) for cell in cells for line in cell) + 2 * padding[0]
        for cells in zip(*rows)
    ]
    heights = [max(map(len, row)) * pitch + 2 * padding[1] for row in rows]
    prose_height = 4 * pitch * rng.integers(2)
    xs, ys = np.cumsum([MARGIN, *widths]), np.cumsum([MARGIN + prose_height, *heights])
    size = int(max(xs[-1], 30 * em) + MARGIN), int(ys[-1] + prose_height + MARGIN)
    page = Image.new("L", size, 255)
    draw = ImageDraw.Draw(page)
    if prose_height:
        for top in MARGIN, ys[-1] + pitch:
            _draw_prose(rng, draw, font, top, size[0] - 2 * MARGIN, pitch)
    _draw_rulings(rng, draw, style, xs, ys)

    cells, vertical_alignment = {}, rng.choice([0, 0, 0.5])
    for row, texts in enumerate(rows):
        for column, lines in enumerate(texts):
            free_height = heights[row] - 2 * padding[1] - len(lines) * pitch
            top = ys[row] + padding[1] + vertical_alignment * free_height
            alignment = {"amount": 1, "count": 0.5}.get(column_types[column], 0)
            centers = []
            for line_index, line in enumerate(lines):
                free_width = widths[column] - 2 * padding[0] - font.getlength(line)
                x = xs[column] + padding[0] + alignment * free_width
                y = top + (line_index + 0.5) * pitch
                draw.text((x, y), line, 0, font, "lm")
                for word in line.split():
                    centers.append((x + font.getlength(word) / 2, y))
                    x += font.getlength(word + " ")
            if centers:
                cells[row, column] = np.array(centers)
    image, matrix = simulate_scan(rng, np.asarray(page))
    cells = {key: centers @ matrix[:, :2].T + matrix[:, 2] for key, centers in cells.items()}
    return GeneratedTable(image, style, cells)


def _generate_row(rng: np.random.Generator, column_types: list[str]) -> list[list[str]]:
    """Return the lines of each cell of a row. The first cell is empty less often."""
    return [
        []
        if rng.random() < EMPTY_PROBABILITY / (1 if column else 5)
        else _generate_cell(rng, column_type)
        for column, column_type in enumerate(column_types)
    ]


def _generate_cell(rng: np.random.Generator, column_type: str) -> list[str]:
    match column_type:
        case "code":
            return [f"{rng.choice(list('ABKMT'))}-{rng.integers(100, 9999)}"]
        case "name":
            return textwrap.wrap(" ".join(rng.choice(WORDS, 2)).title(), 14)
        case "note":
            return textwrap.wrap(" ".join(rng.choice(WORDS, rng.integers(1, 9))).capitalize(), 20)
        case "amount":
            return [f"{10 ** rng.uniform(0, 4.5):,.2f}"]
        case "count":
            return [str(rng.integers(1, 120))]
    return [f"20{rng.integers(10, 30)}-{rng.integers(1, 13):02}-{rng.integers(1, 29):02}"]


def _draw_prose(
    rng: np.random.Generator,
    draw: ImageDraw.ImageDraw,
    font: ImageFont.FreeTypeFont,
    top: float,
    width: float,
    pitch: float,
) -> None:
    """Draw a paragraph of three lines, of which the last is short."""
    for index, fraction in enumerate([1, 1, rng.uniform(0.2, 0.8)]):
        words = list(rng.choice(WORDS, 60))
        while font.getlength(" ".join(words)) > fraction * width:
            words.pop()
        draw.text((MARGIN, top + (index + 0.5) * pitch), " ".join(words), 0, font, "lm")


def _draw_rulings(
    rng: np.random.Generator, draw: ImageDraw.ImageDraw, style: str, xs: np.ndarray, ys: np.ndarray
) -> None:
    gray_level, width = int(rng.choice([0, 80, 170])), int(rng.integers(1, 3))
    if style == "stripes":
        for top, bottom in zip(ys[::2], ys[1::2]):
            draw.rectangle((xs[0], top, xs[-1], bottom), 222)
    for y in {"grid": ys, "row rules": ys, "header rule": ys[[0, 1, -1]]}.get(style, []):
        draw.line((xs[0], y, xs[-1], y), gray_level, width)
    for x in xs if style == "grid" else []:
        draw.line((x, ys[0], x, ys[-1]), gray_level, width)


def simulate_scan(rng: np.random.Generator, page: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Add skew, blur, shading, noise, specks and JPEG artifacts. Also return the (2, 3) matrix."""
    height, width = page.shape
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-2.5, 2.5), 1)
    page = cv2.warpAffine(page, matrix, (width, height), borderValue=(255,))
    page[rng.random(page.shape) < rng.uniform(0, 3e-4)] = 0
    page = apply_gaussian_blur(np.dstack([page] * 3), *rng.uniform(0.3, 1, 2))
    left_gain, right_gain = rng.uniform(0.8, 1, 2)
    shading = np.linspace(left_gain, right_gain, width)[:, None]
    noise = rng.normal(0, rng.uniform(1, 8), (height, width, 1))
    page = (page * shading + noise).clip(0, 255).astype(np.uint8)
    return apply_jpeg_compression(page, int(rng.integers(35, 90))), matrix
