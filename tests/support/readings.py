"""Recognition results that are constructed from texts, without a network or layout analysis."""

import numpy as np

from holotext_mm import Block, Line, Reading, Result, Word
from holotext_mm.method.structures import Layout
from holotext_mm.recognition.recognizer import Glyph
from tests.support.shapes import make_box

LINE_HEIGHT = 20
CHAR_WIDTH = 10
PAGE_SIZE = 800


def make_reading(*blocks, degrees=0, has_drop_cap=False):
    """Return a Reading whose lines are stacked, and rotated clockwise about the page's center.

    Each block is a text, or a (text, `Block` fields) pair. Newlines separate its lines.
    """
    result = Result(np.full((PAGE_SIZE, PAGE_SIZE, 3), 255, np.uint8), Layout([], []))
    rotation = np.exp(1j * np.radians(degrees))

    def build_polygon(first_column, column_count):
        x = (first_column + column_count / 2) * CHAR_WIDTH - 250
        center = complex(x, 1.5 * LINE_HEIGHT * len(lines) - 200) * rotation
        center += PAGE_SIZE / 2 * (1 + 1j)
        return make_box(center.real, center.imag, column_count * CHAR_WIDTH, LINE_HEIGHT, degrees)

    lines, result_blocks, glyphs = [], [], []
    for block in blocks:
        text, block_fields = (block, {}) if isinstance(block, str) else block
        first_line_index = len(lines)
        for line_text in text.split("\n"):
            words, column = [], 0
            for word_text in line_text.split(" "):
                words.append(Word(build_polygon(column, len(word_text)), 1, degrees, len(lines)))
                column += len(word_text) + 1
            lines.append(Line(build_polygon(0, column - 1), 1, degrees, words, len(result_blocks)))
            glyphs.append([[Glyph(w, 0.9, 0, True)] if w else [] for w in line_text.split(" ")])
        block_lines = lines[first_line_index:]
        result_blocks.append(Block(block_lines[0].polygon, 1, degrees, block_lines, **block_fields))
    if has_drop_cap:
        lines[0].is_drop_cap = True
    result.lines, result.blocks = lines, result_blocks
    return Reading(result, glyphs)


def make_cells(rows, table_index=0):
    """Return the `make_reading` blocks of a table. None is a cell without a detection."""
    return [
        (text, dict(role="cell", table=table_index, row=row_index, column=column_index))
        for row_index, row in enumerate(rows)
        for column_index, text in enumerate(row)
        if text is not None
    ]
