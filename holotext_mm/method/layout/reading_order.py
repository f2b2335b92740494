"""Assignment of words to lines, and sorting of both into reading order."""

from itertools import pairwise

import numpy as np
import shapely

from holotext_mm.method.geometry.groups import find_group_starts
from holotext_mm.method.geometry.overlaps import compute_polygon_areas, compute_polygon_overlaps
from holotext_mm.method.geometry.polygons import Array, compute_center_line, compute_quad_axes
from holotext_mm.method.layout.analysis import PageStructure, analyze_page
from holotext_mm.method.layout.lines import TextLines
from holotext_mm.method.structures import Layout, TextInstance, compute_text_heights

MIN_WORD_COVERAGE = 0.3  # The fraction of a word's area that its line must cover.
MAX_HEIGHT_RATIO = 1.5  # Of a line to its word. A taller line competes for it with a penalty.


def find_line_indices(words: list[TextInstance], lines: list[TextInstance]) -> Array:
    """Return the index of the line that overlaps each word most, or -1 if none covers enough."""
    word_polygons, line_polygons = (
        [word.polygon for word in words],
        [line.polygon for line in lines],
    )
    pair_words, pair_lines, intersections = compute_polygon_overlaps(word_polygons, line_polygons)
    coverages = intersections / np.maximum(compute_polygon_areas(word_polygons)[pair_words], 1e-9)
    order = np.flatnonzero(coverages > MIN_WORD_COVERAGE)
    if len(order) and np.bincount(pair_words[order]).max() > 1:
        # A line that spans several rows must not take the words of a line that fits them.
        line_heights = compute_text_heights(lines)[pair_lines[order]]
        height_ratios = line_heights / np.maximum(compute_text_heights(words)[pair_words[order]], 1)
        scores = coverages[order] / np.maximum(height_ratios / MAX_HEIGHT_RATIO, 1)
        order = order[np.argsort(scores, kind="stable")]
    line_indices = np.full(len(words), -1)
    line_indices[pair_words[order]] = pair_lines[order]  # The best line is written last.
    return line_indices


def assign_words_to_lines(layout: Layout) -> tuple[list[TextInstance], Array]:
    """Assign every word to a line.

    Returns:
        The lines that contain a word, followed by each unassigned word as a line of its own; and
        the index of each word's line in that list.
    """
    line_indices = find_line_indices(layout.words, layout.lines)
    unassigned_words = np.flatnonzero(line_indices < 0)
    line_indices[unassigned_words] = len(layout.lines) + np.arange(len(unassigned_words))
    lines = layout.lines + [layout.words[index] for index in unassigned_words]
    nonempty_lines, line_indices = np.unique(line_indices, return_inverse=True)
    return [lines[index] for index in nonempty_lines], line_indices


def analyze_layout(layout: Layout, image: Array | None = None) -> PageStructure:
    """Assign the words to lines and find the page's blocks. See `analyze_page` for `image`."""
    return analyze_page(TextLines(layout.words, *assign_words_to_lines(layout)), image)


def arrange_layout(layout: Layout) -> tuple[list[TextInstance], list[TextInstance], list[int]]:
    """Return the words and the lines in reading order, and the line index of each word.

    The `chars` of a line are those of its words.
    """
    words, lines, line_indices = sort_into_reading_order(analyze_layout(layout))
    word_ranges = pairwise([*find_group_starts(np.array(line_indices)).tolist(), len(words)])
    lines = [
        TextInstance(
            line.polygon,
            line.score,
            np.concatenate([word.chars for word in words[start:stop]]),
            line.direction_logit,
        )
        for line, (start, stop) in zip(lines, word_ranges)
    ]
    return words, lines, line_indices


def sort_into_reading_order(
    structure: PageStructure,
) -> tuple[list[TextInstance], list[TextInstance], list[int]]:
    """Return the words and the lines in the order of the blocks, and each word's line index."""
    text, line_order = structure.text, structure.line_order
    if not line_order:
        return [], [], []
    line_indices = np.argsort(line_order)[text.line_indices]
    word_order = np.lexsort((_compute_word_positions(text), line_indices))
    words = [text.words[index] for index in word_order.tolist()]
    return words, [text.lines[index] for index in line_order], line_indices[word_order].tolist()


def _compute_word_positions(text: TextLines) -> Array:
    """Return for each word a value that increases along the center line of its line."""
    centers = text.word_quads.mean(1)
    positions = (centers * compute_quad_axes(text.line_quads)[text.line_indices]).sum(1)
    curves = {
        index: shapely.linestrings(compute_center_line(line.polygon))
        for index, line in enumerate(text.lines)
        if len(line.polygon) > 4
    }
    if curves:
        words = [index for index, line in enumerate(text.line_indices.tolist()) if line in curves]
        word_curves = [curves[line] for line in text.line_indices[words].tolist()]
        positions[words] = shapely.line_locate_point(word_curves, shapely.points(centers[words]))
    return positions
