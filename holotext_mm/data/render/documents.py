"""Printed and on-screen text: pages, receipts and screenshots."""

import math
from dataclasses import replace

import cv2
import numpy as np

from .backgrounds import draw_background
from .canvas import Canvas
from .colors import (
    Color,
    compute_luma,
    sample_color,
    sample_color_with_luma,
    sample_contrasting_color,
)
from .layout import Typesetter
from .patterns import draw_barcode, draw_icon
from .sheet import COLUMN_GAP, Sheet, sample_skewed_sheet
from .text import CJK_SCRIPTS, RIGHT_TO_LEFT_SCRIPTS, SHAPED_SCRIPTS

_PAGE_ELEMENT_WEIGHTS = dict(paragraph=7, heading=1.5, table=1.1, rule=0.5)
_WIDGET_WEIGHTS = dict(list=3, buttons=3, card=3, table=0.7)


def _sample_body_typesetter(
    canvas: Canvas, min_size: float, max_size: float, style: str = "prose"
) -> Typesetter:
    script = canvas.sample_script()
    if script in CJK_SCRIPTS or script in SHAPED_SCRIPTS:
        min_size *= 1.3  # These scripts need more pixels to be legible.
    font_size = canvas.sample_font_size(min_size, max_size)
    return canvas.sample_typesetter(font_size, script, style=style)


def _sample_margin(canvas: Canvas, side_length: int) -> float:
    """Return a margin in pixels. On a small canvas it is often negative, which crops the page."""
    is_cropped = canvas.tile_count < 4 and canvas.rng.bernoulli(0.5)
    return side_length * canvas.rng.uniform(*((-0.12, 0) if is_cropped else (0.02, 0.12)))


def _binarize_page(canvas: Canvas, paper_color: Color, text_color: Color) -> None:
    """Simulate a one-bit scan. The threshold is near the paper, to keep every stroke pixel."""
    gray = cv2.cvtColor(canvas.image, cv2.COLOR_RGB2GRAY)
    paper_luma, text_luma = compute_luma(paper_color), compute_luma(text_color)
    threshold = paper_luma + canvas.rng.uniform(0.25, 0.39) * (text_luma - paper_luma)
    canvas.image = cv2.cvtColor((gray > threshold) * np.uint8(255), cv2.COLOR_GRAY2RGB)


