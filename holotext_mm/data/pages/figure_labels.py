"""Labels for a Matplotlib figure, recorded from its renderer's `draw_text` calls."""

import math
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from holotext_mm.data.pages.page import (
    GlyphRun,
    Page,
    compute_ink_map,
    compute_text_axes,
    label_page,
)
from holotext_mm.data.render.fonts import load_font

_MEASUREMENT_EM = 128  # The font size at which glyphs are measured, in pixels.


def _build_glyph_run(
    renderer: Any, x: float, y: float, text: str, font_properties: Any, angle: float
) -> GlyphRun:
    """Measure text whose baseline starts at (x, y), rotated `angle` degrees counterclockwise."""
    font = load_font(str(font_manager.findfont(font_properties)), _MEASUREMENT_EM)
    em = font_properties.get_size_in_points() * renderer.dpi / 72
    boxes = np.array([font.getbbox(glyph, anchor="ls") for glyph in text], float)
    boxes[:, ::2] += [[font.getlength(text[:index])] for index in range(len(text))]
    # Hinting changes the width, so the horizontal scale comes from the renderer.
    width = renderer.get_text_width_height_descent(text, font_properties, False)[0]
    boxes *= [width / max(font.getlength(text), 1), em / _MEASUREMENT_EM] * 2
    boxes[:, 1::2] += [-0.7, 0.7]  # Agg rounds text positions to integer pixels.
    theta = -math.radians(angle)
    origin = compute_text_axes(theta) @ [x, y]
    return GlyphRun(list(text), boxes + np.tile(origin, 2), em, theta, max_word_gap=2)


def _render_canvas(canvas: FigureCanvasAgg) -> np.ndarray:
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3].copy()


def label_figure(figure: Figure) -> Page:
    """Render `figure` and label its text. This disables the figure's layout engine."""
    canvas, runs = FigureCanvasAgg(figure), []
    image = _render_canvas(canvas)
    figure.set_layout_engine("none")
    renderer = canvas.get_renderer()

    def record_text(
        gc: Any, x: float, y: float, text: str, prop: Any, angle: float, **_: Any
    ) -> None:
        if text.strip():
            runs.append(_build_glyph_run(renderer, x, y, text, prop, angle))

    # The second pass records the text instead of drawing it.
    renderer.draw_text = record_text  # type: ignore[assignment,method-assign]
    image_without_text = _render_canvas(canvas)
    return label_page(image, compute_ink_map(image, image_without_text), runs)
