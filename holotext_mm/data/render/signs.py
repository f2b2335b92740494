"""Scene text: signs, isolated characters and huge letters."""

import math

import cv2
import numpy as np
import shapely

from .backgrounds import draw_background
from .canvas import Canvas
from .colors import compute_luma, sample_color, sample_contrasting_color
from .layout import TextBlock, Typesetter
from .patterns import draw_pattern
from .random_source import RandomSource
from .text import CJK_SCRIPTS, SHAPED_SCRIPTS
from .warp import Warp, build_similarity

_POSE_WEIGHTS = dict(horizontal=0.42, perspective=0.22, rotated=0.14, curved=0.15, vertical=0.07)
_MILD_POSE_WEIGHTS = dict(horizontal=0.75, perspective=0.17, rotated=0.08)
_PLACEMENT_ATTEMPTS = 6
_MAX_BACKGROUND_STD = 42  # Gray levels. Text on a more varied background always gets a panel.
_MIN_EFFECT_FONT_SIZE = 18  # Pixels. Smaller text has no outline, shadow or texture.


def _sample_pose_warp(rng: RandomSource, block: TextBlock, em: int, pose: str) -> Warp:
    """Return a random warp of the given pose that maps the block's center to the origin."""
    height, width = block.mask.shape
    angle = rng.gauss(0, 0.12 if pose == "perspective" else 0.04) * rng.bernoulli(0.7)
    if pose == "rotated" or (pose == "curved" and rng.bernoulli(0.3)):
        angle = rng.uniform(-1, 1) * rng.choice((0.8, math.pi / 2, math.pi))
    elif pose == "vertical":
        angle += math.pi / 2
    homography = np.diag([rng.log_uniform(0.6, 1.4) if rng.bernoulli(0.4) else 1, 1, 1.0])
    if pose == "perspective":
        homography[0, :2] = rng.uniform(0.55, 1), rng.gauss(0, 0.2)
        homography[1, 0] = rng.gauss(0, 0.15)
        # Dividing by the padded size keeps the horizon far from the sign's panel.
        homography[2, 0] = rng.uniform(-0.6, 0.6) / (width + 2 * em)
        homography[2, 1] = rng.uniform(-0.25, 0.25) / (height + em)
    radius = 0.0
    if pose == "curved":
        direction = rng.choice((1, 1, -1))
        radius = direction * max(width / rng.uniform(0.6, 2.8), height / 2 + 1.6 * em)
    centering = build_similarity(-width / 2, -height / 2)
    matrix = build_similarity(0, 0, block.scale, angle) @ homography @ centering
    return Warp(matrix, radius, (width / 2, height / 2))


def _draw_panel(canvas: Canvas, typesetter: Typesetter, block: TextBlock, warp: Warp) -> float:
    """Draw a uniform panel for the block, sometimes with a border, and return its luma."""
    rng, (height, width) = canvas.rng, block.mask.shape
    color = sample_color(rng)
    pad_x_ems, pad_y_ems = rng.uniform(0.2, 0.9), rng.uniform(0.12, 0.35)
    pad_x, pad_y = pad_x_ems * typesetter.em, pad_y_ems * typesetter.em
    box, luma = (-pad_x, -pad_y, width + pad_x, height + pad_y), compute_luma(color)
    canvas.draw_box(warp, box, color)
    if pad_y_ems > 0.2 and rng.bernoulli(0.45):
        border_color = sample_contrasting_color(rng, luma)
        canvas.draw_box(warp, box, border_color, 1 + int(typesetter.font_size * rng.random() / 16))
    return luma


def _draw_sign(
    canvas: Canvas, typesetter: Typesetter, block: TextBlock, warp: Warp, panel_probability: float
) -> None:
    """Draw a block in colors that are legible on the background at its position."""
    rng, font_size = canvas.rng, typesetter.font_size
    window = canvas.compute_window(warp.transform_box(block.box))
    if window is None:
        return
    x0, y0, x1, y1 = window
    mean, std = cv2.meanStdDev(cv2.cvtColor(canvas.image[y0:y1, x0:x1], cv2.COLOR_RGB2GRAY))
    background_luma, background_std = mean.item(), std.item()
    if background_std > _MAX_BACKGROUND_STD or rng.bernoulli(panel_probability):
        background_luma, background_std = _draw_panel(canvas, typesetter, block, warp), 0
    min_contrast = 35 + 2 * background_std + 250 / font_size
    color = sample_contrasting_color(rng, background_luma, min_contrast)
    text_luma = compute_luma(color)
    outline = shadow = texture_color = None
    if font_size > _MIN_EFFECT_FONT_SIZE and rng.bernoulli(0.3):
        effect_color = sample_contrasting_color(rng, text_luma, 90)
        effect_width = math.ceil(font_size * rng.uniform(0.01, 0.05))
        if rng.bernoulli(0.5):
            outline = (effect_color, effect_width)
        else:
            shadow = (effect_color, rng.choice((-2, -1, 1, 2)) * effect_width)
    if font_size > _MIN_EFFECT_FONT_SIZE and rng.bernoulli(0.25):
        texture_color = sample_contrasting_color(rng, background_luma, 20 + background_std)
        if (compute_luma(texture_color) > background_luma) != (text_luma > background_luma):
            texture_color = None  # A blend of the two colors could equal the background.
    canvas.draw_text(block, warp, color, outline, shadow, texture_color)


