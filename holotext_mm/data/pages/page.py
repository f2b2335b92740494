"""Conversion of a rendering engine's glyph positions to word, character and line labels."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
import shapely

from holotext_mm.data.dataset_writer import build_image_record
from holotext_mm.data.formats.labels import Annotation
from holotext_mm.method.geometry.polygons import Array, build_shapes, compute_unit_vectors

# Leaders, fill-in blanks, rules made of characters, bullets, box drawing and icon fonts.
NON_TEXT_PATTERN = re.compile(
    r"(?:[.·…] ?){4,}|_{3,}|(?<!\S)(?:[-=*~#+—–] ?){3,}(?!\S)|[•\u2500-\u25ff\ue000-\uf8ff]+"
)
DEFAULT_MAX_WORD_GAP = 1.15  # Ems between ink: more than one monospaced space, less than two.
MIN_VISIBLE_CONTRAST = 16  # Gray levels. A word with less contrast gets no label.
MIN_LEGIBLE_CONTRAST = 56  # Gray levels. A visible word with less contrast is marked as ignored.
_MAX_OVERLAP_RATIO = 0.3  # A word is ignored if another word covers more of its area.


def compute_text_axes(theta: float) -> Array:
    """Return the (2, 2) matrix whose rows are the unit vectors along and down text at `theta`."""
    return compute_unit_vectors([theta, theta + np.pi / 2])


@dataclass
class GlyphRun:
    """Consecutive glyphs on one baseline.

    Attributes:
        glyphs: The glyphs from left to right, including spaces.
        boxes: (n, 4) left, top, right and bottom of each glyph, in pixels along the text axes.
        em: The font size, in pixels.
        theta: The text direction in radians, clockwise on screen.
        max_word_gap: A wider gap between two words starts a new line, in ems.
    """

    glyphs: list[str]
    boxes: Array
    em: float
    theta: float = 0.0
    max_word_gap: float = DEFAULT_MAX_WORD_GAP

    def transform_to_image(self, boxes: Array) -> Array:
        """Convert (n, 4) boxes along the text axes to (n, 4, 2) polygons in the image."""
        corners = boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)
        return corners @ compute_text_axes(self.theta)


@dataclass
class Page:
    """A rendered page. Its polygons fit the ink and start at the top left of the text.

    Attributes:
        image: (H, W, 3) RGB uint8.
        labels: The words and the ignored regions.
        lines: One (4, 2) polygon per text line.
    """

    image: Array
    labels: list[Annotation] = field(default_factory=list)
    lines: list[Array] = field(default_factory=list)

    def build_record(self, image_path: Any) -> dict[str, Any]:
        """Return the page's entry for a label file, given the path of its saved image."""
        record = build_image_record(image_path, self.image.shape[1::-1], self.labels)
        return record | dict(lines=[line.round(1).ravel() for line in self.lines], exact=True)


def compute_ink_map(image: Array, image_without_text: Array) -> Array:
    """Return the (H, W) uint8 maximum over the channels of the two images' absolute difference."""
    red, green, blue = cv2.split(cv2.absdiff(image, image_without_text))
    return cv2.max(cv2.max(red, green), blue)


def _split_words(run: GlyphRun) -> Iterator[tuple[slice, bool]]:
    """Yield each word's slice of the run, and whether non-text glyphs directly precede it."""
    text = "".join(glyph[0] for glyph in run.glyphs)
    text = NON_TEXT_PATTERN.sub(lambda match: "\n" * len(match[0]), text)
    previous_end = 0
    for word in re.finditer(r"\S+", text):
        yield slice(*word.span()), "\n" in text[previous_end : word.start()]
        previous_end = word.end()


def _fit_box_to_ink(box: Array, run: GlyphRun, ink_map: Array) -> tuple[Array, int]:
    """Return the bounding box of the ink in and near `box`, and the ink's peak contrast."""
    margin = np.array([max(1, 0.1 * run.em), max(1, 0.04 * run.em)])
    search_box = np.append(box[:2] - margin, box[2:] + margin)
    corners = run.transform_to_image(search_box[None])[0]
    left, top = corners.min(0).clip(0).astype(int)
    right, bottom = corners.max(0).clip(0) + 1
    window = ink_map[top : int(bottom), left : int(right)]
    peak_contrast = int(window.max(initial=0))
    rows, columns = np.nonzero(window > 0.25 * peak_contrast)
    x, y = compute_text_axes(run.theta) @ [columns + left + 0.5, rows + top + 0.5]
    x0, y0, x1, y1 = search_box
    is_inside = (x > x0) & (x < x1) & (y > y0) & (y < y1)
    if not is_inside.any():
        return box, 0
    points = np.array([x[is_inside], y[is_inside]])
    return np.append(points.min(1) - 0.5, points.max(1) + 0.5), peak_contrast


