"""Advertisements and packaging: dense text of many sizes and hues, badges and watermarks."""

import math

import cv2
import numpy as np
import shapely

from .backgrounds import draw_background
from .canvas import Canvas
from .colors import (
    Color,
    compute_luma,
    sample_color,
    sample_color_with_luma,
    sample_contrasting_color,
    sample_contrasting_hue,
)
from .layout import TextBlock, Typesetter
from .patterns import draw_icon
from .random_source import RandomSource
from .text import CJK_SCRIPTS, SHAPED_SCRIPTS
from .warp import Warp, build_similarity

_PLACEMENT_ATTEMPTS = 8


class _Element:
    """One element of an advertisement. Its coordinates are pixels relative to its center.

    Args:
        canvas: The canvas to draw on.
        occupied: The regions of earlier elements. `reserve_region` appends to this list.
    """

    def __init__(self, canvas: Canvas, occupied: list[shapely.Polygon]) -> None:
        self.canvas, self.rng, self.occupied = canvas, canvas.rng, occupied
        self.matrix = np.eye(3)

    def reserve_region(self, width: float, height: float, rotation_probability: float) -> bool:
        """Move the element to an unoccupied region of this size, and return whether one exists."""
        angle = self.rng.uniform(-0.7, 0.7) * self.rng.bernoulli(rotation_probability)
        box = (-width / 2, -height / 2, width / 2, height / 2)
        for _ in range(_PLACEMENT_ATTEMPTS):
            x, y = self.canvas.sample_position(0.08, 0.92)
            self.matrix = build_similarity(x, y, 1, angle)
            region = shapely.polygons(Warp(self.matrix).transform_box(box))
            if not any(region.intersects(other) for other in self.occupied):
                self.occupied.append(region)
                return True
        return False

    def build_warp(self, block: TextBlock, x: float, y: float, radius: float = 0) -> Warp:
        """Return the warp that maps the block's center to (x, y), with a bend radius in pixels."""
        height, width = block.mask.shape
        centering = build_similarity(-width / 2, -height / 2)
        matrix = self.matrix @ build_similarity(x, y, block.scale) @ centering
        return Warp(matrix, radius / block.scale, (width / 2, height / 2))

    def measure_background(self, block: TextBlock, warp: Warp) -> tuple[Color, float]:
        """Return the mean color behind a block and the largest per-channel standard deviation."""
        x0, y0, x1, y1 = self.canvas.compute_window(warp.transform_box(block.box)) or (0, 0, 1, 1)
        mean, std = cv2.meanStdDev(self.canvas.image[y0:y1, x0:x1])
        return tuple(round(value) for value in mean.ravel()), std.max()

    def draw_polygon(self, points: np.ndarray, color: Color, border_width: int = 0) -> None:
        """Fill an (n, 2) polygon, or draw only its border if `border_width` is positive."""
        polygons = cv2.perspectiveTransform(points[None], self.matrix)
        self.canvas.draw_polygons(polygons, color, border_width)

    def draw_text(self, block: TextBlock, warp: Warp, font_size: float) -> None:
        """Draw a block in a color that is legible on its background, sometimes with an outline."""
        rng, (background, background_std) = self.rng, self.measure_background(block, warp)
        # Human vision resolves hue more coarsely than luma, so only larger text relies on hue.
        if font_size > 14 and background_std < 25 and rng.bernoulli(0.35):
            color = sample_contrasting_hue(rng, background)
        else:
            min_contrast = 25 + 1.5 * background_std + 350 / font_size
            color = sample_contrasting_color(rng, compute_luma(background), min_contrast)
        outline = None
        if font_size > 16 and (background_std > 40 or rng.bernoulli(0.2)):
            outline_color = sample_contrasting_color(rng, compute_luma(color), 90)
            outline = (outline_color, math.ceil(font_size * rng.uniform(0.02, 0.07)))
        self.canvas.draw_text(block, warp, color, outline)


def _build_superellipse(width: float, height: float, exponent: float) -> np.ndarray:
    """Return (64, 2) points around the origin: an ellipse at `exponent` 2, nearly a box at 20."""
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    points = np.stack([np.cos(angles), np.sin(angles)], 1)
    return np.sign(points) * np.abs(points) ** (2 / exponent) * (width / 2, height / 2)


