"""The `handwriting` scene type: notes and signatures in pen or pencil, on plain or ruled paper."""

import math
import re
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import skimage

from .canvas import SUBPIXEL_BITS, SUBPIXEL_SCALE, Canvas
from .colors import Color, compute_luma, sample_color_with_luma
from .fonts import FontFamilies
from .glyphs import TextBitmap
from .layout import TextBlock, Typesetter
from .random_source import RandomSource
from .sheet import Sheet, sample_skewed_sheet
from .warp import Warp, build_similarity

_HANDWRITING_FONT_NAMES = re.compile(
    "dkg|ecolier|joscelyn|becausewe|breip|femkeklaver|humor|kristi|rufscript|dancing|kaushan"
    "|delphine|stevehand|tomson|z003",
    re.IGNORECASE,
)
# The peak of a cursive loop above the baseline, in ems: x-height, ascender and descender.
_LOOP_HEIGHT_WEIGHTS = {0.35: 6.5, 0.8: 2.3, -0.45: 1.2}
_POINTS_PER_LOOP = 16


@cache
def _find_handwriting_fonts(families: FontFamilies) -> list[str]:
    return [path for paths in families for path in paths if _HANDWRITING_FONT_NAMES.search(path)]


def _sample_cursive_word(
    rng: RandomSource, em: int, slant: float, stroke_width: int, is_signature: bool
) -> TextBitmap:
    """Rasterize an illegible word as one stroke, with one loop or arch per character."""
    loop_count = rng.randint(3, 10) if is_signature else rng.randint(2, 8)
    phase = np.linspace(0, 2 * np.pi, _POINTS_PER_LOOP, endpoint=False)
    loops, cursor, char_ends = [], 0.0, []
    for index in range(loop_count):
        height = rng.choose_key(_LOOP_HEIGHT_WEIGHTS) * rng.uniform(0.7, 1.25)
        advance, loop_width = rng.uniform(0.22, 0.42), rng.uniform(-0.1, 0.2)
        if is_signature and (index == 0 or rng.bernoulli(0.1)):  # A capital letter.
            height, advance, loop_width = rng.uniform(0.8, 1.3), 1.5 * advance, rng.uniform(0, 0.45)
        x = cursor + advance * phase / (2 * np.pi) + loop_width * np.sin(phase)
        y = -height * (1 - np.cos(phase)) / 2 + rng.gauss(0, 0.05) * np.sin(phase)
        loops.append(np.column_stack([x, y]))
        cursor += advance
        char_ends.append(cursor)
    if is_signature and rng.bernoulli(0.6):  # A flourish that returns below or through the name.
        progress = np.linspace(0, 1, 2 * _POINTS_PER_LOOP)
        x = cursor * (1 - rng.uniform(0.5, 1) * progress**2) + 0.4 * np.sin(np.pi * progress)
        loops.append(np.column_stack([x, rng.uniform(-0.3, 0.35) * np.sqrt(progress)]))
    points = np.concatenate(loops) * em
    points[:, 0] -= slant * points[:, 1]
    origin = np.floor(points.min(0) - stroke_width / 2)
    width, height = np.ceil(points.max(0) + stroke_width / 2 - origin).astype(int) + 1
    mask = np.zeros((height, width), np.uint8)
    polyline = np.rint((points - origin) * SUBPIXEL_SCALE).astype(np.int32)
    cv2.polylines(mask, [polyline], False, 255, stroke_width, cv2.LINE_AA, SUBPIXEL_BITS)
    boundaries = [0, *(end / cursor * width for end in char_ends)]
    return TextBitmap("x" * loop_count, mask, 0, int(origin[1]), width, boundaries)


def _sample_cursive_line(
    typesetter: Typesetter, word_count: int, is_signature: bool
) -> list[TextBitmap]:
    rng, em = typesetter.rng, typesetter.em
    stroke_width = max(1, round(rng.log_uniform(0.9, 2.8) / typesetter.scale))
    slant = rng.uniform(-0.1, 0.6)
    return [
        _sample_cursive_word(rng, em, slant, stroke_width, is_signature) for _ in range(word_count)
    ]


