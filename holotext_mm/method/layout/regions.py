"""Recursive segmentation of a page into regions, columns, paragraphs and tables."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.layout.bands import split_across_columns, split_at_spanning_lines
from holotext_mm.method.layout.blocks import TextBlock
from holotext_mm.method.layout.boxes import (
    Boxes,
    compute_median,
    group_indices,
    sort_into_rows,
)
from holotext_mm.method.layout.columns import (
    MIN_NARROW_PROSE_WIDTH,
    assign_columns,
    find_gutter_crossings,
    find_insets,
    is_prose,
    measure_gutter,
)
from holotext_mm.method.layout.margins import find_header_and_footer, find_line_numbers
from holotext_mm.method.layout.paragraphs import build_paragraphs
from holotext_mm.method.layout.rulings import Rulings
from holotext_mm.method.layout.table_detection import find_table_ranges
from holotext_mm.method.layout.tables import build_table

MAX_DEPTH = 8  # Of nested bands and columns. It bounds the time on irregular pages.
MIN_HEADING_HEIGHT = 1.3  # Relative to the page's median text height.
MAX_HEADING_LINES = 3
MIN_HEADING_PITCH = 1.6  # In its text heights, to a smaller line that starts a new block.


class PageSegmenter:
    """Builds the blocks of one page.

    Args:
        rulings: The page's ruling lines.

    Attributes:
        blocks: The blocks so far, in reading order.
        borders: For each line that crosses gutters or column separators, their x ranges.
    """

    def __init__(self, rulings: Rulings) -> None:
        self.blocks: list[TextBlock] = []
        self.borders: dict[int, list[tuple[float, float]]] = {}
        self._rulings = rulings
        self._table_count = 0
        self._region = self._text_column = self._column_depth = 0

    def add_page(self, boxes: Boxes) -> None:
        """Append the blocks of a page with at least one line."""
        is_header, is_footer = find_header_and_footer(boxes)
        self._add_margin_row(boxes.select_subset(is_header), "header")
        self._add_region(boxes.select_subset(~is_header & ~is_footer), 0)
        self._add_margin_row(boxes.select_subset(is_footer), "footer")
        self._mark_headings(boxes)

    def _add_blocks(self, blocks: list[TextBlock]) -> None:
        for block in blocks:
            block.region, block.text_column = self._region, self._text_column
        self.blocks += blocks

    def _start_region(self) -> None:
        if not self._column_depth and self.blocks:
            self._region, self._text_column = self.blocks[-1].region + 1, 0

    def _add_margin_row(self, boxes: Boxes, role: str) -> None:
        self._start_region()
        lines = boxes.line[np.argsort(boxes.left)].tolist()
        self._add_blocks([TextBlock([line], role) for line in lines])
        self._start_region()

    def _add_region(self, boxes: Boxes, depth: int) -> None:
        if boxes.left.max() < boxes.right.min():  # No line is beside another.
            self._add_blocks(build_paragraphs(*sort_into_rows(boxes)))
        elif depth < MAX_DEPTH and (is_number := find_line_numbers(boxes)).any():
            self._add_region(boxes.select_subset(~is_number), depth + 1)
            numbers = boxes.select_subset(is_number)
            lines = numbers.line[np.argsort(numbers.middle)].tolist()
            self._add_blocks([TextBlock(lines, "line_number")])
        elif depth >= MAX_DEPTH or not (
            self._add_columns(boxes, depth + 1) or self._add_bands(boxes, depth + 1)
        ):
            self._add_flow(boxes, depth + 1)

    def _add_columns(self, boxes: Boxes, depth: int) -> bool:
        """Add a region column by column. Return False if it has only one."""
        columns = assign_columns(boxes, self._rulings)
        if not columns.any():
            return False
        if self._add_each_band(boxes, split_across_columns(boxes, columns, self._rulings), depth):
            return True
        self._start_region()
        self._column_depth += 1
        for index, members in enumerate(group_indices(columns)):
            self._text_column += index > 0
            self._add_region(boxes.select_subset(members), depth)
        self._column_depth -= 1
        self._start_region()
        return True

    def _add_bands(self, boxes: Boxes, depth: int) -> bool:
        """Add a region with lines across a gutter of prose. Return False if there is none."""
        if np.sum(boxes.width > MIN_NARROW_PROSE_WIDTH * boxes.height) < 4:
            return False
        is_crossing, gutter_x = find_gutter_crossings(boxes)
        if not is_crossing.any():
            return False
        gutter = measure_gutter(boxes, gutter_x)
        if gutter:
            is_body = boxes.height < MIN_HEADING_HEIGHT * compute_median(boxes.height)
            for line in boxes.line[is_crossing & is_body].tolist():
                self.borders.setdefault(line, []).append(gutter)
        if gutter and (is_inset := find_insets(boxes, is_crossing, gutter_x)).any():
            self._add_region(boxes.select_subset(~is_inset), depth)
            self._add_blocks(
                build_paragraphs(*sort_into_rows(boxes.select_subset(is_inset)), "inset")
            )
            return True
        return self._add_each_band(
            boxes, split_at_spanning_lines(boxes, is_crossing, gutter_x), depth
        )

    def _add_each_band(self, boxes: Boxes, bands: Array, depth: int) -> bool:
        """Add each band as a region. Return False if there is only one."""
        if not bands.any():
            return False
        for members in group_indices(bands):
            self._add_region(boxes.select_subset(members), depth)
        return True

    def _add_flow(self, boxes: Boxes, depth: int) -> None:
        """Add a region as a sequence of paragraphs and tables."""
        is_prose_column = self._column_depth > 0 and is_prose(boxes)
        boxes, rows = sort_into_rows(boxes)
        for start, stop, is_tabular in _complete_ranges(
            find_table_ranges(boxes, rows, self._rulings, is_prose_column), boxes.size
        ):
            part, part_rows = (
                boxes.select_subset(slice(start, stop)),
                rows[start:stop] - rows[start],
            )
            if not is_tabular:
                self._add_blocks(build_paragraphs(part, part_rows))
            elif (
                part.size == boxes.size
                or depth >= MAX_DEPTH
                or part_rows[-1] == 0
                or not self._add_columns(part, depth)
            ):
                self._add_table(part, part_rows)

    def _add_table(self, boxes: Boxes, rows: Array) -> None:
        blocks, cell_borders = build_table(boxes, rows, self._rulings, self._table_count)
        self._table_count += blocks[0].table is not None
        for line, separators in cell_borders.items():
            self.borders.setdefault(line, []).extend((x, x) for x in separators)
        self._add_blocks(blocks)

    def _mark_headings(self, boxes: Boxes) -> None:
        min_height = MIN_HEADING_HEIGHT * compute_median(boxes.height)
        large_lines = set(boxes.line[boxes.height > min_height].tolist())
        self.blocks = [
            part for block in self.blocks for part in _split_heading(block, boxes, large_lines)
        ]
        for block in self.blocks:
            is_short = block.role == "paragraph" and len(block.lines) <= MAX_HEADING_LINES
            if is_short and large_lines.issuperset(block.lines):
                block.role = "heading"


def _split_heading(block: TextBlock, boxes: Boxes, large_lines: set[int]) -> list[TextBlock]:
    """Split off a paragraph's first line if it is large, short, and set apart from the second.

    Without descenders, a heading is barely taller than the next line, so only the page's median
    text height reveals it.
    """
    first, *others = block.lines
    if block.role != "paragraph" or not others or large_lines & set(block.lines) != {first}:
        return [block]
    upper, lower = (int(np.argmax(boxes.line == line)) for line in block.lines[:2])
    is_apart = boxes.middle[lower] - boxes.middle[upper] > MIN_HEADING_PITCH * boxes.height[upper]
    if is_apart and boxes.width[upper] + boxes.height[upper] < boxes.width[lower]:
        return [replace(block, lines=[first]), replace(block, lines=others)]
    return [block]


def _complete_ranges(ranges: list[tuple[int, int]], size: int) -> Iterator[tuple[int, int, bool]]:
    """Yield (start, stop, is one of `ranges`) for consecutive ranges that cover `range(size)`."""
    position = 0
    for start, stop in [*ranges, (size, size)]:
        if position < start:
            yield position, start, False
        if start < stop:
            yield start, stop, True
        position = stop