def _compute_char_boxes(word_box: Array, glyph_boxes: Array) -> Array:
    """Split a word's box at the midpoint of each gap or overlap between its glyphs."""
    left, right = word_box[0], word_box[2]
    midpoints = (glyph_boxes[:-1, 2] + glyph_boxes[1:, 0]) / 2
    boundaries = np.sort(np.concatenate([[left], midpoints, [right]]).clip(left, right))
    # Blending with uniform boundaries keeps every character's width positive.
    boundaries = 0.95 * boundaries + 0.05 * np.linspace(left, right, len(boundaries))
    char_boxes = np.tile(word_box, (len(glyph_boxes), 1))
    char_boxes[:, 0], char_boxes[:, 2] = boundaries[:-1], boundaries[1:]
    return char_boxes


def _merge_boxes(boxes: Array) -> Array:
    return np.append(boxes[:, :2].min(0), boxes[:, 2:].max(0))


def _is_truncated(polygon: Array, ink_map: Array) -> bool:
    """Return whether `polygon` extends more than one pixel beyond the image."""
    return bool((polygon < -1).any() or (polygon > np.add(ink_map.shape[::-1], 1)).any())


def _add_run_labels(page: Page, run: GlyphRun, ink_map: Array) -> None:
    """Append the words and lines of `run` to `page`."""
    lines: list[list[Array]] = [[]]  # The word boxes of each line.
    for span, follows_non_text in _split_words(run):
        glyphs, layout_box = run.glyphs[span], _merge_boxes(run.boxes[span])
        box, contrast = _fit_box_to_ink(layout_box, run, ink_map)
        if contrast < MIN_VISIBLE_CONTRAST:
            continue
        if unicodedata.bidirectional(glyphs[-1][0]) in ("R", "AL"):
            glyphs = glyphs[::-1]
        text, (width, height) = "".join(glyphs), box[2:] - box[:2]
        # A dash or a colon between spaces belongs to its line, but is ignored as a word.
        is_small = height < 0.6 * run.em or width < 0.2 * run.em
        is_punctuation = is_small and not any(map(str.isalnum, text))
        is_occluded = width < 0.7 * (layout_box[2] - layout_box[0]) - run.em
        ignore = bool(
            is_punctuation
            or is_occluded
            or contrast < MIN_LEGIBLE_CONTRAST
            or _is_truncated(run.transform_to_image(layout_box[None]), ink_map)
        )
        polygon = run.transform_to_image(box[None])[0].round(1)
        char_polygons = run.transform_to_image(_compute_char_boxes(box, run.boxes[span])).round(1)
        page.labels.append(Annotation("", polygon, text, ignore, char_polygons))
        follows_wide_gap = lines[-1] and box[0] - lines[-1][-1][2] > run.max_word_gap * run.em
        if follows_non_text or follows_wide_gap:
            lines.append([])
        if lines[-1] or not is_punctuation:
            lines[-1].append(box)
    for word_boxes in filter(None, lines):
        page.lines.append(run.transform_to_image(_merge_boxes(np.array(word_boxes))[None])[0])


def _ignore_overlapping_words(labels: list[Annotation]) -> None:
    """Set `ignore` on the words that are printed over each other."""
    shapes = build_shapes([label.points for label in labels])
    pairs = shapely.STRtree(shapes).query(shapes)
    indices, other_indices = pairs[:, pairs[0] != pairs[1]]
    overlap_areas = shapely.area(shapely.intersection(shapes[indices], shapes[other_indices]))
    for index in indices[overlap_areas > _MAX_OVERLAP_RATIO * shapely.area(shapes[indices])]:
        labels[index].ignore = True


def label_page(
    image: Array, ink_map: Array, runs: Sequence[GlyphRun], ignored_quads: Sequence[Array] = ()
) -> Page:
    """Build the labels of a rendered page.

    Args:
        image: (H, W, 3) RGB uint8.
        ink_map: (H, W) uint8 result of `compute_ink_map`.
        runs: The glyph positions that the engine reports.
        ignored_quads: (4, 2) regions that may contain unlabeled text, such as embedded images.
    """
    page = Page(image)
    for run in runs:
        _add_run_labels(page, run, ink_map)
    _ignore_overlapping_words(page.labels)
    page.labels += [Annotation("", quad, None, True) for quad in ignored_quads]
    return page
