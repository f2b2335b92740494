"""Recognition of vertical Chinese and Japanese, by typesetting each column as a horizontal line.

A column's crop shows its characters on their side. The recognizer reads most of them that way,
but drops punctuation, small kana and long-vowel marks, whose vertical forms it has not seen.
"""

import itertools
import unicodedata
from collections.abc import Sequence

import cv2
import numpy as np

from holotext_mm.method.geometry.polygons import measure_polygon
from holotext_mm.recognition.line_crops import CropRecognizer
from holotext_mm.recognition.quality import count_confident_chars, flatten_glyphs
from holotext_mm.recognition.recognizer import Glyph
from holotext_mm.recognition.text_decoding import LineGlyphs, assign_glyphs_to_words
from holotext_mm.runtime.instances import Line
from holotext_mm.visualization.crops import rectify_text

MAX_TILT = 20  # Degrees between a column and the downward direction.
# Lengths are in character cells, which are as long as the pitch of the column.
CELL_SIZE = 40  # In pixels, after resizing.
CELL_LENGTH_TOLERANCE = 0.25
CELL_LENGTH_PENALTY = 4  # Times the squared deviation. Cutting through solid ink costs 1.
MAX_PUNCTUATION_SIZE = 0.42
MAX_SMALL_KANA_SIZE = 0.72
MAX_STROKE_THICKNESS = 0.3  # Of a long-vowel mark, dash or ellipsis.
MIN_STROKE_LENGTH = 0.45  # Also of a bracket.
MIN_BRACKET_ASPECT_RATIO = 1.9
MIN_INK_FRACTION = 0.004
STRIP_MARGIN = 4  # In pixels.


def is_vertical_candidate(line: Line, words: LineGlyphs) -> bool:
    """Return whether `line` is straight, runs downward and is mostly Chinese or Japanese."""
    glyphs = flatten_glyphs(words)
    is_downward = len(line.polygon) == 4 and abs(line.angle - 90) <= MAX_TILT
    return is_downward and 2 * sum(map(_is_full_width, glyphs)) > max(len(glyphs), 2)


def recognize_column(
    recognizer: CropRecognizer, image: np.ndarray, line: Line, words: LineGlyphs
) -> LineGlyphs:
    """Recognize `line` as a vertical column, and return the better of that result and `words`.

    Args:
        recognizer: The line recognizer.
        image: The (H, W, 3) RGB page.
        line: A line for which `is_vertical_candidate` holds.
        words: The glyphs from its ordinary crop, with positions in pixels along the line.
    """
    glyphs = flatten_glyphs(words)
    length, height = measure_polygon(line.polygon)
    pitch = _estimate_pitch(glyphs, height)
    # Detection often leaves out an opening bracket and a final period, so one cell is added.
    step = (line.polygon[1] - line.polygon[0]) * pitch / length
    polygon = line.polygon + np.outer([-1, 1, 1, -1], step)
    size = round((length / pitch + 2) * CELL_SIZE), round(height / pitch * CELL_SIZE)
    ink = _extract_ink(cv2.resize(rectify_text(image, polygon, 0), size))

    cuts = _find_cell_boundaries(ink)
    bounds = (cuts / CELL_SIZE - 1) * pitch  # In pixels along the line.
    cells, positions = [], []
    for index, (start, end) in enumerate(itertools.pairwise(bounds)):
        cell_glyphs = [glyph for glyph in glyphs if start <= glyph.position < end]
        side = int(start + end > 2 * length) - int(start + end < 0)
        cell = _orient_cell(ink[:, cuts[index] : cuts[index + 1]], cell_glyphs, side)
        if cell is not None:
            cells.append(cell)
            positions.append((start, end))
    if not cells:
        return words

    strip = np.pad(np.hstack(cells), STRIP_MARGIN)
    widths = np.array([cell.shape[1] for cell in cells])
    cell_ends = STRIP_MARGIN + np.cumsum(widths)
    knots = np.column_stack([cell_ends - widths, cell_ends]).ravel() / strip.shape[1]
    [column_glyphs] = recognizer([cv2.cvtColor(255 - strip, cv2.COLOR_GRAY2RGB)], [0])
    if count_confident_chars(column_glyphs) < count_confident_chars(glyphs):
        return words  # For example a horizontal line on a page that is rotated by 90 degrees.
    column_glyphs = [
        glyph._replace(
            position=float(np.interp(glyph.position, knots, np.ravel(positions))),
            follows_space=glyph.follows_space and not _is_full_width(glyph),
        )
        for glyph in column_glyphs
    ]
    return assign_glyphs_to_words(line, column_glyphs)