def _thin_strokes(block: TextBlock, stroke_width: int) -> TextBlock:
    """Replace the glyphs by their skeletons, drawn `stroke_width` mask pixels wide."""
    skeleton = skimage.morphology.skeletonize(block.mask > 100).astype(np.uint8) * 255
    mask = cv2.dilate(skeleton, np.ones((stroke_width, stroke_width), np.uint8))
    return block._replace(mask=cv2.GaussianBlur(mask, (3, 3), 0.6))


def _sample_handwritten_block(canvas: Canvas, font_size: float, width: float) -> TextBlock | None:
    """Return a signature, or up to three lines of cursive strokes or of a handwriting font."""
    rng = canvas.rng
    typesetter = canvas.sample_typesetter(font_size, "latin")
    font_paths = _find_handwriting_fonts(canvas.fonts["latin"])
    if rng.bernoulli(0.3):
        return typesetter.build_block([_sample_cursive_line(typesetter, rng.randint(1, 2), True)])
    line_count, line_pitch = rng.randint(1, 3), rng.uniform(0.9, 1.6)
    if not font_paths or rng.bernoulli(0.25):
        word_count = max(1, int(width / (2 * font_size)))
        lines = [_sample_cursive_line(typesetter, word_count, False) for _ in range(line_count)]
        return typesetter.build_block(lines, line_pitch)
    typesetter = replace(typesetter, font_path=rng.choice(font_paths))
    lines = [typesetter.sample_line(width * rng.uniform(0.6, 1)) for _ in range(line_count)]
    block = typesetter.build_block(lines, line_pitch)
    if block is not None and font_size > 32 and rng.bernoulli(0.7):
        return _thin_strokes(block, max(2, round(rng.uniform(1.2, 2.8) / block.scale)))
    return block


def _draw_ruling(sheet: Sheet, paper_color: Color) -> None:
    """Draw the horizontal lines of ruled paper, and sometimes the vertical ones of a grid."""
    canvas, rng = sheet.canvas, sheet.canvas.rng
    color = sample_color_with_luma(rng, compute_luma(paper_color) - rng.uniform(20, 90), 0.4)
    pitch = rng.uniform(14, 50)
    for y in np.arange(rng.uniform(0, pitch), canvas.height, pitch):
        sheet.draw_box(-pitch, y, canvas.width + pitch, y, color=color)
    if rng.bernoulli(0.25):
        for x in np.arange(rng.uniform(0, pitch), canvas.width, pitch):
            sheet.draw_box(x, -pitch, x, canvas.height + pitch, color=color)


def draw_handwriting(canvas: Canvas) -> None:
    """Draw the `handwriting` scene type. Printed lines and signature rules lie between notes."""
    rng, (sheet, paper_color) = canvas.rng, sample_skewed_sheet(canvas)
    canvas.fill_background(paper_color)
    if rng.bernoulli(0.5):
        _draw_ruling(sheet, paper_color)
    paper_luma, text_color = compute_luma(paper_color), sheet.text_color
    if paper_luma > 150 and rng.bernoulli(0.35):  # Pencil.
        text_color = sample_color_with_luma(rng, paper_luma - rng.uniform(55, 110), 0.05)
    y = rng.uniform(-10, 30)
    while y < canvas.height:
        x = canvas.width * rng.uniform(-0.1, 0.4)
        if canvas.words and rng.bernoulli(0.25):
            typesetter = canvas.sample_typesetter(canvas.sample_font_size(11, 22))
            y = sheet.draw_lines(typesetter, x, y, [canvas.width - x] * rng.randint(1, 2), 1.3)
            continue
        font_size = canvas.sample_font_size(18, 110)
        block = _sample_handwritten_block(canvas, font_size, canvas.width - x)
        if block is None:
            y += font_size
            continue
        width, height = block.scaled_size
        angle = rng.gauss(-0.1, 0.25) if rng.bernoulli(0.3) else rng.gauss(0, 0.03)
        rise = width * math.sin(angle)
        if rng.bernoulli(0.2):
            rule_y = y + height * rng.uniform(0.6, 1) - min(rise, 0)
            sheet.draw_box(x - font_size, rule_y, x + width + font_size, rule_y)
        matrix = sheet.matrix @ build_similarity(x, y - min(rise, 0), block.scale, angle)
        canvas.draw_text(block, Warp(matrix), text_color)
        y += height + abs(rise) + font_size * rng.uniform(0.05, 0.6)
