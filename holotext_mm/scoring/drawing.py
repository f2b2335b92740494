"""Drawing labels and detections, colored by their outcome."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from holotext_mm.io.images import read_untransposed_image
from holotext_mm.scoring.protocols import GroundTruth
from holotext_mm.scoring.results import Match, Outcome

OUTCOME_COLORS = {
    Outcome.HIT: (0, 200, 80),
    Outcome.MISS: (255, 40, 40),
    Outcome.FALSE_POSITIVE: (255, 220, 0),
    Outcome.SPLIT: (0, 190, 255),
    Outcome.MERGE: (255, 80, 255),
    Outcome.IGNORED: (170, 170, 170),
}
MIN_SIDE, MAX_SIDE = 640, 1920  # The range of the drawn image's longest side, in pixels.
HEADER_HEIGHT = 48  # In pixels.
LABEL_ALPHA = 80  # The opacity of a label's fill, from 0 to 255.


def load_stored_pixels(path: str | Path) -> Image.Image:
    """Load an RGB image without EXIF transpose, because labels refer to the pixels before it."""
    return Image.fromarray(read_untransposed_image(path))


def draw_match(
    image: Image.Image,
    labels: Sequence[GroundTruth],
    polygons: Sequence[ArrayLike],
    match: Match,
    title: str = "",
) -> Image.Image:
    """Draw labels as filled polygons and detections as outlines, colored by their outcome.

    Args:
        image: The labeled image, which is not modified.
        labels: Its MMOCR instances.
        polygons: Its detections, each (P, 2) or flat, in pixels.
        match: The result of `match_image` for `labels` and `polygons`.
        title: The first line of the header.

    Returns:
        The image, with a longest side of 640 to 1920 pixels, below a header with the legend.
    """
    scale = float(np.clip(max(image.size), MIN_SIDE, MAX_SIDE)) / max(image.size)
    width, height = (max(1, round(side * scale)) for side in image.size)
    canvas = Image.new("RGB", (max(width, MIN_SIDE), height + HEADER_HEIGHT))
    canvas.paste(image.convert("RGB").resize((width, height)), (0, HEADER_HEIGHT))
    draw = ImageDraw.Draw(canvas, "RGBA")

    def draw_polygon(polygon: ArrayLike, outcome: Outcome, alpha: int, line_width: int) -> None:
        points = np.reshape(polygon, (-1, 2)) * scale + (0, HEADER_HEIGHT)
        if len(points) and np.isfinite(points).all():
            closed_path = np.vstack([points, points[:1]]).ravel().tolist()
            draw.polygon(closed_path, fill=(*OUTCOME_COLORS[outcome], alpha))
            draw.line(closed_path, fill=OUTCOME_COLORS[outcome], width=line_width)

    for label, outcome in zip(labels, match.labels):
        draw_polygon(label["polygon"], outcome, alpha=LABEL_ALPHA, line_width=1)
    for polygon, outcome in zip(polygons, match.detections):
        draw_polygon(polygon, outcome, alpha=0, line_width=3)
    _draw_header(draw, canvas.width, title)
    return canvas


def _draw_header(draw: ImageDraw.ImageDraw, width: int, title: str) -> None:
    font = ImageFont.load_default(15)
    draw.rectangle((0, 0, width, HEADER_HEIGHT - 1), fill="black")
    draw.text((6, 4), title, "white", font)
    legend = {
        outcome.name.lower().replace("_", " "): color for outcome, color in OUTCOME_COLORS.items()
    }
    legend["labels filled, detections outlined"] = (255, 255, 255)
    left = 6.0
    for text, color in legend.items():
        draw.text((left, 26), text, color, font)
        left += draw.textlength(text, font) + 14


def side_by_side(panels: Sequence[Image.Image], gap: int = 8) -> Image.Image:
    """Concatenate `panels` horizontally, with `gap` white pixels between them."""
    offsets = np.cumsum([0, *(panel.width + gap for panel in panels)]).tolist()
    canvas = Image.new("RGB", (offsets[-1] - gap, max(panel.height for panel in panels)), "white")
    for panel, left in zip(panels, offsets):
        canvas.paste(panel, (left, 0))
    return canvas
