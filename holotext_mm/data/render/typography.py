"""Scene types of special typography: drop caps, dot-matrix print, comb boxes and vertical text."""

import math
import string
from dataclasses import replace

import cv2
import numpy as np

from .canvas import Canvas
from .glyphs import TextBitmap, get_word_rasterizer, join_bitmaps
from .layout import Typesetter
from .sheet import Sheet, sample_skewed_sheet
from .text import UNSPACED_SCRIPTS
from .warp import Warp, build_similarity

_CAP_HEIGHT = 0.7  # Ems.


def _sample_blank_sheet(canvas: Canvas) -> Sheet:
    sheet, paper_color = sample_skewed_sheet(canvas)
    canvas.fill_background(paper_color)
    return sheet


def _rasterize_chars(typesetter: Typesetter, chars: str) -> TextBitmap:
    rasterize = get_word_rasterizer(typesetter.em, True)
    font_path, em, script = typesetter.font_path, typesetter.em, typesetter.script
    return rasterize(font_path, em, script, tuple(chars), 0.0, typesetter.vertical)


def _draw_prose(
    sheet: Sheet, typesetter: Typesetter, x: float, y: float, widths: list[float], line_pitch: float
) -> None:
    """Draw lines in which one word in six is a single letter, as "I" and "a" are in English."""
    rng = typesetter.rng
    lines = [
        [
            _rasterize_chars(typesetter, rng.choice("IIaaA1")) if rng.bernoulli(1 / 6) else word
            for word in typesetter.sample_line(width)
        ]
        for width in widths
    ]
    if block := typesetter.build_block(lines, line_pitch, min_line_gap=0):
        sheet.canvas.draw_text(block, sheet.build_warp(x, y, block.scale), sheet.text_color)


def draw_drop_caps(canvas: Canvas) -> None:
    """Draw the `drop_cap` scene type. Each initial is a word and a line of its own."""
    rng, sheet = canvas.rng, _sample_blank_sheet(canvas)
    body = canvas.sample_typesetter(canvas.sample_font_size(11, 44), "latin")
    font_size, line_pitch = body.font_size, rng.triangular(1.05, 1.6, 1.15)
    x, y = canvas.width * rng.uniform(0.02, 0.3), font_size * rng.uniform(-0.5, 1)
    width = canvas.width * rng.uniform(0.9, 1.1) - x
    while y < canvas.height:
        indented_count, full_count = rng.randint(2, 4), rng.randint(0, 3)
        last_baseline = y + indented_count * line_pitch * font_size
        initial_size = font_size * (1 + (indented_count - 1) * line_pitch / _CAP_HEIGHT)
        initial = replace(body, font_size=initial_size * rng.uniform(0.9, 1.05))
        block = initial.build_block([[_rasterize_chars(initial, rng.choice("ABDEHILMNOSTTWY"))]])
        assert block is not None
        initial_width, initial_height = block.scaled_size
        warp = sheet.build_warp(x, last_baseline - initial_height, block.scale)
        canvas.draw_text(block, warp, sheet.text_color)
        indent = initial_width + font_size * rng.uniform(0.05, 0.5)
        _draw_prose(sheet, body, x + indent, y, [width - indent] * indented_count, line_pitch)
        _draw_prose(sheet, body, x, last_baseline, [width] * full_count, line_pitch)
        y = last_baseline + (full_count * line_pitch + rng.uniform(0.4, 1.5)) * font_size


def _convert_to_dots(word: TextBitmap, dot_pitch: float, dot_diameter: float) -> TextBitmap:
    """Resample the glyphs on a grid of `dot_pitch` mask pixels, with one disk per grid cell.

    `dot_diameter` is a fraction of `dot_pitch`.
    """
    size = word.mask.shape[::-1]
    grid_size = [max(1, round(side / dot_pitch)) for side in size]
    coverage = cv2.resize(word.mask, grid_size, interpolation=cv2.INTER_AREA)
    has_dot = (coverage > 0.4 * coverage.max()).view(np.uint8)
    cells = cv2.resize(has_dot, size, interpolation=cv2.INTER_NEAREST)
    dx, dy = (np.arange(side) * count / side % 1 - 0.5 for side, count in zip(size, grid_size))
    disks = ((dot_diameter / 2 - np.hypot(dx, dy[:, None])) * dot_pitch + 0.5).clip(0, 1)
    mask = (255 * cells * disks).astype(np.uint8)
    x, y, width, height = cv2.boundingRect(mask)
    boundaries = [boundary * width / size[0] for boundary in word.boundaries]
    mask = mask[y : y + height, x : x + width]
    return word._replace(mask=mask, top=word.top + y, boundaries=boundaries)


def draw_dot_matrix(canvas: Canvas) -> None:
    """Draw the `dot_matrix` scene type: lines whose glyphs consist of separate dots."""
    rng, sheet = canvas.rng, _sample_blank_sheet(canvas)
    y, dot_diameter = rng.uniform(0, 30), rng.uniform(0.4, 1)
    while y < canvas.height:
        font_size = canvas.sample_font_size(22, min(130, canvas.width / 3))
        x = canvas.width * rng.uniform(-0.1, 0.3)
        typesetter = canvas.sample_typesetter(font_size, "latin")
        # Dots need a fine mask, so the text is rasterized at 64 pixels per em or more.
        style = rng.choice(("upper", "upper", "number"))
        typesetter = replace(typesetter, font_size=max(font_size, 64), style=style, tracking=0.08)
        zoom = font_size / typesetter.font_size
        dot_pitch = typesetter.em * _CAP_HEIGHT / rng.choice((7, 7, 9))
        words = typesetter.sample_line((canvas.width - x) / zoom)
        words = [_convert_to_dots(word, dot_pitch, dot_diameter) for word in words]
        if block := typesetter.build_block([words]):
            block = block._replace(scale=block.scale * zoom)
            canvas.draw_text(block, sheet.build_warp(x, y, block.scale), sheet.text_color)
        y += font_size * rng.uniform(1.1, 2)