def _draw_sign_without_overlap(
    canvas: Canvas,
    occupied: list[shapely.Polygon],
    typesetter: Typesetter,
    block: TextBlock | None,
    pose: str,
    panel_probability: float = 0.4,
) -> None:
    """Draw a block outside the `occupied` regions and append its region, or skip the block."""
    if block is None:
        return
    height, width = block.mask.shape
    warp = _sample_pose_warp(canvas.rng, block, typesetter.em, pose)
    # The horizontal padding is large, so that two signs in one row never resemble one line.
    pad_x, pad_y = 1.2 * typesetter.em, 0.4 * typesetter.em
    padded_polygon = warp.transform_box((-pad_x, -pad_y, width + pad_x, height + pad_y))
    inset = 0.02 if occupied else 0.25  # The first sign is always near the center.
    for _ in range(_PLACEMENT_ATTEMPTS):
        x, y = canvas.sample_position(inset, 1 - inset)
        region = shapely.polygons(padded_polygon + np.array([x, y]))
        if not any(region.intersects(other) for other in occupied):
            occupied.append(region)
            translated_warp = warp._replace(matrix=build_similarity(x, y) @ warp.matrix)
            _draw_sign(canvas, typesetter, block, translated_warp, panel_probability)
            return


def _sample_sign_typesetter(
    canvas: Canvas, font_size: float, script: str | None = None, vertical: bool = False
) -> Typesetter:
    rng = canvas.rng
    style = "upper" if vertical else rng.choice(("upper", "upper", "title", "title", "prose"))
    tracking = rng.uniform(-0.02, 0.04)
    if style == "upper" and not vertical and rng.bernoulli(0.25):
        tracking = rng.log_uniform(0.08, 0.6)
    script = script or canvas.sample_script()
    if script in SHAPED_SCRIPTS:
        tracking = 0  # Joined letters cannot be spaced.
    return canvas.sample_typesetter(
        font_size, script, style=style, tracking=tracking, vertical=vertical, body_text=False
    )


def draw_signs(canvas: Canvas) -> None:
    """Draw the `scene` scene type: signs of one to five lines, in all poses."""
    rng, occupied = canvas.rng, list[shapely.Polygon]()
    draw_background(canvas)
    if rng.bernoulli(0.2):
        draw_pattern(canvas)
    max_font_size = min(max(64, 0.12 * min(canvas.width, canvas.height)), 160)
    for _ in range(math.ceil(rng.uniform(1.5, 6) * canvas.tile_count**0.75)):
        script = canvas.sample_script()
        is_cjk = script in CJK_SCRIPTS
        pose = "vertical" if is_cjk and rng.bernoulli(0.12) else rng.choose_key(_POSE_WEIGHTS)
        vertical = pose == "vertical" and script not in SHAPED_SCRIPTS and rng.bernoulli(0.85)
        font_size = canvas.sample_font_size(13 if is_cjk else 11, max_font_size)
        typesetter = _sample_sign_typesetter(canvas, font_size, script, vertical)
        max_width = 1.3 * max(canvas.width, canvas.height)
        width = min(typesetter.font_size * rng.uniform(4, 16), max_width)
        line_counts = (1, 1, 2) if pose in ("curved", "vertical") else (1, 1, 1, 2, 2, 3, 5)
        lines = [
            typesetter.sample_line(width, rng.choice((1, 2, 2, 3, 5)))
            for _ in range(rng.choice(line_counts))
        ]
        block = typesetter.build_block(
            lines, min_line_gap=rng.log_uniform(0.07, 0.6), alignment=rng.choice((0, 0.5, 0.5))
        )
        block = block or typesetter.build_block([[typesetter.sample_word()]])
        _draw_sign_without_overlap(canvas, occupied, typesetter, block, pose)


def _draw_uniform_or_textured_background(canvas: Canvas) -> None:
    rng = canvas.rng
    if rng.bernoulli(0.5):
        draw_background(canvas)
    else:
        canvas.fill_background((255, 255, 255) if rng.bernoulli(0.4) else sample_color(rng))


def draw_isolated_characters(canvas: Canvas) -> None:
    """Draw the `lone` scene type: isolated letters and digits."""
    rng, occupied = canvas.rng, list[shapely.Polygon]()
    _draw_uniform_or_textured_background(canvas)
    for _ in range(math.ceil(rng.uniform(0.3, 7) * canvas.tile_count**0.75)):
        font_size = canvas.sample_font_size(10, 100)
        typesetter = canvas.sample_typesetter(font_size, style="single", body_text=False)
        block = typesetter.build_block([[typesetter.sample_word()]])
        pose = rng.choose_key(_MILD_POSE_WEIGHTS)
        _draw_sign_without_overlap(canvas, occupied, typesetter, block, pose, panel_probability=0.2)


def draw_huge_text(canvas: Canvas) -> None:
    """Draw the `huge` scene type: up to two lines, from 60 pixels high to the image's size."""
    rng = canvas.rng
    _draw_uniform_or_textured_background(canvas)
    # Capital letters are about 0.72 em high.
    font_size = canvas.sample_font_size(80, max(80, 1.3 * min(canvas.width, canvas.height)))
    typesetter = _sample_sign_typesetter(canvas, font_size)
    width = canvas.width * rng.uniform(1, 2)
    lines = [typesetter.sample_line(width, 2) for _ in range(rng.choice((1, 1, 2)))]
    if not any(lines) or rng.bernoulli(0.15):
        typesetter.style = "single"
        lines = [[typesetter.sample_word()]]
    block = typesetter.build_block(lines, min_line_gap=rng.uniform(0.08, 0.3), alignment=0.5)
    pose = rng.choose_key(_MILD_POSE_WEIGHTS)
    _draw_sign_without_overlap(canvas, [], typesetter, block, pose, panel_probability=0.2)
