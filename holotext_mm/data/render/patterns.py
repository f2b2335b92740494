"""Hard negatives: icons, barcodes, QR codes and periodic patterns that resemble text."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from .canvas import SUBPIXEL_BITS, SUBPIXEL_SCALE, Canvas
from .colors import Color, compute_luma, sample_contrasting_color
from .random_source import RandomSource
from .warp import Warp, build_similarity

_PATTERN_TYPES = ("stripes", "fence", "grid", "windows", "barcode", "qr", "icons", "curves")


def sample_rigid_warp(canvas: Canvas) -> Warp:
    """Return a random rotation, followed by a translation to a random point of the canvas."""
    rng = canvas.rng
    angle = rng.choice((0, 0, math.pi / 2, rng.gauss(0, 0.1), rng.uniform(0, math.pi)))
    x, y = rng.random() * canvas.width, rng.random() * canvas.height
    return Warp(build_similarity(x, y, 1, angle))


def draw_icon(canvas: Canvas, x: float, y: float, size: float, color: Color) -> None:
    """Draw a random icon in the square of `size` pixels whose top left is (x, y).

    Rings and crosses are excluded, because they are also characters.
    """
    rng = canvas.rng
    shape = rng.choice(("menu", "polygon", "polygon", "star"))
    if shape == "menu":
        for top in (0.1, 0.45, 0.8):
            canvas.draw_box(Warp(build_similarity(x, y, size)), (0, top, 1, top + 0.06), color)
        return
    is_star = shape == "star"
    vertex_count = rng.choice((10, 16) if is_star else (3, 4, 6, 20))
    indices = np.arange(vertex_count)
    angles = indices * (2 * math.pi / vertex_count) + rng.randrange(8) * math.pi / 4
    radii = size / 2 * (1 - is_star * rng.uniform(0.25, 0.6) * (indices % 2))
    points = np.stack([x + radii * np.sin(angles), y + radii * np.cos(angles)], 1) + size / 2
    fixed_points = (points * SUBPIXEL_SCALE).astype(np.int32)
    cv2.fillPoly(canvas.image, [fixed_points], color, cv2.LINE_AA, SUBPIXEL_BITS)


def _sample_intervals(
    rng: RandomSource, length: float, period: float, duty_cycle: float | None
) -> list[list[float]]:
    """Return [start, end] intervals in 0..length. They are irregular if `duty_cycle` is None."""
    intervals, x = [], 0.0
    while x < length:
        width = period * (duty_cycle or rng.choice((0.25, 0.25, 0.5, 0.75)))
        intervals.append([x, min(x + width, length)])
        x += period if duty_cycle else width + period * rng.choice((0.3, 0.3, 0.6))
    return intervals


def _draw_bars(canvas: Canvas, warp: Warp, boxes: Sequence[Sequence[float]], color: Color) -> None:
    for points in np.rint(warp.transform_boxes(np.array(boxes)) * SUBPIXEL_SCALE).astype(np.int32):
        cv2.fillConvexPoly(canvas.image, points, color, cv2.LINE_8, SUBPIXEL_BITS)


def draw_barcode(canvas: Canvas, warp: Warp, width: float, height: float, color: Color) -> None:
    """Draw a random barcode in the box (0, 0, width, height), transformed by `warp`."""
    intervals = _sample_intervals(canvas.rng, width, canvas.rng.uniform(5, 9), None)
    _draw_bars(canvas, warp, [(x0, 0, x1 - 1, height) for x0, x1 in intervals], color)


def draw_qr_code(canvas: Canvas, warp: Warp, side: int) -> None:
    """Draw a random QR code of `side` pixels. A small one resembles a Chinese character."""
    rng = canvas.rng
    modules = cv2.QRCodeEncoder.create().encode(rng.randbytes(rng.randint(3, 40)).hex())
    code = cv2.resize(modules, (side, side), interpolation=cv2.INTER_AREA)
    brightness = min(rng.uniform(0.6, 1.4), 1)
    code = cv2.cvtColor(cv2.convertScaleAbs(code, alpha=brightness), cv2.COLOR_GRAY2RGB)
    size = (canvas.width, canvas.height)
    canvas.image = cv2.warpAffine(
        code, warp.matrix[:2], size, canvas.image, borderMode=cv2.BORDER_TRANSPARENT
    )


def draw_pattern(canvas: Canvas) -> None:
    """Draw one patch of a repetitive structure that causes false positives in detectors."""
    rng, warp = canvas.rng, sample_rigid_warp(canvas)
    mean_luma = compute_luma(cv2.mean(canvas.image[::8, ::8].copy()))
    color = sample_contrasting_color(rng, mean_luma, 25)
    width, height = rng.uniform(60, 400), rng.log_uniform(12, 300)
    warp = Warp(warp.matrix @ build_similarity(-width / 2, -height / 2))
    origin = warp.matrix[:2, 2]
    period, duty_cycle = rng.log_uniform(6, 40), rng.uniform(0.08, 0.6)
    columns = _sample_intervals(rng, width, period, duty_cycle)
    pattern_type = rng.choice(_PATTERN_TYPES)
    if pattern_type == "barcode":
        draw_barcode(canvas, warp, width / 2, min(height, 80), color)
    elif pattern_type == "qr":
        draw_qr_code(canvas, sample_rigid_warp(canvas), round(4 * period))
    elif pattern_type == "icons":
        x, y = origin[0], origin[1] + height / 2
        for index in range(rng.randint(1, 7)):
            draw_icon(canvas, x + index * period * (1.2 + duty_cycle), y, period, color)
    elif pattern_type == "curves":  # Smooth random walks, which resemble twigs.
        accelerations = np.random.default_rng(rng.getrandbits(32)).normal(0, period / 4, (8, 12, 2))
        paths = (accelerations.cumsum(1).cumsum(1) + origin + width / 2).astype(np.int32)
        cv2.polylines(canvas.image, list(paths), False, color, rng.randint(1, 3))
    elif pattern_type == "windows":
        rows = _sample_intervals(rng, height, period * rng.uniform(1, 2.5), 0.6)[:6]
        boxes = [(x0, y0, x1, y1) for x0, x1 in columns[:20] for y0, y1 in rows]
        _draw_bars(canvas, warp, boxes, color)
    else:
        row_period = period if pattern_type == "grid" else height * rng.uniform(0.4, 0.9)
        boxes = [(x0, 0, x1, height) for x0, x1 in columns]
        if pattern_type != "stripes":
            row_duty_cycle = min(duty_cycle, 0.2) * period / row_period
            rows = _sample_intervals(rng, height, row_period, row_duty_cycle)
            boxes += [(0, y0, width, y1) for y0, y1 in rows]
        _draw_bars(canvas, warp, boxes, color)
