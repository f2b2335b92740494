"""Isolated characters on a form, next to the non-text objects that resemble them most."""

from .canvas import Canvas
from .layout import Typesetter
from .patterns import draw_barcode, draw_icon, draw_qr_code
from .sheet import Sheet, sample_skewed_sheet
from .warp import Warp, build_similarity

_COLUMN_GAP = 2.2  # Ems. Two entries in one row must never resemble one line.
_DECORATION_WEIGHTS = dict(none=3, underline=3, box=1.5, dots=1, strikethrough=1)


def _draw_entries(sheet: Sheet, typesetter: Typesetter, x: float, y: float, width: float) -> float:
    """Draw a column of short entries, some blank, and return the y coordinate below it."""
    rng, font_size = typesetter.rng, typesetter.font_size
    decoration, alignment = rng.choose_key(_DECORATION_WEIGHTS), rng.choice((0, 0.5, 0.5, 1))
    repeat_probability = rng.random()
    rule_gap = rng.uniform(-0.08, 0.3) * font_size  # Typed entries often touch their rule.
    row_pitch = font_size * rng.uniform(1.75 if decoration == "box" else 1.15, 2.2)
    rule_width = rng.random() ** 2 * font_size / 10
    dot_pitch, dot_size = font_size * rng.uniform(0.25, 0.6), rule_width / 2
    words = typesetter.sample_line(width, 1)
    for _ in range(rng.randint(1, 6)):
        if not rng.bernoulli(repeat_probability):
            words = typesetter.sample_line(width, 1)
        y += row_pitch
        if (block := typesetter.build_block([words])) is None:
            continue
        text_width, text_height = block.scaled_size
        left, top = x + alignment * (width - text_width), y - text_height
        right, rule_y = left + text_width, y + rule_gap
        if has_text := rng.bernoulli(0.85):
            warp = sheet.build_warp(left, top, block.scale)
            sheet.canvas.draw_text(block, warp, sheet.text_color)
        if decoration == "underline":
            overhang = font_size / 2
            sheet.draw_box(x - overhang, rule_y, x + width + overhang, rule_y + rule_width)
        elif decoration == "box":
            pad_y = max(rule_gap, 0.1 * font_size)
            pad_x = pad_y + max(text_height - text_width, 0) / 2
            sheet.draw_box(left - pad_x, top - pad_y, right + pad_x, y + pad_y, border_width=1)
        elif decoration == "dots":
            for index in range(int(width / dot_pitch) + 1):
                dot_x = x + index * dot_pitch
                sheet.draw_box(dot_x, rule_y, dot_x + dot_size, rule_y + dot_size)
        elif decoration == "strikethrough" and has_text:
            strike_y, overhang = y - text_height * rng.uniform(0.35, 0.6), font_size / 3
            sheet.draw_box(left - overhang, strike_y, right + overhang, strike_y + rule_width / 2)
    return y + 0.6 * font_size


def _draw_hard_negative(sheet: Sheet, x: float, y: float, width: float) -> float:
    """Draw a QR code, a barcode or an icon, and return the y coordinate below it."""
    canvas, rng = sheet.canvas, sheet.canvas.rng
    warp, object_type = sheet.build_warp(x, y), rng.choose_key(dict(qr=3, barcode=2, icon=1))
    height = width * (rng.uniform(0.7, 1) if object_type == "qr" else rng.uniform(0.2, 0.7))
    if object_type == "qr":
        draw_qr_code(canvas, warp, max(round(height), 1))
    elif object_type == "barcode":
        scale = rng.uniform(0.4, 1)
        scaled_warp = Warp(warp.matrix @ build_similarity(0, 0, scale))
        draw_barcode(canvas, scaled_warp, width / scale, height, sheet.text_color)
    else:
        draw_icon(canvas, warp.matrix[0, 2], warp.matrix[1, 2], height, sheet.text_color)
    return y + height


def draw_form_marks(canvas: Canvas) -> None:
    """Draw the `marks` scene type: crosses, digits and short numbers, with codes between them."""
    rng, (sheet, paper_color) = canvas.rng, sample_skewed_sheet(canvas)
    canvas.fill_background(paper_color)
    base_size, x = canvas.sample_font_size(12, 34), canvas.width * rng.uniform(0, 0.1)
    while x < canvas.width:
        width, y = base_size * rng.log_uniform(1.2, 5), base_size * rng.uniform(-1, 0.5)
        while y < canvas.height:
            if canvas.words and rng.bernoulli(0.25):
                y = _draw_hard_negative(sheet, x, y + base_size / 2, width) + base_size / 4
                continue
            is_latin = "latin" in canvas.script_weights and rng.bernoulli(0.8)
            latin_style = "number" if width > 3 * base_size and rng.bernoulli(0.5) else "mark"
            font_size = base_size * rng.uniform(0.85, 1.1)
            script, style = ("latin", latin_style) if is_latin else (None, "single")
            typesetter = canvas.sample_typesetter(font_size, script, style=style, body_text=False)
            y = _draw_entries(sheet, typesetter, x, y, width) + base_size * rng.random()
        x += width + base_size * _COLUMN_GAP * rng.uniform(1.1, 1.8)
