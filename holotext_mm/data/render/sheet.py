"""A flat surface, such as paper or a window, on which text, boxes and tables are drawn."""

from dataclasses import dataclass, replace

import numpy as np

from .canvas import Canvas
from .colors import Color, compute_luma, sample_color_with_luma
from .layout import UNLIMITED_WORDS, Typesetter
from .warp import Warp, build_similarity

COLUMN_GAP = 2.4  # Ems. More than 1.5 line heights, even in the tallest script.


@dataclass
class Sheet:
    """A flat surface whose coordinates are in scene pixels.

    Attributes:
        canvas: The canvas to draw on.
        matrix: (3, 3) transform from the sheet to the canvas.
        text_color: The color of text, and the default color of boxes.
    """

    canvas: Canvas
    matrix: np.ndarray
    text_color: Color

    def build_warp(self, x: float, y: float, scale: float = 1) -> Warp:
        """Return the warp that scales by `scale` and maps the origin to (x, y) on the sheet."""
        return Warp(self.matrix @ build_similarity(x, y, scale))

    def draw_lines(
        self,
        typesetter: Typesetter,
        x: float,
        y: float,
        widths: list[float],
        line_pitch: float,
        alignment: float = 0,
        max_words: int = UNLIMITED_WORDS,
    ) -> float:
        """Draw lines of random text.

        Args:
            typesetter: Generates the text.
            x: Left edge, in pixels.
            y: Top edge, in pixels.
            widths: Maximum width of each line, in pixels.
            line_pitch: Distance between baselines, in ems.
            alignment: 0 aligns left, 0.5 centers and 1 aligns right.
            max_words: Maximum number of words per line.

        Returns:
            The y coordinate below the last line.
        """
        bottom = y + (len(widths) * line_pitch + 0.3) * typesetter.font_size
        lines = [typesetter.sample_line(width, max_words) for width in widths]
        block = typesetter.build_block(lines, line_pitch, alignment=alignment)
        if block is None:
            return bottom
        block_width, block_height = block.scaled_size
        x += alignment * (max(widths) - block_width)
        # Integer offsets keep unscaled text as sharp as it is on a screen.
        warp = self.build_warp(round(x), round(y), block.scale)
        self.canvas.draw_text(block, warp, self.text_color)
        return max(bottom, y + block_height + 1)

    def draw_box(self, *box: float, color: Color | None = None, border_width: int = 0) -> None:
        """Fill the box (x0, y0, x1, y1), or draw only its border. A flat box draws a rule."""
        self.canvas.draw_box(Warp(self.matrix), box, color or self.text_color, border_width)

    def draw_table(
        self, typesetter: Typesetter, x: float, y: float, width: float, row_count: int
    ) -> float:
        """Draw a table whose top left is (x, y), and return the y coordinate below it."""
        rng, font_size = self.canvas.rng, typesetter.font_size
        gap = COLUMN_GAP * font_size
        column_count = max(1, int(width / (font_size * rng.uniform(7, 13))))
        column_pitch, row_pitch = (width + gap) / column_count, rng.uniform(1.7, 2.2)
        bottom = y
        for column in range(column_count):
            is_numeric = column > 0 and rng.bernoulli(0.6)
            column_bottom = self.draw_lines(
                replace(typesetter, style="number") if is_numeric else typesetter,
                x + column * column_pitch,
                y,
                [column_pitch - gap] * row_count,
                row_pitch,
                alignment=float(is_numeric),
                max_words=1 if is_numeric else 2,
            )
            bottom = max(bottom, column_bottom)
        if rng.bernoulli(0.65):
            rule_ys = [
                y + (row * row_pitch + 0.3 * row_pitch) * font_size for row in range(row_count + 1)
            ]
            for rule_y in rule_ys:
                self.draw_box(x - gap / 4, rule_y, x + width + gap / 4, rule_y)
            if rng.bernoulli(0.6):
                for column in range(1, column_count):
                    rule_x = x + column * column_pitch - gap / 2
                    self.draw_box(rule_x, rule_ys[0], rule_x, rule_ys[-1])
        return bottom + font_size


def sample_skewed_sheet(canvas: Canvas) -> tuple[Sheet, Color]:
    """Return a slightly rotated sheet and the color of its paper."""
    rng, center_x, center_y = canvas.rng, canvas.width / 2, canvas.height / 2
    paper_color = sample_color_with_luma(rng, rng.triangular(175, 255, 255), 0.5 * rng.random())
    text_luma = rng.triangular(0, compute_luma(paper_color) - 90, 0)
    text_color = sample_color_with_luma(rng, text_luma, rng.random() ** 3)
    if rng.bernoulli(0.07):
        paper_color, text_color = text_color, paper_color
    # A tall sheet is rotated less, so that its ends stay on the canvas.
    angle = rng.gauss(0, 0.025) * rng.bernoulli(0.65) * min(1, center_x / center_y)
    matrix = build_similarity(center_x, center_y, 1, angle) @ build_similarity(-center_x, -center_y)
    return Sheet(canvas, matrix, text_color), paper_color
