"""Grouping of the glyphs of a PDF's text layer into lines and words."""

import itertools
import re
import statistics
import unicodedata
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import shapely

from holotext_mm.io.text_layer import TYPE3_SUFFIX, build_quads
from holotext_mm.recognition.text_layer_glyphs import (
    EXPLICIT_SPACE,
    LayerGlyph,
    compute_directions,
    is_right_to_left,
)
from holotext_mm.visualization.crops import rectify_text

# All in ems.
MAX_BASELINE_SHIFT = 0.55  # Between consecutive glyphs, as for a superscript.
MAX_BASELINE_RANGE = 1.2  # In a word. TeX draws the diagonal lines of a diagram with glyphs.
MAX_RUN_GAP = 0.7  # Between parts of a line that are not consecutive in the content stream.
MAX_SPACE_WIDTH = 1.3  # A wider gap ends a line.
MAX_UNEVEN_SPACE_WIDTH = 0.95  # So does this one, if it is much wider than the line's spaces.
MIN_SPACE_WIDTH = 0.15  # Beyond the letter spacing, for a space that PDFium did not report.
MIN_INK_SPACE_WIDTH = 0.6  # For Type 3 and upright glyphs, whose advance box is unknown.
MIN_REPORTED_SPACE_WIDTH = 0.02
LETTER_SPACING_RANGE = (0.08, 0.5)
MAX_DUPLICATE_OFFSET = 0.08  # Simulated bold type and shadows draw a glyph several times.
X_HEIGHT = 0.45  # The least height of a word's box.

UNEVEN_SPACE_RATIO = 2.2
MAX_SIZE_RATIO = 1.9  # Of the font sizes in a line. A larger glyph is a drop cap.
BOX_MARGIN = 0.1  # Around the ink, in text heights, as in the detector's boxes.
# TeX draws an accented letter as two overlapping glyphs.
COMBINING_ACCENTS = dict(
    zip(
        "`´ˆ^˜~¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
    )
)
DOTLESS_LETTERS = {"ı": "i", "ȷ": "j"}
BRACKET_PAIRS = {char: pair for pair in ("()", "[]", "{}", "<>", "«»", "‹›") for char in pair}
# Indic vowel signs that are drawn before the consonant that they follow in logical order.
PREBASE_VOWEL_PATTERN = re.compile(
    "[\u093f\u09bf\u09c7\u09c8\u0a3f\u0abf\u0b47\u0bc6-\u0bc8\u0d46-\u0d48\u0dd9\u1031\u17c1-\u17c3]"
)


@dataclass(eq=False)
class LayerWord:
    """Consecutive glyphs without a space, from left to right.

    Attributes:
        glyphs: The glyphs, with their marks attached.
        is_decodable: False if the layer cannot give the word's text in logical order.
    """

    glyphs: list[LayerGlyph]
    is_decodable: bool = True

    @property
    def text(self) -> str:
        """The text in visual order."""
        return "".join(glyph.text for glyph in self.glyphs)


LayerLine = list[LayerWord]


def group_lines(glyphs: list[LayerGlyph], pixels: np.ndarray) -> list[LayerLine]:
    """Group `glyphs`, which are in PDFium's order, into lines of words from left to right.

    Args:
        glyphs: The visible glyphs of a page.
        pixels: The (H, W, 3) rendered page.
    """
    lines = []
    for row in _merge_runs(_split_runs(glyphs)):
        has_bidi_text = is_right_to_left("".join(glyph.text for glyph in row))
        row = _attach_marks(row, has_bidi_text)
        if has_bidi_text:
            for glyph in row:
                if glyph.text in BRACKET_PAIRS:
                    glyph.text = _identify_bracket(glyph, pixels)
        lines += _split_row(row)
    return lines


def compute_text_box(glyphs: list[LayerGlyph]) -> tuple[float, float, float, float]:
    """Return the left, top, right and bottom of the box around `glyphs`, in their text axes."""
    largest = max(glyphs, key=lambda glyph: glyph.size)
    top = min(min([glyph.top for glyph in glyphs]), largest.baseline - X_HEIGHT * largest.size)
    bottom = max(max([glyph.bottom for glyph in glyphs]), largest.baseline)
    margin = BOX_MARGIN * (bottom - top)
    left, right = min([glyph.left for glyph in glyphs]), max([glyph.right for glyph in glyphs])
    return left - margin, top - margin, right + margin, bottom + margin


