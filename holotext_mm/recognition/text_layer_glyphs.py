"""Conversion of the visible characters of a PDF's text layer to positioned glyphs."""

import itertools
import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from holotext_mm.io.text_layer import TextLayer, compute_bounds, project_points

NO_SPACE, INFERRED_SPACE, EXPLICIT_SPACE = range(3)
# Kangxi radicals, and Latin, Hebrew and Arabic presentation forms: glyph variants of letters.
GLYPH_VARIANT_PATTERN = re.compile("[\u2f00-\u2fdf\ufb00-\ufdfb\ufe70-\ufefc]")
OUTLINE_UNITS_PER_EM = 1000  # The precision of PDFium's glyph boxes.
# All in ems.
CENTER_HEIGHT = 0.38  # Of an ideograph, above its baseline.
VERTICAL_ADVANCE_RANGE = (0.3, 1.7)
MAX_VERTICAL_OFFSET = 0.3  # Between the centers of glyphs in one column.
MAX_HORIZONTAL_ADVANCE = 1.2
MAX_CENTER_SHIFT = 0.5  # Between the centers of glyphs in one row.


@dataclass(eq=False, slots=True)
class LayerGlyph:
    """A visible character, ligature or cluster.

    Coordinates are pixels in text axes: x runs along the baseline, and y downward across it.

    Attributes:
        text: Its characters, in logical order.
        angle: The direction of the baseline, in degrees clockwise.
        left, top, right, bottom: The bounds of its ink.
        start, end: The range of its advance width along x.
        baseline: The y coordinate of its origin.
        size: The font size.
        font_id: As in `TextLayer.font_ids`.
        outline_id: Its ink box in font units, which distinguishes the outlines of one font.
        index: Its position among the page's glyphs, in PDFium's order.
        preceding_space: The type of whitespace before it in that order.
        is_upright: Whether it stands upright in a vertical line, across the text axes.
    """

    text: str
    angle: float
    left: float
    top: float
    right: float
    bottom: float
    start: float
    end: float
    baseline: float
    size: float
    font_id: str
    outline_id: tuple[int, ...]
    index: int
    preceding_space: int
    is_upright: bool = False

    @property
    def center(self) -> float:
        return (self.left + self.right) / 2

    def extend_bounds(self, other: "LayerGlyph") -> None:
        """Include the ink of `other`."""
        self.left, self.top = min(self.left, other.left), min(self.top, other.top)
        self.right, self.bottom = max(self.right, other.right), max(self.bottom, other.bottom)


def is_right_to_left(text: str) -> bool:
    """Return whether `text` has a letter of a right-to-left script."""
    return not text.isascii() and any(
        unicodedata.bidirectional(char) in ("R", "AL") for char in text
    )


def compute_directions(angles: np.ndarray) -> np.ndarray:
    """Convert (n,) angles in degrees to (n, 2) unit vectors."""
    return np.stack([np.cos(np.radians(angles)), np.sin(np.radians(angles))], 1)


def build_glyphs(layer: TextLayer) -> list[LayerGlyph]:
    """Return the visible glyphs of `layer`, in PDFium's order."""
    groups = itertools.groupby(np.flatnonzero(layer.is_visible), layer.cluster_ids.__getitem__)
    clusters = [list(rows) for _, rows in groups]
    if not clusters:
        return []
    rows = np.array([cluster[0] for cluster in clusters])
    texts = [_normalize_text("".join(layer.text[row] for row in cluster)) for cluster in clusters]
    sizes = layer.font_sizes[rows]
    angles = np.degrees(np.arctan2(*layer.directions[rows, ::-1].T)).round(1) % 360
    directions = compute_directions(angles)
    ink = compute_bounds(project_points(layer.quads[rows], directions))
    advance = compute_bounds(project_points(layer.advance_quads[rows], directions))
    origins = project_points(layer.origins[rows, None], directions)[:, 0]
    outline_ids = ((ink - np.tile(origins, 2)) * OUTLINE_UNITS_PER_EM / sizes[:, None]).round()
    # PDFium extends the advance box to the ink, which in italics overhangs the origin.
    starts = np.clip(origins[:, 0], advance[:, 0], advance[:, 0] + sizes / 4)
    is_space = np.array([char.isspace() for char in layer.text])
    space_types = [
        np.diff(np.cumsum(mask)[rows], prepend=0) > 0
        for mask in (is_space, is_space & ~layer.is_inferred)
    ]
    values = np.column_stack([angles, ink, starts, advance[:, 2], origins[:, 1], sizes]).tolist()
    glyphs = [
        LayerGlyph(text, *row, font_id, tuple(outline_id), index, space)  # type: ignore[call-arg]
        for index, (text, row, font_id, outline_id, space) in enumerate(
            zip(
                texts,
                values,
                layer.font_ids[rows],
                outline_ids.astype(int).tolist(),
                np.sum(space_types, 0).tolist(),
            )
        )
    ]
    for glyph in _find_vertical_glyphs(glyphs):
        _rotate_text_axes(glyph)
    return glyphs


def _normalize_text(text: str) -> str:
    if text.isascii():
        return text
    return GLYPH_VARIANT_PATTERN.sub(
        lambda match: unicodedata.normalize("NFKC", match[0]).strip(), text
    )


def _is_wide(glyph: LayerGlyph) -> bool:
    return unicodedata.east_asian_width(glyph.text[0]) in "WF"


def _find_vertical_glyphs(glyphs: list[LayerGlyph]) -> list[LayerGlyph]:
    """Return the upright Chinese, Japanese and Korean glyphs that are written in columns."""
    stacked, side_by_side = set[LayerGlyph](), set[LayerGlyph]()
    min_advance, max_advance = VERTICAL_ADVANCE_RANGE
    for first, second in itertools.pairwise(glyphs):
        if first.angle != second.angle or not (_is_wide(first) or _is_wide(second)):
            continue
        offset = abs(second.start + second.end - first.start - first.end) / 2 / first.size
        advance = (second.top + second.bottom - first.top - first.bottom) / 2 / first.size
        if offset < MAX_VERTICAL_OFFSET and min_advance < advance < max_advance:
            if _is_wide(first) and _is_wide(second):
                stacked |= {first, second}
        elif (
            abs(advance) < MAX_CENTER_SHIFT
            and MAX_VERTICAL_OFFSET < offset < MAX_HORIZONTAL_ADVANCE
        ):
            side_by_side |= {first, second}
    vertical = stacked - side_by_side
    if 2 * len(vertical) > len(glyphs):  # A column may also have a single upright glyph.
        vertical |= {glyph for glyph in glyphs if _is_wide(glyph)} - side_by_side
    return list(vertical)


def _rotate_text_axes(glyph: LayerGlyph) -> None:
    """Express an upright glyph in the axes of its column, which runs downward."""
    center_x = (glyph.start + glyph.end) / 2
    center_y = (glyph.top + glyph.bottom) / 2  # The origin of a vertical glyph varies by font.
    glyph.angle = round(glyph.angle + 90, 1) % 360
    glyph.left, glyph.top, glyph.right, glyph.bottom = (
        glyph.top,
        -glyph.right,
        glyph.bottom,
        -glyph.left,
    )
    glyph.start, glyph.end = center_y - glyph.size / 2, center_y + glyph.size / 2
    glyph.baseline = CENTER_HEIGHT * glyph.size - center_x
    glyph.is_upright = True