def _is_full_width(glyph: Glyph) -> bool:
    return unicodedata.east_asian_width(glyph.text[0]) in ("W", "F")


def _estimate_pitch(glyphs: Sequence[Glyph], height: float) -> float:
    """Return the distance in pixels between full-width characters, some of which are missing."""
    steps = np.diff(sorted(glyph.position for glyph in glyphs if _is_full_width(glyph)))
    single_steps = steps[steps <= 1.5 * np.quantile(steps, 0.25)]
    return float(np.clip(single_steps.mean(), 0.6 * height, 2 * height))


def _extract_ink(crop: np.ndarray) -> np.ndarray:
    """Convert an RGB crop of either polarity to uint8 ink coverage, where background is 0."""
    gray = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
    contrast = np.abs(gray - np.median(gray))
    return (255 * contrast / max(np.quantile(contrast, 0.99), 1)).clip(0, 255).astype(np.uint8)


def _find_cell_boundaries(ink: np.ndarray) -> np.ndarray:
    """Return the columns of cuts that cross little ink and are about CELL_SIZE pixels apart."""
    cut_costs = np.append(ink.max(0) / 255, 0)
    tolerance = round(CELL_LENGTH_TOLERANCE * CELL_SIZE)
    steps = np.arange(CELL_SIZE - tolerance, CELL_SIZE + tolerance + 1)
    step_costs = CELL_LENGTH_PENALTY * (steps / CELL_SIZE - 1) ** 2
    total_costs, previous_cuts = cut_costs.copy(), np.zeros(len(cut_costs), int)
    for column in range(CELL_SIZE, len(cut_costs)):
        costs = (
            np.where(steps <= column, total_costs[(column - steps).clip(0)], np.inf) + step_costs
        )
        total_costs[column] += costs.min()
        previous_cuts[column] = column - steps[costs.argmin()]
    cuts = [ink.shape[1], len(cut_costs) - CELL_SIZE + int(total_costs[-CELL_SIZE:].argmin())]
    while cuts[-1] > 0:
        cuts.append(previous_cuts[cuts[-1]])
    return np.unique(cuts)


def _orient_cell(cell: np.ndarray, glyphs: Sequence[Glyph], side: int) -> np.ndarray | None:
    """Return the ink of one cell as horizontal text shows it, or None to leave the cell out.

    Args:
        cell: (h, w) ink from the column's crop, whose rows run from the right to the left side.
        glyphs: What the recognizer found in the cell when it was on its side.
        side: -1 before the detected line, 1 after it, and 0 in it. Only punctuation is added.
    """
    mask = (cell > 127).astype(np.uint8)
    if mask.sum() < MIN_INK_FRACTION * CELL_SIZE**2:
        return None
    left, top, width, height = cv2.boundingRect(mask)
    along, across = width / CELL_SIZE, height / CELL_SIZE
    is_on_right_side = top + height < 0.55 * len(cell)
    is_punctuation = max(along, across) < MAX_PUNCTUATION_SIZE and is_on_right_side
    is_bracket = not glyphs and across > max(MIN_STROKE_LENGTH, MIN_BRACKET_ASPECT_RATIO * along)
    is_truncated = left == 0 or left + width == cell.shape[1]
    is_final_punctuation = is_punctuation and side > 0
    if side and (is_truncated or not (is_final_punctuation or is_bracket)):
        return None
    is_stroke = across < MAX_STROKE_THICKNESS and along > MIN_STROKE_LENGTH
    is_latin = sum(not _is_full_width(glyph) for glyph in glyphs) > 1
    if is_bracket or is_stroke or is_latin:  # Vertical text rotates these already.
        return cell
    is_small = not glyphs and max(along, across) < MAX_SMALL_KANA_SIZE
    if not (is_punctuation or is_small):
        return _paste_ink(np.rot90(cell, -1), len(cell), (len(cell) - cell.shape[1]) // 2)
    # Vertical text has these at the top right of the cell, horizontal text on the baseline.
    upright = np.rot90(cell, -1)
    baseline = round(len(cell) / 2 + 0.42 * CELL_SIZE)
    shift = len(cell) - top - height - round(0.12 * CELL_SIZE) if is_punctuation else 0
    return _paste_ink(np.roll(upright, -shift, 1), len(cell), baseline - left - width)


def _paste_ink(ink: np.ndarray, height: int, top: int) -> np.ndarray:
    """Return `ink` on a background of `height` rows, with its first row at `top`."""
    translation = np.array([[1, 0, 0], [0, 1, top]], np.float32)
    return cv2.warpAffine(np.ascontiguousarray(ink), translation, (ink.shape[1], height))
