"""The sequences of lines in which a match may continue: by layout, geometry and page order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely

from holotext_mm.io.text_layer import TextLayer
from holotext_mm.method.geometry.polygons import (
    build_shapes,
    compute_unit_vectors,
    get_end_quads,
)
from holotext_mm.recognition.results import ReadBlock, Reading
from holotext_mm.redaction.lattice import Break, Flow, SourceLine
from holotext_mm.redaction.segments import Segment, split_line

BODY_ROLES = ("paragraph", "heading")
CONTEXT_LENGTH = 300  # The characters that are searched on each side of a column or page break.
PAGE_EDGE_BLOCK_COUNT = 3  # Up to one block fewer may be an unidentified header or footer.
MAX_PROSE_COLUMN_COUNT = 3
MAX_ANGLE_DIFFERENCE = 25  # In degrees, between neighboring lines.
# In text heights.
MAX_LINE_GAP = 2.5  # To the line below.
MAX_WRAP_GAP = 0.5  # Up to this gap, a word may wrap into another block.
MAX_ROW_GAP = 30  # To the next line of the same row.

Link = tuple[int, int]  # The indices of two segments, of which the second may continue the first.


@dataclass(eq=False)
class LayerCharacter:
    """A character of a PDF's own text layer, with its (4, 2) polygon in pixels."""

    polygon: np.ndarray


def build_layer_flow(layer: TextLayer) -> Flow:
    """Return the text layer in content order, including its invisible text."""
    quads = np.where(layer.is_visible[:, None, None], layer.quads, layer.advance_quads)
    text_sources = [
        None if c.isspace() else LayerCharacter(quad) for c, quad in zip(layer.text, quads)
    ]
    flow, start = [], 0
    for text in layer.text.split("\n"):
        # A line break in content order may start a table row. The layout's flows know which do.
        flow.append((Break.ROW, SourceLine(text, text_sources[start : start + len(text)])))
        start += len(text) + 1
    return flow


def list_split_line_flows(reading: Reading) -> list[Flow]:
    """Return the flows that lead down from or to a part of a line, which may be a cell."""
    segments = [segment for line in reading.lines if line.text for segment in split_line(line)]
    is_part = [segment.source.text != segment.line.text for segment in segments]
    return PageFlows(reading, segments).list_downward_flows(is_part) if any(is_part) else []