def _sample_accent_color(rng: RandomSource) -> Color:
    """Return a color that is usually saturated."""
    if rng.bernoulli(0.6):
        return sample_color_with_luma(rng, rng.uniform(40, 220), rng.uniform(0.6, 1))
    return sample_color(rng)


def _sample_slogan(
    canvas: Canvas, font_size: float, max_width: float
) -> tuple[Typesetter, TextBlock | None]:
    """Return a typesetter and its line of up to three words, which is None if no word fits."""
    rng, script = canvas.rng, canvas.sample_script()
    tracking = rng.uniform(-0.03, 0.05)
    if script in SHAPED_SCRIPTS:
        tracking = 0
    elif rng.bernoulli(0.3 if script in CJK_SCRIPTS else 0.1):
        tracking = rng.uniform(0.1, 0.85 if script in CJK_SCRIPTS else 0.5)
    style = rng.choice(("upper", "upper", "title", "prose", "number"))
    typesetter = canvas.sample_typesetter(
        font_size, script, style=style, tracking=tracking, body_text=False
    )
    line = typesetter.sample_line(max_width, rng.choice((1, 1, 2, 3)))
    return typesetter, typesetter.build_block([line])


def _draw_line_stack(element: _Element) -> None:
    """Draw closely spaced lines of different fonts and sizes, some with a banner or a bullet."""
    canvas, rng = element.canvas, element.rng
    max_width = rng.uniform(70, 300)
    slogans = [
        _sample_slogan(canvas, canvas.sample_font_size(9, max_width / 4), max_width)
        for _ in range(rng.randint(1, 5))
    ]
    rows = [
        (typesetter.font_size, block, rng.bernoulli(0.25)) for typesetter, block in slogans if block
    ]
    if not rows:
        return
    row_gap = rng.uniform(1, 5)
    row_heights = [
        block.scaled_size[1] + row_gap + 0.4 * font_size * has_banner
        for font_size, block, has_banner in rows
    ]
    width, height = max(block.scaled_size[0] for _, block, _ in rows), sum(row_heights)
    # The horizontal padding is large, so that two elements in one row never resemble one line.
    padding = max(font_size for font_size, _, _ in rows)
    if not element.reserve_region(width + 2 * padding, height + 4, rotation_probability=0.2):
        return
    if rng.bernoulli(0.5):
        panel = _build_superellipse(width + 14, height + 4, 30)
        element.draw_polygon(panel, _sample_accent_color(rng))
    alignment, y = rng.choice((0, 0, 0.5, 0.5, 1)), -height / 2
    for (font_size, block, has_banner), row_height in zip(rows, row_heights):
        text_width = block.scaled_size[0]
        x, y = (alignment - 0.5) * (width - text_width), y + row_height / 2
        if has_banner:
            banner_size = (text_width + 1.2 * font_size, row_height - row_gap)
            banner = _build_superellipse(*banner_size, rng.uniform(6, 30)) + np.array([x, y])
            element.draw_polygon(banner, _sample_accent_color(rng), rng.choice((0, 0, 0, 1)))
        elif rng.bernoulli(0.12):
            bullet_x, bullet_y, _ = element.matrix @ (x - text_width / 2 - 0.6 * font_size, y, 1)
            left, top = bullet_x - font_size / 4, bullet_y - font_size / 4
            draw_icon(canvas, left, top, font_size / 2, _sample_accent_color(rng))
        element.draw_text(block, element.build_warp(block, x, y), font_size)
        y += row_height / 2


