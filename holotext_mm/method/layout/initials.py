"""Recovery of a drop cap that the detector missed, or merged with the word after it."""

import cv2
import numpy as np

from holotext_mm.method.geometry.polygons import Array, cut_equal_cells
from holotext_mm.method.layout.baselines import PageFrame
from holotext_mm.method.layout.boxes import Boxes, find_values_in_ranges
from holotext_mm.method.layout.drop_caps import MAX_ASPECT_RATIO, MIN_HEIGHT_RATIO
from holotext_mm.method.layout.ink import build_image_quads, extract_ink, has_contrast
from holotext_mm.method.layout.lines import TextLines
from holotext_mm.method.structures import TextInstance

# Distances in text heights.
MIN_LINE_WIDTH = 2.5
MIN_PARAGRAPH_WIDTH = 7
MIN_INDENT, MAX_INDENT = 0.7, 7
MAX_INITIAL_HEIGHT = 7
INITIAL_MARGIN = 0.15

MIN_INK_FRACTION, MAX_INK_FRACTION = 0.12, 0.7  # Of its bounding box. An image or icon has more.


def recover_initials(text: TextLines, boxes: Boxes, image: Array, frame: PageFrame) -> TextLines:
    """Make a word and line of each large letter that fills the indent of a paragraph's first rows.

    `boxes` has all lines of `text`, which is returned itself if nothing changes.
    """
    original = text
    for upper, lower in _find_inked_indents(boxes, image, frame):
        rectangle = _find_initial(boxes, upper, lower, image, frame)
        if rectangle is not None:
            score = original.lines[upper].score
            text = _insert_initial(text, rectangle, boxes.height[upper], score, frame, image.shape)
    return text


def _find_inked_indents(boxes: Boxes, image: Array, frame: PageFrame) -> list[tuple[int, int]]:
    """Return each indented line with ink in its indent, and the unindented line below it."""
    lines = boxes.select_subset(boxes.width > MIN_LINE_WIDTH * boxes.height)
    _, left, right, middle, height, *_ = lines
    upper, lower = find_values_in_ranges(middle, middle + height / 2, middle + 1.9 * height)
    indents = (left[upper] - left[lower]) / height[upper]
    mask = (indents > MIN_INDENT) & (indents < MAX_INDENT) & (left[upper] < right[lower])
    mask &= lines.width[lower] > MIN_PARAGRAPH_WIDTH * height[lower]
    upper, lower = upper[mask], lower[mask]
    if not len(upper):
        return []
    margins = height[upper] / 4
    indent_boxes = left[lower], middle[upper] - margins, left[upper] - margins, middle[upper]
    mask = has_contrast(image, frame, np.stack(indent_boxes, 1))
    return list(dict(zip(lines.line[upper[mask]][::-1], lines.line[lower[mask]][::-1])).items())


def _find_initial(
    boxes: Boxes, upper: int, lower: int, image: Array, frame: PageFrame
) -> Array | None:
    """Return the rectangle of the letter whose base is in the indent of line `upper`, if any."""
    height = boxes.height[upper]
    left, right = boxes.left[lower] - height / 2, boxes.left[upper]
    top, bottom = boxes.middle[upper] + height * np.array([-MAX_INITIAL_HEIGHT, 0.6])
    ink = extract_ink(image, frame, (left, top, right, bottom))
    statistics = cv2.connectedComponentsWithStats(ink)[2][1:]
    statistics = statistics[statistics[:, 1] + statistics[:, 3] > len(ink) - height]
    if not len(statistics):
        return None
    x, y, width, initial_height, area = statistics[statistics[:, 4].argmax()]
    is_letter = (
        0 < x < 1.2 * height
        and y > 0
        and ink.shape[1] - x - width < height
        and initial_height > MIN_HEIGHT_RATIO * height
        and 0.12 < width / initial_height < MAX_ASPECT_RATIO
        and MIN_INK_FRACTION < area / width / initial_height < MAX_INK_FRACTION
        and ink[y : y + initial_height, x : x + width].sum() < 1.1 * area
    )
    if not is_letter:
        return None
    margin = INITIAL_MARGIN * height
    x, y = left + x, top + y
    return np.array(
        [x - margin, y - margin, min(x + width + margin, right), y + initial_height + margin]
    )


def _insert_initial(
    text: TextLines,
    rectangle: Array,
    height: float,
    score: float,
    frame: PageFrame,
    image_shape: tuple[int, ...],
) -> TextLines:
    """Add the initial at `rectangle`, and remove it from any word that contains it."""
    left, top, right, bottom = rectangle
    x, y = frame.rectify_points(text.word_quads).T
    word_left, word_right, word_middle = x.min(0), x.max(0), y.mean(0)
    is_level = (top < word_middle) & (word_middle < bottom)
    is_covered = is_level & (word_left < (left + right) / 2) & (word_right > left + height / 2)
    is_merged = is_covered & (word_right > right + height / 2)
    is_whole = is_covered & (np.ptp(y, axis=0) > 0.7 * (bottom - top))
    if is_whole.any() and not is_merged.any():  # The detector found it.
        return text
    is_next = is_level & ~is_covered & (word_middle < top + height) & (word_left > right - height)
    if not is_next.any():
        return text
    next_word = np.flatnonzero(is_next)[word_left[is_next].argmin()]
    rectangles, line_indices = [rectangle], [len(text.lines)]
    if is_merged.any():
        remainder_right = min(word_right[is_merged].max(), word_left[next_word])
        if remainder_right > right + height / 4:
            middle = word_middle[next_word]
            top, bottom = middle - height / 2, middle + height / 2
            rectangles.append(np.array([right, top, remainder_right, bottom]))
            line_indices.append(text.line_indices[next_word])
    initial, *remainders = build_image_quads(np.array(rectangles), frame).clip(
        0, image_shape[1::-1]
    )
    words = [TextInstance(initial, score, initial[None])]
    for quad in remainders:
        char_count = max(round(2 * (remainder_right - right) / height), 1)
        words.append(TextInstance(quad, score, cut_equal_cells(quad, char_count)))
    return text.replace_words(is_covered, words, line_indices)