def build_text_quad(box: tuple[float, ...], angle: float) -> np.ndarray:
    """Convert a box in the text axes of `angle` to a (4, 2) quad in pixels."""
    return build_quads(np.array([box]), compute_directions(np.array([angle])))[0]


def _have_similar_sizes(first: float, second: float) -> bool:
    return first < MAX_SIZE_RATIO * second and second < MAX_SIZE_RATIO * first


def _split_runs(glyphs: list[LayerGlyph]) -> list[list[LayerGlyph]]:
    """Split wherever a glyph is not beside its predecessor."""
    runs: list[list[LayerGlyph]] = []
    previous = None
    for glyph in glyphs:
        size = max(glyph.size, previous.size if previous else 0)
        if not (
            previous
            and glyph.angle == previous.angle
            and abs(glyph.baseline - previous.baseline) < MAX_BASELINE_SHIFT * size
            and max(glyph.start - previous.end, previous.start - glyph.end) < MAX_SPACE_WIDTH * size
            and _have_similar_sizes(glyph.size, previous.size)
        ):
            runs.append([])
        runs[-1].append(glyph)
        previous = glyph
    return runs


def _merge_runs(runs: list[list[LayerGlyph]]) -> list[list[LayerGlyph]]:
    """Merge the runs that adjoin on one baseline. The glyphs of a row keep PDFium's order."""
    if not runs:
        return []
    largest = [max(run, key=lambda glyph: glyph.size) for run in runs]
    boxes = [
        shapely.box(
            min([glyph.start for glyph in run]) - MAX_RUN_GAP / 2 * reference.size,
            reference.baseline - MAX_BASELINE_SHIFT * reference.size,
            max([glyph.end for glyph in run]) + MAX_RUN_GAP / 2 * reference.size,
            reference.baseline,
        )
        for run, reference in zip(runs, largest)
    ]
    pairs = [
        (first, second)
        for first, second in shapely.STRtree(boxes).query(boxes).T.tolist()
        if largest[first].angle == largest[second].angle
        and _have_similar_sizes(largest[first].size, largest[second].size)
    ]
    return [
        [glyph for index in indices for glyph in runs[index]]
        for indices in group_connected_nodes(len(runs), pairs)
    ]


def group_connected_nodes(node_count: int, edges: list[tuple[int, int]]) -> list[list[int]]:
    """Return the ascending node indices of each connected component of a graph."""
    parents = list(range(node_count))

    def find_root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    for first, second in edges:
        parents[find_root(first)] = find_root(second)
    components = defaultdict(list)
    for index in range(node_count):
        components[find_root(index)].append(index)
    return list(components.values())


def _is_mark(glyph: LayerGlyph) -> bool:
    char = glyph.text[0]
    return not char.isascii() and (unicodedata.category(char)[0] == "M" or char in "\u0e33\u0eb3")


def _attach_marks(row: list[LayerGlyph], has_bidi_text: bool) -> list[LayerGlyph]:
    """Merge marks and accents into their letters, drop duplicates, and sort from left to right."""
    glyphs: list[LayerGlyph] = []
    floating_marks = []
    for glyph in row:
        if glyph.text in COMBINING_ACCENTS or (has_bidi_text and _is_mark(glyph)):
            floating_marks.append(glyph)  # PDFium's order does not tell which letter it is on.
        elif glyphs and _is_mark(glyph) and not PREBASE_VOWEL_PATTERN.match(glyph.text):
            _append_mark(glyphs[-1], glyph, glyph.text)
        else:
            glyphs.append(glyph)
    letters = [glyph for glyph in glyphs if glyph.text[0].isalpha()] if floating_marks else []
    centers = np.array([letter.center for letter in letters])
    for mark in floating_marks:
        base = letters[np.abs(centers - mark.center).argmin()] if letters else None
        if base and (_is_mark(mark) or base.start < mark.center < base.end):
            base.text = DOTLESS_LETTERS.get(base.text, base.text)
            _append_mark(base, mark, COMBINING_ACCENTS.get(mark.text, mark.text))
        else:
            glyphs.append(mark)
    glyphs.sort(key=lambda glyph: glyph.start)
    return glyphs[:1] + [
        glyph
        for previous, glyph in itertools.pairwise(glyphs)
        if glyph.text != previous.text
        or glyph.left - previous.left > MAX_DUPLICATE_OFFSET * glyph.size
    ]