def _draw_comb_field(sheet: Sheet, typesetter: Typesetter, x: float, y: float) -> float:
    """Draw a row of boxes with one character in each, and return the y coordinate below it."""
    rng, font_size, scale = typesetter.rng, typesetter.font_size, typesetter.scale
    cell_width, cell_height = font_size * rng.uniform(1, 1.6), font_size * rng.uniform(1.2, 1.8)
    alphabet = rng.choice((string.digits, string.ascii_uppercase))
    glyphs = [_rasterize_chars(typesetter, rng.choice(alphabet)) for _ in range(rng.randint(3, 14))]
    advance = cell_width / scale
    centered_glyphs = [
        glyph._replace(left=round((advance - glyph.mask.shape[1]) / 2), advance=advance)
        for glyph in glyphs
    ]
    word = join_bitmaps(centered_glyphs, 0)
    box_top = y + cell_height * rng.choice((0, 0, 0.7))  # Some combs have only short ticks.
    border_width = rng.choice((1, 1, 2))
    for index in range(len(glyphs) + rng.randint(0, 4)):
        left, right = x + index * cell_width, x + (index + 1) * cell_width
        for edge in (left, right):
            sheet.draw_box(edge, box_top, edge + border_width - 1, y + cell_height)
        for edge in (y, y + cell_height) if box_top == y else (y + cell_height,):
            sheet.draw_box(left, edge, right, edge + border_width - 1)
    if block := typesetter.build_block([[word]]):
        top = y + (cell_height - block.scaled_size[1]) / 2
        warp = sheet.build_warp(x + (word.left - 1) * scale, top, scale)
        sheet.canvas.draw_text(block, warp, sheet.text_color)
    return y + cell_height


def draw_comb_fields(canvas: Canvas) -> None:
    """Draw the `comb` scene type. The characters in one row of boxes are one word."""
    rng, sheet = canvas.rng, _sample_blank_sheet(canvas)
    entry = canvas.sample_typesetter(canvas.sample_font_size(13, 44), "latin")
    caption = canvas.sample_typesetter(entry.font_size * rng.uniform(0.7, 1), style="title")
    y = rng.uniform(-10, 20)
    while y < canvas.height:
        x = canvas.width * rng.uniform(0, 0.15)
        if rng.bernoulli(0.5):
            y = sheet.draw_lines(caption, x, y, [canvas.width / 2], 1.2, max_words=3)
        else:
            caption_width = caption.font_size * rng.uniform(3, 6)
            sheet.draw_lines(caption, x, y, [caption_width], 1.3, max_words=2)
            x += caption_width + entry.font_size
        y = _draw_comb_field(sheet, entry, x, y) + entry.font_size * rng.uniform(0.3, 1.5)


def _sample_vertical_column(typesetter: Typesetter, length: float) -> list[TextBitmap]:
    """Return one unspaced column with punctuation, of up to `length` scene pixels."""
    rng, em = typesetter.rng, typesetter.em
    is_japanese = typesetter.script == "japanese"
    bitmaps: list[TextBitmap] = []
    while (remaining := length / typesetter.scale - sum(b.advance for b in bitmaps)) > 2 * em:
        if (word := typesetter.sample_word()).advance > remaining:
            break
        bitmaps.append(word)
        if is_japanese and rng.bernoulli(0.2):  # The long-vowel mark runs along the column.
            mark = _rasterize_chars(replace(typesetter, vertical=False), "一")
            bitmaps.append(mark._replace(text="ー", top=-len(mark.mask) // 2))
        if rng.bernoulli(0.45):  # Commas and periods lie in the top right corner of their cell.
            mark = _rasterize_chars(typesetter, rng.choice("、。" if is_japanese else "，。"))
            bitmaps.append(mark._replace(left=em // 16, top=-round(0.45 * em)))
    return [join_bitmaps(bitmaps, 0)] if bitmaps else []


def draw_vertical_text(canvas: Canvas) -> None:
    """Draw the `vertical` scene type: columns of Japanese or Chinese, from right to left."""
    rng, sheet = canvas.rng, _sample_blank_sheet(canvas)
    scripts = [script for script in UNSPACED_SCRIPTS if script in canvas.script_weights]
    font_size = canvas.sample_font_size(13, 48)
    script = rng.choice(scripts or ["latin"])
    typesetter = canvas.sample_typesetter(font_size, script, style="title", vertical=True)
    top, line_pitch = canvas.height * rng.uniform(-0.05, 0.15), rng.uniform(1.25, 2)
    length = canvas.height * rng.uniform(0.85, 1.05) - top
    sample_column = _sample_vertical_column if scripts else Typesetter.sample_line
    columns = [
        sample_column(typesetter, length * min(1, rng.uniform(0.3, 3)))
        for _ in range(math.ceil(canvas.width / (line_pitch * font_size)))
    ]
    if block := typesetter.build_block(columns, line_pitch):
        matrix = sheet.matrix @ build_similarity(canvas.width, top, block.scale, math.pi / 2)
        canvas.draw_text(block, Warp(matrix), sheet.text_color)
