"""The detections in one image, built from the pipeline's layout."""

import io
from collections.abc import Collection, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np
from PIL import Image

from holotext_mm.method.geometry.polygons import EMPTY_QUADS, compute_angles
from holotext_mm.method.layout.analysis import PageStructure, arrange_page
from holotext_mm.method.layout.baselines import compute_page_rotation
from holotext_mm.method.layout.blocks import TextBlock, compute_block_quads
from holotext_mm.method.layout.lines import TextLines
from holotext_mm.method.layout.reading_order import analyze_layout, sort_into_reading_order
from holotext_mm.method.structures import Layout, TextInstance
from holotext_mm.method.validation import check_value_choice, check_value_range
from holotext_mm.runtime.instances import Block, Cell, Char, Instance, Line, Table, Word
from holotext_mm.visualization.crops import rectify_text
from holotext_mm.visualization.outlines import draw_outlines

LEVELS = ("word", "line", "char")
RESULT_LEVELS = (*LEVELS, "block")
STROKE_CONFIDENCE_THRESHOLD = 0.5
NOTEBOOK_MAX_SIZE = (1600, 4000)  # Width and height in pixels.


class Result:
    """The detections in one image or page.

    Args:
        image: The (H, W, 3) uint8 RGB image.
        layout: The words and lines from the detection pipeline, in any order.
        quads: Whether to convert curved polygons to quadrilaterals.
        path: The file's path, or None for an in-memory image.
        page: The 1-based page number in a PDF or a multi-page TIFF, otherwise None.
        dpi: The horizontal and vertical resolution of `image`, or None if it is unknown.

    Attributes:
        blocks, lines, words, chars: The instances of each level, in reading order.
        rotation: The clockwise rotation of most of the text: 0, 90, 180 or 270 degrees.
        width, height: The image size in pixels.
        right_to_left: Whether columns and cells are ordered from right to left.
        image, path, page, dpi: The arguments of the same names.
    """

    def __init__(
        self,
        image: np.ndarray,
        layout: Layout,
        quads: bool = False,
        path: str | None = None,
        page: int | None = None,
        dpi: tuple[float, float] | None = None,
    ) -> None:
        self.image = image
        self.path = path
        self.page = page
        self.height, self.width = image.shape[:2]
        self.dpi = dpi
        self.right_to_left = False
        self._set_structure(analyze_layout(layout.convert_to_quads() if quads else layout, image))

    def _set_structure(self, structure: PageStructure) -> None:
        words, lines, line_indices = sort_into_reading_order(structure)
        self.rotation = compute_page_rotation(lines)
        self.lines = _build_lines(lines, structure)
        self.blocks = _build_blocks(self.lines, structure.blocks)
        self.words = _build_words(words, line_indices, structure.comb_words)
        self.chars = _build_chars(words)
        for char in self.chars:
            self.words[char.word].chars.append(char)
        for word in self.words:
            self.lines[word.line].words.append(word)

    def __repr__(self) -> str:
        counts = f"{len(self.lines)} lines, {len(self.words)} words, {len(self.chars)} chars"
        return f"Result({self.width}x{self.height}, {counts})"

    @property
    def tables(self) -> list[Table]:
        """The tables, in reading order. They are built from `blocks` on each access."""
        cell_blocks = (block for block in self.blocks if block.table is not None)
        return [_build_table(list(group)) for _, group in groupby(cell_blocks, attrgetter("table"))]

    def rearrange(
        self, right_to_left: bool | None = None, reversed_lines: Collection[int] = ()
    ) -> tuple["Result", list[int]]:
        """Analyze the layout of the same lines again, once their script or direction is known.

        Args:
            right_to_left: Whether columns and cells run from right to left. None keeps the order.
            reversed_lines: The indices of the lines to rotate by 180 degrees.

        Returns:
            A new result, and for each of its lines the index of that line in this one.
        """
        reversed_lines = set(reversed_lines)

        def build_instance(source: Word | Line, chars: list[Char], line: int) -> TextInstance:
            quads = np.array([char.polygon for char in chars]).reshape(-1, 4, 2)
            instance = TextInstance(source.polygon, source.score, quads)
            return instance.reverse_direction() if line in reversed_lines else instance

        words = [build_instance(word, word.chars, word.line) for word in self.words]
        lines = [build_instance(line, [], index) for index, line in enumerate(self.lines)]
        text = TextLines(words, lines, np.array([word.line for word in self.words], int))
        result = Result(self.image, Layout(), path=self.path, page=self.page, dpi=self.dpi)
        result.right_to_left = self.right_to_left if right_to_left is None else right_to_left
        structure = arrange_page(text, self.image, result.right_to_left)
        structure.comb_words = {new for new, old in zip(words, self.words) if old.is_comb}
        result._set_structure(structure)
        return result, structure.line_order

    def get_instances(self, level: str = "word") -> Sequence[Instance]:
        """Return the instances of the `level` "word", "line", "char" or "block"."""
        check_value_choice("level", level, RESULT_LEVELS)
        return getattr(self, f"{level}s")

    def to_dict(self, level: str = "word", chars: bool = True) -> dict[str, Any]:
        """Return the instances of `level` as the JSON object that `holotext detect` prints.

        Args:
            level: "word", "line", "char" or "block".
            chars: Whether each instance includes the polygons of its characters.
        """
        instances = [instance.to_dict() for instance in self.get_instances(level)]
        if not chars:
            for record in instances:
                record.pop("chars", None)
        rotation = dict(rotation=self.rotation) if self.rotation else {}
        return dict(width=self.width, height=self.height, **rotation, instances=instances)

    def crops(self, level: str = "word", margin: float = 0.1) -> list[np.ndarray]:
        """Return a rectified (h, w, 3) uint8 RGB crop of each instance, as input for a recognizer.

        Args:
            level: "word", "line" or "char".
            margin: The padding on every side, as a fraction of the text height.
        """
        check_value_range("margin", margin)
        instances = self.get_instances(level)
        return [rectify_text(self.image, instance.polygon, margin) for instance in instances]

    def stroke_mask(self) -> np.ndarray:
        """Return an (H, W) bool mask of the strokes, from Wang et al.'s background suppression."""
        from holotext_mm.method.strokes import stroke_confidence  # It imports SciPy.

        confidence = stroke_confidence(self.image, [word.polygon for word in self.words])
        return confidence > STROKE_CONFIDENCE_THRESHOLD

    def draw(self, level: str | None = None) -> Image.Image:
        """Draw outlines on a copy of the image: lines blue, words green and characters yellow.

        Args:
            level: "word", "line" or "char" to draw only that level. The default draws all three.
        """
        levels = ("char", "line", "word") if level is None else (level,)
        polygons_by_level = {
            name: [instance.polygon for instance in self.get_instances(name)] for name in levels
        }
        return draw_outlines(self.image, polygons_by_level)

    def _repr_jpeg_(self) -> bytes:
        drawing = self.draw()
        drawing.thumbnail(NOTEBOOK_MAX_SIZE)
        buffer = io.BytesIO()
        drawing.save(buffer, "JPEG", quality=90)
        return buffer.getvalue()