def _draw_badge(element: _Element) -> None:
    """Draw a disc, ring or rounded box that contains a character, a short word or an icon."""
    canvas, rng = element.canvas, element.rng
    font_size = canvas.sample_font_size(12, 70)
    style = rng.choice(("single", "single", "upper"))
    typesetter = canvas.sample_typesetter(font_size, style=style, body_text=False)
    if typesetter.script == "latin" and rng.bernoulli(0.3):
        typesetter.style = "mark"
    if (block := typesetter.build_block([typesetter.sample_line(3 * font_size, 1)])) is None:
        return
    exponent, (width, height) = rng.choice((2, 2, 4, 20)), block.scaled_size
    # At a scale of 2 ** (1 / exponent), the shape would touch the block's corners.
    scale = 2 ** (1 / exponent) * rng.uniform(1.05, 1.5)
    width, height = max(width, height) * scale, max(height, 0.6 * width) * scale
    if not element.reserve_region(width + font_size, height + 4, rotation_probability=0.15):
        return
    shape = _build_superellipse(width, height, exponent)
    border_width = 1 + int(font_size * rng.random() / 12)
    if is_filled := rng.bernoulli(0.75):
        element.draw_polygon(shape, _sample_accent_color(rng))
    if not is_filled or rng.bernoulli(0.3):
        element.draw_polygon(shape, _sample_accent_color(rng), border_width)
    warp = element.build_warp(block, 0, 0)
    if rng.bernoulli(0.85):
        element.draw_text(block, warp, typesetter.font_size)
    else:
        x, y = element.matrix[:2, 2] - height / 3
        background, _ = element.measure_background(block, warp)
        color = sample_contrasting_color(rng, compute_luma(background))
        draw_icon(canvas, x, y, height / 1.5, color)


def _draw_seal(element: _Element) -> None:
    """Draw a disc with curved text along its top and bottom, and straight text in its center."""
    canvas, rng = element.canvas, element.rng
    font_size = canvas.sample_font_size(10, 26)
    radius = font_size * rng.uniform(2.2, 4.5)
    diameter = 2 * (radius + font_size)
    if not element.reserve_region(diameter, diameter, rotation_probability=0.3):
        return
    disc = _build_superellipse(diameter, diameter, 2)
    element.draw_polygon(disc, _sample_accent_color(rng), rng.choice((0, 0, 0, 1, 2)))
    for bend_sign in (1, -1, 0):  # The top arc, the bottom arc and the center.
        max_width = 2.2 * radius if bend_sign else 1.6 * (radius - font_size)
        slogan_size = font_size if bend_sign else max_width * rng.uniform(0.25, 0.45)
        typesetter, block = _sample_slogan(canvas, slogan_size, max_width)
        if block:
            warp = element.build_warp(block, 0, -bend_sign * radius, bend_sign * radius)
            element.draw_text(block, warp, typesetter.font_size)


def _draw_watermark(element: _Element) -> None:
    """Draw a semi-transparent line of text."""
    canvas, rng = element.canvas, element.rng
    font_size = canvas.sample_font_size(16, 50)
    typesetter, block = _sample_slogan(canvas, font_size, rng.uniform(120, 340))
    if block is None:
        return
    width, height = block.scaled_size[0] + 2 * typesetter.font_size, 1.4 * typesetter.font_size
    if not element.reserve_region(width, height, rotation_probability=0.3):
        return
    warp, original_image = element.build_warp(block, 0, 0), canvas.image.copy()
    background, background_std = element.measure_background(block, warp)
    canvas.draw_text(block, warp, sample_contrasting_color(rng, compute_luma(background), 110))
    opacity = min(rng.uniform(0.15, 0.5) + background_std / 90, 1)
    canvas.image = cv2.addWeighted(canvas.image, opacity, original_image, 1 - opacity, 0)


_ELEMENT_WEIGHTS = {_draw_line_stack: 5, _draw_badge: 2.5, _draw_seal: 1, _draw_watermark: 1}


def draw_advert(canvas: Canvas) -> None:
    """Draw the `advert` scene type: stacks of lines, badges, seals and watermarks."""
    rng, occupied = canvas.rng, list[shapely.Polygon]()
    if rng.bernoulli(0.7):
        draw_background(canvas)
    else:
        canvas.fill_background(sample_color(rng))
    for _ in range(math.ceil(rng.uniform(3, 9) * canvas.tile_count)):
        draw_element = rng.choose_key(_ELEMENT_WEIGHTS)
        draw_element(_Element(canvas, occupied))