def _append_mark(base: LayerGlyph, mark: LayerGlyph, mark_text: str) -> None:
    base.text = unicodedata.normalize("NFC", base.text + mark_text)
    base.extend_bounds(mark)
    if unicodedata.category(mark_text[0]) != "Mn":  # The mark has an advance width.
        base.end = max(base.end, mark.end)
    if mark.index < base.index:
        base.preceding_space = max(base.preceding_space, mark.preceding_space)


def _identify_bracket(glyph: LayerGlyph, pixels: np.ndarray) -> str:
    """Return a bracket as it is drawn. In right-to-left text, the layer may have it mirrored."""
    quad = build_text_quad((glyph.left, glyph.top, glyph.right, glyph.bottom), glyph.angle)
    gray = rectify_text(pixels, quad, 0).mean(2)
    surroundings = rectify_text(pixels, quad, 0.3).mean(2)
    ink = np.abs(gray - np.median(surroundings)) + 1e-6
    x_centroids = ink @ np.arange(ink.shape[1]) / ink.sum(1)
    row_count = len(x_centroids)
    end_size = max(row_count // 10, 1)
    ends = np.append(x_centroids[:end_size], x_centroids[-end_size:])
    opening, closing = tuple(BRACKET_PAIRS[glyph.text])
    return opening if x_centroids[row_count // 2] < ends.mean() else closing


def _split_row(row: list[LayerGlyph]) -> list[LayerLine]:
    """Split a row into words at its spaces, and into lines at its wide gaps."""
    ends = itertools.accumulate([glyph.end for glyph in row], max)
    gaps = [
        (glyph.start - end) / max(previous.size, glyph.size)
        for previous, glyph, end in zip(row, row[1:], ends)
    ]
    spacing = _estimate_letter_spacing(row, gaps)
    boundaries = []
    for index, (previous, glyph, gap) in enumerate(zip(row, row[1:], gaps), 1):
        is_consecutive = abs(glyph.index - previous.index) <= 2  # A mark may lie between them.
        space = (glyph if glyph.index > previous.index else previous).preceding_space
        is_in_column = glyph.is_upright or previous.is_upright
        is_reported = space == EXPLICIT_SPACE or (space and not spacing and not is_in_column)
        if is_consecutive and is_reported:
            min_gap = MIN_REPORTED_SPACE_WIDTH
        elif is_in_column or (glyph.end == glyph.right and glyph.font_id.endswith(TYPE3_SUFFIX)):
            min_gap = spacing + MIN_INK_SPACE_WIDTH
        else:
            min_gap = spacing + MIN_SPACE_WIDTH
        if gap > min_gap:
            boundaries.append(index)
    space_width = statistics.median_low([gaps[index - 1] for index in boundaries] or [0])
    max_gap = np.clip(UNEVEN_SPACE_RATIO * space_width, MAX_UNEVEN_SPACE_WIDTH, MAX_SPACE_WIDTH)
    lines: list[LayerLine] = []
    for start, end in itertools.pairwise([0, *boundaries, len(row)]):
        if not start or gaps[start - 1] > max_gap:
            lines.append([])
        lines[-1].append(LayerWord(row[start:end], _is_decodable(row[start:end])))
    # Each glyph of text on a curve has its own angle, and the detector groups those better.
    if len(row) == 1 and row[0].angle % 90:
        lines[0][0].is_decodable = False
    return lines


def _estimate_letter_spacing(row: list[LayerGlyph], gaps: list[float]) -> float:
    """Return the gap between the letters of a letter-spaced row in ems, and otherwise 0."""
    letter_gaps = [gap for gap, glyph in zip(gaps, row[1:]) if glyph.text[0].isalpha()]
    spacing = statistics.median_low(letter_gaps) if len(letter_gaps) > 3 else 0
    min_spacing, max_spacing = LETTER_SPACING_RANGE
    if not min_spacing < spacing < max_spacing:
        return 0
    # Without wider gaps between words, PDFium's spaces tell single letters from one spaced word.
    has_word_gaps = max(gaps) > spacing + MIN_SPACE_WIDTH
    return spacing if has_word_gaps or not any(glyph.preceding_space for glyph in row[1:]) else 0


def _is_decodable(glyphs: list[LayerGlyph]) -> bool:
    baselines = [glyph.baseline for glyph in glyphs]
    if max(baselines) - min(baselines) > MAX_BASELINE_RANGE * glyphs[0].size:
        return False
    return not any(
        "\ufffd" in glyph.text or PREBASE_VOWEL_PATTERN.match(glyph.text)
        for glyph in glyphs
        if not glyph.text.isascii()
    )