def _build_lines(lines: Sequence[TextInstance], structure: PageStructure) -> list[Line]:
    """Build the lines, without their words. `lines` is in reading order."""
    angles = compute_angles([line.polygon for line in lines]).tolist()
    block_indices = [index for index, block in enumerate(structure.blocks) for _ in block.lines]
    return [
        Line(line.polygon, line.score, angle, [], block_index, index in structure.drop_caps)
        for line, angle, block_index, index in zip(
            lines, angles, block_indices, structure.line_order
        )
    ]


def _build_blocks(lines: Sequence[Line], blocks: Sequence[TextBlock]) -> list[Block]:
    line_groups = [list(group) for _, group in groupby(lines, attrgetter("block"))]
    quads = compute_block_quads([[line.polygon for line in group] for group in line_groups])
    scores = [sum(line.score for line in group) / len(group) for group in line_groups]
    attributes: list[dict[str, Any]] = [
        vars(block) | dict(lines=group) for block, group in zip(blocks, line_groups)
    ]
    return [
        Block(quad, score, angle, **values)
        for quad, score, angle, values in zip(
            quads, scores, compute_angles(quads).tolist(), attributes
        )
    ]


def _build_table(blocks: Sequence[Block]) -> Table:
    """Build the grid of a table from the blocks of its non-empty cells."""
    cells = [
        Cell(block.row or 0, block.column or 0, block, block.row_span, block.column_span)
        for block in blocks
    ]
    row_count = max(cell.row + cell.row_span for cell in cells)
    column_count = max(cell.column + cell.column_span for cell in cells)
    rows = [[Cell(row, column) for column in range(column_count)] for row in range(row_count)]
    for cell in cells:
        rows[cell.row][cell.column] = cell
    return Table(rows)


def _build_words(
    words: Sequence[TextInstance], line_indices: Sequence[int], comb_words: Collection[TextInstance]
) -> list[Word]:
    angles = compute_angles([word.polygon for word in words]).tolist()
    return [
        Word(word.polygon, word.score, angle, line_index, [], word in comb_words)
        for word, angle, line_index in zip(words, angles, line_indices)
    ]


def _build_chars(words: Sequence[TextInstance]) -> list[Char]:
    quads = np.concatenate([EMPTY_QUADS, *(word.chars for word in words)])
    word_indices = np.repeat(np.arange(len(words)), [len(word.chars) for word in words]).tolist()
    scores = [words[index].score for index in word_indices]
    return list(map(Char, quads, scores, compute_angles(quads).tolist(), word_indices))
