"""Characters in a form's comb boxes, merged into words."""

from collections.abc import Iterator
from itertools import compress

import cv2
import numpy as np

from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.layout.baselines import PageFrame
from holotext_mm.method.layout.boxes import compute_median, group_indices, merge_intervals
from holotext_mm.method.layout.ink import (
    MIN_INK_CONTRAST,
    build_image_quads,
    extract_contrast,
    has_contrast,
)
from holotext_mm.method.layout.lines import TextLines, compute_quad_heights
from holotext_mm.method.structures import TextInstance

# Distances in text heights.
MIN_CHAR_PITCH = 1.0  # Of a word in comb boxes. Chinese and wide capitals stay below this.
MIN_CHAR_HEIGHT = 0.45
MAX_WORD_GAP = 6
BORDER_PROBE_RANGE = (0.46, 0.62)  # Below the center line: past the ink, but not the borders.
SEARCH_MARGINS = (8, 2)  # Beyond the ends of the detected words, and around their center line.

MIN_BOX_COUNT = 4
RESIDUAL_SLOPES = 0.004 * np.array([0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5])
MIN_BORDER_CONTRAST = 25  # In gray levels.
MIN_BORDER_FRACTION = 0.35  # Of a box's height, from the bottom. Some forms print only ticks.
MAX_BORDER_GAP_FRACTION = 0.1
MAX_INK_FRACTION = 0.55  # Of a box. A glow or an image behind the text covers more.
MIN_BOX_ASPECT_RATIO, MAX_BOX_ASPECT_RATIO = 0.4, 1.6
WIDTH_TOLERANCE = 0.25  # Relative to the median box.
MAX_CHAR_ASPECT_RATIO = 1.6
CHAR_MARGIN = 0.12  # Relative to the height of the ink.


def merge_comb_fields(
    text: TextLines, image: Array, frame: PageFrame
) -> tuple[TextLines, set[TextInstance]]:
    """Replace the words in each comb field by one line, with a word per run of filled boxes.

    The characters come from the ink in each box, since the detector can miss an isolated one.

    Returns:
        The words and lines, and the new words among them.
    """
    left, right, middle = frame.compute_extents(text.word_quads)
    heights, is_kept = compute_quad_heights(text.word_quads), np.ones(len(left), bool)
    char_counts = np.array([max(len(word.chars), 1) for word in text.words])
    words: list[TextInstance] = []
    line_indices: list[int] = []
    for members in _find_candidates(left, right, middle, heights, char_counts):
        if not is_kept[members].all():
            continue
        height, y = compute_median(heights[members]), compute_median(middle[members])
        top, bottom = y + np.multiply(BORDER_PROBE_RANGE, height)
        probe = np.array([[left[members].min(), top, right[members].max(), bottom]])
        if not has_contrast(image, frame, probe)[0]:
            continue
        margin_x, margin_y = np.multiply(SEARCH_MARGINS, height)
        origin = np.array([left[members].min() - margin_x, y - margin_y])
        contrast = extract_contrast(
            image, frame, (*origin, right[members].max() + margin_x, y + margin_y)
        )
        contrast -= contrast.min(0)  # This removes shading.
        contrast, shifts = _align_borders(contrast)
        for box_indices, rectangles in _find_fields(contrast, int(margin_x), height):
            rectangles[:, 1::2] += shifts[rectangles[:, :1].astype(int)]
            rectangles += np.tile(origin, 2)
            is_inside = is_kept & (abs(middle - y) < height / 2)
            is_inside &= (right > rectangles[0, 0]) & (left < rectangles[-1, 2])
            # A word that extends far past the boxes has other text, which must not be lost.
            is_inside &= left > rectangles[0, 0] - 1.5 * height
            is_inside &= right < rectangles[-1, 2] + 1.5 * height
            if not is_inside.any():
                continue
            score = float(np.mean([word.score for word in compress(text.words, is_inside)]))
            chars = build_image_quads(rectangles, frame).clip(0, image.shape[1::-1])
            runs = np.split(chars, np.flatnonzero(np.diff(box_indices) > 1) + 1)
            line_indices += [len(text.lines) + len(words)] * len(runs)
            words += [_join_characters(run, score) for run in runs]
            is_kept &= ~is_inside
    return (text.replace_words(~is_kept, words, line_indices) if words else text), set(words)


def _find_candidates(
    left: Array, right: Array, middle: Array, heights: Array, char_counts: Array
) -> Iterator[Array]:
    """Yield the indices of each row of single characters and words with widely spaced ones."""
    pitches = (right - left) / char_counts / np.maximum(heights, 1e-3)
    is_single = (char_counts == 1) | (right - left < heights)
    words = np.flatnonzero((is_single | (pitches > MIN_CHAR_PITCH)) & (heights > 4))
    if char_counts[words].sum() < 3:
        return
    rows = merge_intervals(middle[words] - heights[words] / 5, middle[words] + heights[words] / 5)[
        0
    ]
    order = np.lexsort((left[words], rows))
    words, rows = words[order], rows[order]
    is_break = np.diff(rows) > 0
    is_break |= left[words[1:]] - right[words[:-1]] > MAX_WORD_GAP * heights[words[1:]]
    runs = np.append(0, is_break.cumsum())
    is_candidate = np.bincount(runs, char_counts[words]) >= 3
    if is_candidate.any():
        yield from (words[members] for members in compress(group_indices(runs), is_candidate))