def draw_page(canvas: Canvas) -> None:
    """Draw the `page` scene type: paragraphs, headings, rules and tables in up to three columns."""
    rng, (sheet, paper_color) = canvas.rng, sample_skewed_sheet(canvas)
    canvas.fill_background(paper_color)
    min_size, max_size = (3, 7) if rng.bernoulli(0.12) else (8, 30)
    body = _sample_body_typesetter(canvas, min_size, max_size)
    font_size, line_pitch = body.font_size, rng.triangular(1.05, 1.9, 1.2)
    left, top = _sample_margin(canvas, canvas.width), _sample_margin(canvas, canvas.height)
    text_width = canvas.width - left - _sample_margin(canvas, canvas.width)
    bottom = canvas.height - top
    column_count = rng.randint(1, min(3, max(1, int(text_width / (11 * font_size)))))
    gap = font_size * COLUMN_GAP * rng.uniform(1.1, 1.5)
    width = (text_width + gap) / column_count - gap
    alignment = float(body.script in RIGHT_TO_LEFT_SCRIPTS)
    for column in range(column_count):
        x, y = left + column * (width + gap), top
        while (remaining_lines := int((bottom - y) / (line_pitch * font_size))) > 0 or y == top:
            element = rng.choose_key(_PAGE_ELEMENT_WEIGHTS)
            if element == "paragraph":
                line_count = min(remaining_lines, rng.randint(3, 16))
                widths = [width] * (line_count - 1) + [width * rng.uniform(0.3, 1)]
                y = sheet.draw_lines(body, x, y, widths, line_pitch, alignment)
                y += font_size * rng.random()
            elif element == "heading":
                heading_size = font_size * rng.uniform(1, 1.7 if column_count == 1 else 1.3)
                style = rng.choice(("title", "upper"))
                heading = canvas.sample_typesetter(heading_size, body.script, style=style)
                heading_alignment = rng.choice((alignment, 0.5))
                y = sheet.draw_lines(heading, x, y, [width], 1.3, heading_alignment, max_words=4)
            elif element == "table":
                row_count = min(remaining_lines // 2 + 1, rng.randint(2, 9))
                y = sheet.draw_table(body, x, y, width, row_count)
            else:
                rule_y = y + 0.4 * font_size
                sheet.draw_box(x, rule_y, x + width, rule_y + rng.randrange(2))
                y += 0.8 * font_size
    if font_size > 13 and rng.bernoulli(0.15):
        _binarize_page(canvas, paper_color, sheet.text_color)


def draw_receipt(canvas: Canvas) -> None:
    """Draw the `receipt` scene type: headers, items with prices, dashed rules and barcodes."""
    rng, (sheet, paper_color) = canvas.rng, sample_skewed_sheet(canvas)
    body = _sample_body_typesetter(canvas, 9, 26, rng.choice(("upper", "title")))
    font_size, line_pitch = body.font_size, rng.uniform(1.15, 1.6)
    prices = replace(body, style="number")
    if body.script != "latin" and "latin" in canvas.script_weights:
        prices = canvas.sample_typesetter(font_size, "latin", style="number")
        line_pitch += 0.3
    width = max(min(canvas.width * rng.uniform(0.7, 0.95), 42 * font_size), 12 * font_size)
    x = (canvas.width - width) * rng.uniform(0.3, 0.7)
    y = min(_sample_margin(canvas, canvas.height), 60)
    draw_background(canvas)
    paper_right, paper_bottom = x + width + font_size, 1.2 * canvas.height + 4 * font_size
    sheet.draw_box(x - font_size, y - font_size, paper_right, paper_bottom, color=paper_color)
    element = rng.choice(("header", "items"))
    while (remaining_lines := math.ceil((canvas.height - y) / (line_pitch * font_size))) > 0:
        if element == "items":
            row_count, price_width = min(remaining_lines, rng.randint(2, 12)), 4 * font_size
            max_name_width = width - price_width - COLUMN_GAP * font_size
            name_widths = [max_name_width * rng.uniform(0.6, 1) for _ in range(row_count)]
            price_x, price_widths = x + width - price_width, [price_width] * row_count
            bottom = sheet.draw_lines(
                prices, price_x, y, price_widths, line_pitch, alignment=1, max_words=1
            )
            y = max(bottom, sheet.draw_lines(body, x, y, name_widths, line_pitch, max_words=4))
        elif element == "header":
            header_size = font_size * rng.uniform(1, 1.6)
            header = canvas.sample_typesetter(header_size, body.script, style=body.style)
            widths = [width] * rng.randint(1, 3)
            y = sheet.draw_lines(header, x, y, widths, line_pitch, alignment=0.5, max_words=3)
        elif element == "rule":
            rule_y = y + font_size / 2
            for dash in range(int(width / font_size)):
                sheet.draw_box(x + dash * font_size, rule_y, x + (dash + 0.6) * font_size, rule_y)
            y += 0.8 * font_size
        else:
            warp = sheet.build_warp(x + 0.15 * width, y + font_size / 2)
            draw_barcode(canvas, warp, 0.7 * width, 2.5 * font_size, sheet.text_color)
            y += 3.2 * font_size
        rule_weight = 0 if element == "rule" else 2
        element = rng.choose_key(dict(items=5, header=1.5, rule=rule_weight, barcode=0.5))


def _draw_list(sheet: Sheet, typesetter: Typesetter, x: float, y: float, width: float) -> float:
    """Draw list items with icons, and return the y coordinate below them."""
    rng, font_size = typesetter.rng, typesetter.font_size
    row_count, line_pitch = rng.randint(2, 6), rng.uniform(1.6, 2.4)
    icon_color = sheet.text_color if rng.bernoulli(0.5) else sample_color(rng)
    for row in range(1, row_count + 1):
        icon_y = y + (row * line_pitch - 0.9) * font_size
        draw_icon(sheet.canvas, x, icon_y, 1.1 * font_size, icon_color)
    indent = 1.8 * font_size
    widths = [width - indent] * row_count
    return sheet.draw_lines(typesetter, x + indent, y, widths, line_pitch, max_words=3)


def _draw_card(sheet: Sheet, typesetter: Typesetter, x: float, y: float, width: float) -> float:
    """Draw a title and a paragraph, and return the y coordinate below them."""
    rng, font_size = typesetter.rng, typesetter.font_size
    title_size, padding = font_size * rng.uniform(1, 1.3), font_size / 2
    title = sheet.canvas.sample_typesetter(title_size, typesetter.script, style="title")
    bottom = sheet.draw_lines(title, x, y + padding, [width], 1.3, max_words=3)
    body = replace(typesetter, style="prose")
    bottom = sheet.draw_lines(body, x, bottom, [width] * rng.randint(1, 5), 1.4) + font_size / 3
    if rng.bernoulli(0.5):
        sheet.draw_box(x - padding, y + font_size / 3, x + width + padding, bottom, border_width=1)
    return bottom


def _draw_buttons(sheet: Sheet, typesetter: Typesetter, x: float, y: float, width: float) -> float:
    """Draw a row of filled or outlined buttons, and return the y coordinate below it."""
    rng, font_size = typesetter.rng, typesetter.font_size
    right, bottom, padding = x + width, y + 2.7 * font_size, font_size / 2
    while x + (label_width := font_size * rng.uniform(3.5, 8)) < right:
        color, is_outlined = sample_color(rng), rng.bernoulli(0.4)
        box = (x - padding, y + padding, x + label_width + padding, bottom)
        sheet.draw_box(*box, color=color, border_width=int(is_outlined))
        button = sheet
        if not is_outlined:
            text_color = sample_contrasting_color(rng, compute_luma(color), 100)
            button = replace(sheet, text_color=text_color)
        button.draw_lines(typesetter, x, y, [label_width], 1.95, alignment=0.5, max_words=2)
        x += label_width + COLUMN_GAP * font_size
    return bottom


def _draw_widget(sheet: Sheet, typesetter: Typesetter, x: float, y: float, width: float) -> float:
    """Draw a random widget, and return the y coordinate below it."""
    widget = typesetter.rng.choose_key(_WIDGET_WEIGHTS)
    if widget == "table":
        return sheet.draw_table(typesetter, x, y, width, typesetter.rng.randint(2, 5))
    draw_functions = dict(list=_draw_list, card=_draw_card, buttons=_draw_buttons)
    return draw_functions[widget](sheet, typesetter, x, y, width)


def draw_screenshot(canvas: Canvas) -> None:
    """Draw the `screenshot` scene type: panes of widgets, in a light or a dark theme."""
    rng, is_dark = canvas.rng, canvas.rng.bernoulli(0.35)
    typesetter = _sample_body_typesetter(canvas, 10, 24, "title")
    x, font_size = _sample_margin(canvas, canvas.width) / 2, typesetter.font_size
    while True:
        pane_luma = rng.uniform(5, 60) if is_dark else rng.uniform(220, 265)
        pane_color = sample_color_with_luma(rng, pane_luma, rng.random() / 2)
        if not canvas.words:
            canvas.fill_background(pane_color)
        text_color = sample_contrasting_color(rng, compute_luma(pane_color), 110)
        sheet = Sheet(canvas, np.eye(3), text_color)
        width, y = font_size * rng.uniform(10, 32), font_size * rng.uniform(-1, 1)
        sheet.draw_box(x - font_size, -1, canvas.width + 1, canvas.height + 1, color=pane_color)
        while y < canvas.height:
            y = _draw_widget(sheet, typesetter, x, y, width) + font_size * rng.uniform(0.1, 1)
        x += width + 1.2 * COLUMN_GAP * font_size
        if x > canvas.width - 2 * font_size:
            return