class PageFlows:
    """The flows of one page. A path is a list of indices of segments.

    Args:
        reading: The page.
        segments: Its non-empty lines, or their parts, in reading order.
    """

    def __init__(self, reading: Reading, segments: list[Segment]) -> None:
        self._segments = segments
        self._blocks = [reading.blocks[segment.line.block] for segment in self._segments]
        self._body = [i for i, block in enumerate(self._blocks) if block.role in BODY_ROLES]
        self._right_to_left = reading.right_to_left
        self._row_cells: dict[tuple[int | None, int | None], dict[int | None, ReadBlock]] = {}
        for block in self._blocks:
            self._row_cells.setdefault((block.table, block.row), {})[block.column] = block

    def list_flows(self) -> list[Flow]:
        """Return all lines in reading order, and each other path along which text may continue."""
        if not self._segments:
            return []
        lines_below, lines_beside = self._find_neighbors(True), self._find_neighbors(False)
        tight_links = {link for link, gap in lines_below.items() if gap < MAX_WRAP_GAP}
        paths = [list(range(len(self._segments)))]
        searched_links = set(pairwise(paths[0]))
        neighbor_paths = [*_chain_links(lines_below), *_chain_links(lines_beside)]
        for path in [self._body, *neighbor_paths, *self._list_column_paths()]:
            paths += self._select_unsearched_sections(path, searched_links)
        return [self._build_flow(path, tight_links) for path in paths]

    def list_downward_flows(self, is_selected: list[bool]) -> list[Flow]:
        """Return the flows around the links to a segment below that include a selected segment."""
        gaps = self._find_neighbors(True)
        tight_links = {link for link, gap in gaps.items() if gap < MAX_WRAP_GAP}
        skipped_links = {
            link for link in gaps if not (is_selected[link[0]] or is_selected[link[1]])
        }
        return [
            self._build_flow(section, tight_links)
            for path in _chain_links(gaps)
            for section in self._select_unsearched_sections(path, skipped_links)
        ]

    def list_page_break_flows(self, following: "PageFlows") -> list[Flow]:
        """Return the flows that lead from the end of this page to the start of the next."""
        tails, heads = self._list_edge_paths(at_end=True), following._list_edge_paths(at_end=False)
        pairs = [(Break.WRAP, self._body, following._body)]
        pairs += [(Break.BOUNDARY, tail, head) for tail in tails for head in heads]
        tail_cells, head_cells = self._list_edge_cells(True), following._list_edge_cells(False)
        pairs += [
            (Break.WRAP if following._is_partial_row(head[0]) else Break.ROW, tail, head)
            for tail in tail_cells
            for head in head_cells
            if self._blocks[tail[0]].column == following._blocks[head[0]].column
        ]
        flows = []
        for page_break, tail, head in pairs:
            if tail and head:
                tail_flow = self._build_flow(self._truncate_path(tail[::-1])[::-1], set())
                head_flow = following._build_flow(following._truncate_path(head), set())
                flows.append([*tail_flow, (page_break, head_flow[0][1]), *head_flow[1:]])
        return flows

    def _list_column_paths(self) -> list[list[int]]:
        """Return each narrow table column by column, because it may be short columns of prose."""
        tables: dict[int, list[tuple[int, int]]] = {}
        for index, block in enumerate(self._blocks):
            if block.table is not None:
                tables.setdefault(block.table, []).append((block.column or 0, index))
        return [
            [index for _, index in sorted(cells)]
            for cells in tables.values()
            if max(cells)[0] < MAX_PROSE_COLUMN_COUNT
        ]

    def _build_flow(self, path: list[int], tight_links: set[Link]) -> Flow:
        breaks = [self._classify_break(link, link in tight_links) for link in pairwise(path)]
        return [*zip([Break.BOUNDARY, *breaks], (self._segments[index].source for index in path))]

    def _classify_break(self, link: Link, is_tight: bool) -> Break:
        before, after = (self._segments[index] for index in link)
        first, second = (self._blocks[index] for index in link)
        if first is second:
            normal = compute_unit_vectors(np.radians(before.line.angle + 90))
            drop = (after.polygon.mean(0) - before.polygon.mean(0)) @ normal
            return Break.WRAP if abs(drop) > before.height / 2 else Break.BOUNDARY
        if first.table is not None and first.table == second.table:
            if first.row == second.row or first.column != second.column:
                return Break.BOUNDARY
            # The layout may have taken the second line of a cell for a row of its own.
            if self._is_partial_row(link[1]):
                return Break.WRAP if is_tight else Break.BOUNDARY
            if len(self._row_cells[first.table, first.row]) > 2:
                return Break.ROW
            # It may also have taken numbered lines for a table of two columns.
            label = self._row_cells[second.table, second.row].get(0)
            is_numbered = label is not None and label is not second and label.text.isdigit()
            return Break.WRAP if is_numbered else Break.BOUNDARY
        is_body = first.role in BODY_ROLES and second.role in BODY_ROLES
        is_column_break = is_body and second.text_column == first.text_column + 1
        return Break.WRAP if is_tight or is_column_break else Break.BOUNDARY

    def _is_partial_row(self, segment_index: int) -> bool:
        """Return whether a segment's table row lacks a cell of the previous row, or its first."""
        block = self._blocks[segment_index]
        previous_columns = self._row_cells.get((block.table, (block.row or 0) - 1), [0])
        return not set(previous_columns) <= set(self._row_cells[block.table, block.row])

    def _find_neighbors(self, is_below: bool) -> dict[Link, float]:
        """Link each segment to the nearest below or beside it, with the gap in text heights."""
        polygons = [segment.polygon for segment in self._segments]
        quads, shapes = get_end_quads(polygons), build_shapes(polygons)
        heights = np.array([segment.height for segment in self._segments])
        angles = np.array([segment.line.angle for segment in self._segments])
        # The probe is a strip that starts at the line's bottom edge or at the middle of its end.
        if is_below:
            edges, reach, rotation = quads[:, [3, 2]], MAX_LINE_GAP, 90
        else:
            corners, rotation = ([0, 3], 180) if self._right_to_left else ([1, 2], 0)
            edges, reach = np.array([[0.6, 0.4], [0.4, 0.6]]) @ quads[:, corners], MAX_ROW_GAP
        directions = compute_unit_vectors(np.radians(angles + rotation))
        far_edges = edges[:, ::-1] + (directions * reach * heights[:, None])[:, None]
        probes = shapely.polygons(np.concatenate([edges, far_edges], 1))
        firsts, seconds = shapely.STRtree(shapes).query(probes, "intersects")
        offsets = (quads[seconds].mean(1) - quads[firsts].mean(1)) * directions[firsts]
        distances = offsets.sum(1) / heights[firsts]
        is_parallel = (
            abs((angles[firsts] - angles[seconds] + 180) % 360 - 180) < MAX_ANGLE_DIFFERENCE
        )
        gaps = shapely.distance(shapes[firsts], shapes[seconds]) / heights[firsts]
        nearest: dict[int, tuple[int, float]] = {}
        for index in np.argsort(gaps, kind="stable"):
            if is_parallel[index] and distances[index] > 0.5:
                nearest.setdefault(int(firsts[index]), (int(seconds[index]), float(gaps[index])))
        return {(first, second): gap for first, (second, gap) in nearest.items()}

    def _select_unsearched_sections(
        self, path: list[int], searched_links: set[Link]
    ) -> Iterator[list[int]]:
        """Yield the sections of `path` around its new links, and add those to `searched_links`."""
        sections: list[list[int]] = []  # The start and end of each, as positions in `path`.
        for position, link in enumerate(pairwise(path), 1):
            if link not in searched_links:
                searched_links.add(link)
                before = self._truncate_path(
                    path[max(position - CONTEXT_LENGTH, 0) : position][::-1]
                )
                after = self._truncate_path(path[position : position + CONTEXT_LENGTH])
                if sections and position - len(before) < sections[-1][1]:
                    sections[-1][1] = position + len(after)
                else:
                    sections.append([position - len(before), position + len(after)])
        return (path[start:end] for start, end in sections)

    def _truncate_path(self, path: Sequence[int]) -> list[int]:
        """Return the first segments of `path` that together reach `CONTEXT_LENGTH` characters."""
        length = 0
        for count, index in enumerate(path, 1):
            length += len(self._segments[index].source.text) + 1
            if length >= CONTEXT_LENGTH:
                return list(path[:count])
        return list(path)

    def _list_edge_paths(self, at_end: bool) -> list[list[int]]:
        """Return the lines in reading order, without 0, 1, ... blocks at the end or the start."""
        path = list(range(len(self._segments)))
        paths: list[list[int]] = []
        while path and len(paths) < PAGE_EDGE_BLOCK_COUNT:
            paths.append(path)
            edge_block = self._blocks[path[-1 if at_end else 0]]
            path = [index for index in path if self._blocks[index] is not edge_block]
        return paths

    def _list_edge_cells(self, at_end: bool) -> list[list[int]]:
        """Return the lines of each cell in the last row of the page, or in its first two rows."""
        cells: dict[int, list[int]] = {}
        rows = [key for key in self._row_cells if key[0] is not None]
        edge_rows = rows[-1:] if at_end else rows[:2]  # The first row may be a repeated header.
        for index, block in enumerate(self._blocks):
            if (block.table, block.row) in edge_rows:
                cells.setdefault(id(block), []).append(index)
        return list(cells.values())


def _chain_links(links: Iterable[Link]) -> Iterator[list[int]]:
    """Yield paths that together contain every link. Each segment has at most one successor."""
    successors = {first: second for first, second in links}
    targets = set(successors.values())
    for start in sorted(successors, key=targets.__contains__):
        path = [start]
        while path[-1] in successors:
            path.append(successors.pop(path[-1]))
        if len(path) > 1:
            yield path