def _align_borders(contrast: Array) -> tuple[Array, Array]:
    """Shear a band so that its long edges are horizontal. Also return each column's y shift."""
    height, width = contrast.shape
    y, x = np.nonzero(contrast[:, ::4] > MIN_BORDER_CONTRAST)
    shifts = (RESIDUAL_SLOPES[:, None] * (np.arange(width) - width / 2)).round().astype(int)
    shifts = shifts.clip(-height, height)
    sharpness = [(np.bincount(y - row[4 * x] + height) ** 2).sum() for row in shifts]
    best_shifts = shifts[np.argmax(sharpness)]
    rows = (np.arange(height)[:, None] + best_shifts).clip(0, height - 1)
    return np.take_along_axis(contrast, rows, 0), best_shifts


def _find_fields(contrast: Array, margin: int, text_height: float) -> Iterator[tuple[Array, Array]]:
    """Yield the result of `_find_characters` for each run of boxes in a band around some words.

    Args:
        contrast: The band, from `extract_contrast`.
        margin: The number of columns at each end that are beyond the words.
        text_height: The height of the words, in pixels.
    """
    mask = contrast > MIN_BORDER_CONTRAST
    # Two rows are combined because of residual skew.
    is_border_row = (mask[1:] | mask[:-1])[:, margin:-margin].mean(1) > 0.6
    center, inner_height = len(mask) // 2, int(0.35 * text_height)
    below = np.flatnonzero(is_border_row[center + inner_height :])
    above = np.flatnonzero(is_border_row[center - inner_height :: -1])
    if not len(below):
        return
    bottom = center + inner_height + below[0]
    top = max(2 * center - bottom, 0)  # Boxes can be open at the top.
    if len(above) and center - inner_height - above[0] > top - text_height / 2:
        top = center - inner_height - above[0] + 2
    height = bottom - top
    if height < 6:
        return
    is_border = mask[bottom - int(MIN_BORDER_FRACTION * height) : bottom + 1].mean(0) > 0.9
    is_border &= mask[bottom - 2 : bottom].all(0)
    for outside in mask[max(top - height // 2, 0) : top], mask[bottom : bottom + height // 2]:
        if len(outside) > 4 and 2 * (outside.all(0) & is_border).sum() > is_border.sum():
            return  # The borders continue into other rows, as those of a table do.

    edges = np.flatnonzero(np.diff(is_border)) + 1
    edges = edges[0 if is_border[0] else 1 :]
    starts, stops = edges[:-1:2], edges[1::2]
    is_box = stops - starts > MIN_BOX_ASPECT_RATIO * height
    is_box &= stops - starts < MAX_BOX_ASPECT_RATIO * height
    # The stems of letters also enclose gaps, but their baseline is not continuous.
    gap_counts = np.append(0, (~mask[bottom - 1 : bottom + 4].any(0)).cumsum())
    is_box &= gap_counts[stops] - gap_counts[starts] < MAX_BORDER_GAP_FRACTION * (stops - starts)
    if is_box.sum() < MIN_BOX_COUNT:
        return
    width = compute_median((stops - starts)[is_box])
    is_box &= abs(stops - starts - width) < WIDTH_TOLERANCE * width
    starts, stops = starts[is_box], stops[is_box]
    gaps = starts[1:] - stops[:-1]
    if np.sum(gaps < width / 2) < max(len(gaps) / 2, 2):  # Most boxes are adjacent.
        return
    ink_sums = np.append(0, mask[top:bottom].mean(0).cumsum())
    if compute_median((ink_sums[stops] - ink_sums[starts]) / (stops - starts)) > MAX_INK_FRACTION:
        return
    fields = np.append(0, (gaps > 1.6 * width).cumsum())
    for members in group_indices(fields):
        if len(members) >= MIN_BOX_COUNT:
            found = _find_characters(contrast, starts[members], stops[members], top, bottom)
            chars = found[1]
            if len(chars) > 1 and chars[0, 3] - chars[0, 1] > MIN_CHAR_HEIGHT * text_height:
                yield found


def _find_characters(
    contrast: Array, starts: Array, stops: Array, top: int, bottom: int
) -> tuple[Array, Array]:
    """Return the indices of the boxes that hold a character, and its (n, 4) rectangles.

    Both are empty if a box holds more than a character, as a table's cell does.
    """
    inset = 1 + (bottom - top) // 20
    starts, stops, top, bottom = starts + inset, stops - inset, top + inset, bottom - inset
    interior = contrast[top:bottom]
    ink = (interior > max(MIN_INK_CONTRAST, interior.max() / 3)).astype(np.uint8)
    rectangles = []
    for start, stop in zip(starts.tolist(), stops.tolist()):
        box = ink[:, start:stop]
        for edge_rows in box[:2], box[-2:]:  # The rest of a skewed border.
            edge_rows[edge_rows.sum(1) > 0.8 * (stop - start)] = 0
        rectangles.append(cv2.boundingRect(box))
    box_indices = np.flatnonzero(np.array(rectangles)[:, 2:].max(1) > len(ink) / 7)
    x, y, widths, heights = np.array(rectangles)[box_indices].T
    if not len(x) or widths.max() > MAX_CHAR_ASPECT_RATIO * heights.max():
        return box_indices[:0], np.zeros((0, 4))
    margin, starts, stops = CHAR_MARGIN * heights.max(), starts[box_indices], stops[box_indices]
    chars = np.empty((len(x), 4))
    chars[:, 0] = np.maximum(starts + x - margin, starts)
    chars[:, 1] = max(top + y.min() - margin, top)
    chars[:, 2] = np.minimum(starts + x + widths + margin, stops)
    chars[:, 3] = min(top + (y + heights).max() + margin, bottom)
    return box_indices, chars


def _join_characters(chars: Array, score: float) -> TextInstance:
    polygon = np.array([chars[0, 0], chars[-1, 1], chars[-1, 2], chars[0, 3]])
    return TextInstance(polygon, score, chars)
