"""The steps of layout analysis, from words and lines to blocks in reading order."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from holotext_mm.method.geometry.groups import find_group_starts
from holotext_mm.method.geometry.polygons import (
    Array,
    compute_quad_axes,
    compute_unit_vectors,
)
from holotext_mm.method.layout.baselines import PageFrame, compute_page_direction, fit_page_frame
from holotext_mm.method.layout.blocks import TextBlock
from holotext_mm.method.layout.boxes import Boxes
from holotext_mm.method.layout.cell_splitting import (
    find_aligned_gaps,
    split_at_borders,
    split_at_rulings,
)
from holotext_mm.method.layout.combs import merge_comb_fields
from holotext_mm.method.layout.dashes import find_dashes
from holotext_mm.method.layout.drop_caps import find_drop_caps
from holotext_mm.method.layout.initials import recover_initials
from holotext_mm.method.layout.lines import TextLines
from holotext_mm.method.layout.regions import PageSegmenter
from holotext_mm.method.layout.rulings import NO_RULINGS, Rulings, find_rulings
from holotext_mm.method.structures import TextInstance

MAX_REPAIR_PASSES = 3  # Splitting the lines over one gutter can reveal the next gutter.
UNSPACED_WORD_WIDTH = 7  # In text heights. A longer word is probably a phrase, as in Chinese.
MAX_LINE_OVERHANG = 0.5  # In text heights, from a line's end to its outermost word.
OVERHANG_MARGIN = 0.25  # In text heights. A line's crop includes the ink this close to its end.


@dataclass
class PageStructure:
    """The result of layout analysis.

    Attributes:
        text: The words and lines, in any order.
        blocks: The blocks in reading order, with indices into `text.lines`.
        drop_caps: The indices of the lines that are drop caps.
        comb_words: The words that consist of characters in comb boxes.
    """

    text: TextLines
    blocks: list[TextBlock] = field(default_factory=list)
    drop_caps: set[int] = field(default_factory=set)
    comb_words: Collection[TextInstance] = ()

    @property
    def line_order(self) -> list[int]:
        """The indices of the lines in reading order."""
        return [line for block in self.blocks for line in block.lines]


def analyze_page(text: TextLines, image: Array | None = None) -> PageStructure:
    """Correct the lines of a page where its structure shows errors, and group them into blocks.

    Args:
        text: The detected words and lines.
        image: The (H, W, 3) uint8 image, for ruling lines, comb fields and undetected characters.
    """
    if not text.lines:
        return PageStructure(text)
    frame = _fit_frame(text, np.arange(len(text.lines)))
    rulings = find_rulings(image, frame, text)
    comb_words: set[TextInstance] = set()
    if image is not None:
        text, comb_words = merge_comb_fields(split_at_rulings(text, frame, rulings), image, frame)
    text = _trim_overhangs(text, frame)
    boxes = _build_boxes(text, frame)
    if image is not None and (repaired := recover_initials(text, boxes, image, frame)) is not text:
        text, boxes = repaired, _build_boxes(repaired, frame)
    structure, borders = _segment_page(text, boxes, frame, rulings)

    dashes = [] if image is None else find_dashes(structure.blocks, boxes, image, frame)
    borders = find_aligned_gaps(text, frame, structure.blocks) | borders
    for _ in range(MAX_REPAIR_PASSES):
        repaired = split_at_borders(text, frame, borders)
        if dashes:
            new_lines = [len(repaired.lines) + index for index in range(len(dashes))]
            repaired = repaired.replace_words(np.zeros(len(text.words), bool), dashes, new_lines)
        if repaired is text:
            break
        text, dashes = repaired, []
        structure, borders = _segment_page(text, _build_boxes(text, frame), frame, rulings)
    structure.comb_words = comb_words
    return structure


def arrange_page(text: TextLines, image: Array, right_to_left: bool) -> PageStructure:
    """Group the lines of an analyzed page into blocks again, without changing them."""
    if not text.lines:
        return PageStructure(text)
    frame = _fit_frame(text, np.arange(len(text.lines)))
    boxes, rulings = _build_boxes(text, frame, right_to_left), find_rulings(image, frame, text)
    return _segment_page(text, boxes, frame, rulings, right_to_left)[0]


def _fit_frame(text: TextLines, lines: Array) -> PageFrame:
    quads = text.line_quads[lines]
    theta = compute_page_direction(quads)
    axes = compute_unit_vectors([theta, theta + np.pi / 2]).T
    return fit_page_frame(quads, text.line_heights[lines], axes)


def _segment_page(
    text: TextLines, boxes: Boxes, frame: PageFrame, rulings: Rulings, right_to_left: bool = False
) -> tuple[PageStructure, dict[int, list[tuple[float, float]]]]:
    """Return the structure of a page, and `PageSegmenter.borders`."""
    lines = np.arange(len(text.lines))
    is_across = _find_perpendicular_lines(text, lines, frame)
    boxes, initials = _extract_drop_caps(boxes.select_subset(~is_across))
    segmenter = PageSegmenter(rulings.flip_horizontally() if right_to_left else rulings)
    segmenter.add_page(boxes)
    blocks = segmenter.blocks
    _demote_single_rows(blocks)
    for block in blocks if initials else ():
        block.lines = [
            index
            for line in block.lines
            for index in (initials.get(line), line)
            if index is not None
        ]
    lines = lines[is_across]
    while len(lines):  # Text that runs across the page follows it, in its own frame.
        frame = _fit_frame(text, lines)
        is_across = _find_perpendicular_lines(text, lines, frame)
        rotated_segmenter = PageSegmenter(NO_RULINGS)
        rotated_segmenter.add_page(
            _build_boxes(text, frame, right_to_left).select_subset(lines[~is_across])
        )
        region = blocks[-1].region + 1
        blocks += [TextBlock(block.lines, "rotated", region) for block in rotated_segmenter.blocks]
        lines = lines[is_across]
    return PageStructure(text, blocks, set(initials.values())), segmenter.borders


def _find_perpendicular_lines(text: TextLines, lines: Array, frame: PageFrame) -> Array:
    """Return which of `lines` run across the frame. The direction of a short line is unreliable."""
    along, down = np.abs(compute_quad_axes(text.line_quads[lines]) @ frame.axes).T
    is_across = (down > along + 1) & (down > 2 * text.line_heights[lines])
    return is_across & ~is_across.all()


def _clip_overhangs(
    text: TextLines, left: Array, right: Array, word_left: Array, word_right: Array
) -> tuple[Array, Array]:
    """Return `left` and `right`, moved to the outermost word if beyond MAX_LINE_OVERHANG of it."""
    text_left, text_right = np.full(len(left), np.inf), np.full(len(left), -np.inf)
    np.minimum.at(text_left, text.line_indices, word_left)
    np.maximum.at(text_right, text.line_indices, word_right)
    max_overhang = MAX_LINE_OVERHANG * text.line_heights
    return (
        np.where(text_left - left > max_overhang, text_left, left),
        np.where(right - text_right > max_overhang, text_right, right),
    )


def _trim_overhangs(text: TextLines, frame: PageFrame) -> TextLines:
    """Refit each straight line that extends past its words to a word of another line.

    Its crop would repeat a character of that word. Any other overhang is kept, because it may
    hold a character that was not detected.
    """
    left, right, middle = frame.compute_extents(text.line_quads)
    word_left, word_right, word_middle = frame.compute_extents(text.word_quads)
    text_left, text_right = _clip_overhangs(text, left, right, word_left, word_right)
    heights, is_trimmed = text.line_heights, np.zeros(len(left), bool)
    margins = OVERHANG_MARGIN * heights
    for overhangs, starts, ends in (
        (text_left - left, left - margins, text_left),
        (right - text_right, text_right, right + margins),
    ):
        for line in np.flatnonzero(overhangs > 0).tolist():
            is_beside = abs(word_middle - middle[line]) < heights[line] / 2
            is_beside &= (word_right > starts[line]) & (word_left < ends[line])
            is_straight = len(text.lines[line].polygon) == 4
            is_trimmed[line] |= is_straight and (text.line_indices[is_beside] != line).any()
    return text.refit_lines(is_trimmed) if is_trimmed.any() else text


def _build_boxes(text: TextLines, frame: PageFrame, right_to_left: bool = False) -> Boxes:
    left, right, middle = frame.compute_extents(text.line_quads)
    word_left, word_right, _ = frame.compute_extents(text.word_quads)
    # A line that includes a character of the adjacent column would hide the gutter.
    left, right = _clip_overhangs(text, left, right, word_left, word_right)
    if right_to_left:
        left, right, word_left, word_right = -right, -left, -word_right, -word_left
    word_widths, word_heights = word_right - word_left, text.line_heights[text.line_indices]
    is_phrase = word_widths > UNSPACED_WORD_WIDTH * word_heights
    word_counts = np.bincount(
        text.line_indices, np.where(is_phrase, word_widths / word_heights / 2.5, 1)
    )
    order = np.lexsort((word_left, text.line_indices))
    starts = find_group_starts(text.line_indices[order])
    first_word_widths = word_widths[order[starts]]
    lines = np.arange(len(left))
    return Boxes(
        lines,
        left,
        np.maximum(right, left + 1e-3),
        middle,
        text.line_heights,
        word_counts,
        first_word_widths,
    )


def _extract_drop_caps(boxes: Boxes) -> tuple[Boxes, dict[int, int]]:
    """Remove the drop caps, and the indents that they cause.

    Returns:
        The remaining boxes, and a mapping from the line after each drop cap to that drop cap's.
    """
    drop_caps = find_drop_caps(boxes)
    left, is_kept = boxes.left.copy(), np.ones(boxes.size, bool)
    for index, beside in drop_caps.items():
        left[beside], is_kept[index] = left[index], False
    lines = boxes.line.tolist()
    initials = {lines[beside[0]]: lines[index] for index, beside in drop_caps.items()}
    return boxes._replace(left=left).select_subset(is_kept), initials


def _demote_single_rows(blocks: list[TextBlock]) -> None:
    """Convert all cells to paragraphs, in place, unless the page has a table of several rows."""
    if not any(block.row for block in blocks):
        for index, block in enumerate(blocks):
            if block.table is not None:
                blocks[index] = TextBlock(block.lines, "paragraph", block.region, block.text_column)
