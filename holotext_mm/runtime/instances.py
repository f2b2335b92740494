"""The elements of a `Result`. method/geometry/polygons.py defines the coordinate conventions."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from holotext_mm.method.layout.blocks import compute_block_quads


def _serialize_points(points: np.ndarray) -> list[Any]:
    return np.round(points, 1).tolist()


@dataclass(eq=False, slots=True)
class Instance:
    """A detected piece of text: the base class of `Char`, `Word`, `Line` and `Block`.

    Attributes:
        polygon: (N, 2) pixel coordinates, clockwise from the top-left corner of the text.
        score: The confidence, in [0, 1].
        angle: The reading direction in degrees, in (-180, 180]. 0 is left to right, and positive
            is clockwise.
    """

    polygon: np.ndarray
    score: float
    angle: float

    def to_dict(self) -> dict[str, Any]:
        """Return the instance as JSON-serializable data, with rounded values."""
        angle = round(self.angle, 1)
        angle = 180.0 if angle == -180 else angle + 0.0  # Adding 0.0 converts -0.0 to 0.0.
        polygon = _serialize_points(self.polygon)
        return dict(polygon=polygon, score=round(self.score, 3), angle=angle)


@dataclass(eq=False, slots=True)
class Char(Instance):
    """A character: a full-height slice of its word, with the word's score.

    Attributes:
        word: The index of its word in `Result.words`.
    """

    word: int

    def to_dict(self) -> dict[str, Any]:
        chars = [_serialize_points(self.polygon)]
        return Instance.to_dict(self) | dict(chars=chars, word=self.word)


@dataclass(eq=False, slots=True)
class Word(Instance):
    """A word.

    Attributes:
        line: The index of its line in `Result.lines`.
        chars: Its characters, in reading order.
        is_comb: Whether it consists of characters in a form's comb boxes. Each of `chars` then
            excludes the borders of its box.
    """

    line: int
    chars: list[Char] = field(default_factory=list, repr=False)
    is_comb: bool = False

    def to_dict(self) -> dict[str, Any]:
        chars = _serialize_points(np.array([char.polygon for char in self.chars]))
        return Instance.to_dict(self) | dict(chars=chars, line=self.line)


@dataclass(eq=False, slots=True)
class Line(Instance):
    """A text line.

    Attributes:
        words: Its words, in reading order.
        block: The index of its block in `Result.blocks`.
        is_drop_cap: Whether it is a paragraph's large initial, which belongs to the next word.
    """

    words: list[Word] = field(default_factory=list, repr=False)
    block: int = 0
    is_drop_cap: bool = False

    @property
    def chars(self) -> list[Char]:
        return [char for word in self.words for char in word.chars]

    def to_dict(self) -> dict[str, Any]:
        chars = _serialize_points(np.array([char.polygon for char in self.chars]))
        return Instance.to_dict(self) | dict(chars=chars, block=self.block)


@dataclass(eq=False, slots=True)
class Block(Instance):
    """A paragraph, heading or table cell: the rectangle around its lines, with their mean score.

    Attributes:
        lines: Its lines, in reading order.
        role: "paragraph", "heading", "cell", "list_marker", "inset" (a quotation or caption on
            a gutter), "header", "footer", "line_number" or "rotated" (across the page).
        region: The index of its horizontal band of the page: full-width text or a set of columns.
        text_column: The index of its column in that region.
        table: For a cell, the index of its table in `Result.tables`, otherwise None.
        row, column: For a cell, its first row and column in that table, otherwise None.
        row_span, column_span: The number of rows and columns that a cell covers.
    """

    lines: list[Line] = field(default_factory=list, repr=False)
    role: str = "paragraph"
    region: int = 0
    text_column: int = 0
    table: int | None = None
    row: int | None = None
    column: int | None = None
    row_span: int = 1
    column_span: int = 1

    @property
    def words(self) -> list[Word]:
        return [word for line in self.lines for word in line.words]

    def to_dict(self) -> dict[str, Any]:
        record = Instance.to_dict(self) | dict(role=self.role)
        if self.table is not None:
            spans = dict(row_span=self.row_span, column_span=self.column_span)
            record |= dict(table=self.table, row=self.row, column=self.column)
            record |= {name: span for name, span in spans.items() if span > 1}
        return record


@dataclass(eq=False, slots=True)
class Cell:
    """One position in the grid of a table.

    Attributes:
        row, column: Its indices, from 0 in reading order.
        block: Its block, or None if it is empty or covered by a cell that spans it.
        row_span, column_span: The number of rows and columns that it covers.
    """

    row: int
    column: int
    block: Block | None = None
    row_span: int = 1
    column_span: int = 1

    @property
    def lines(self) -> list[Line]:
        return self.block.lines if self.block else []


@dataclass(eq=False, slots=True)
class Table:
    """A table, or the label and value columns of a receipt or form.

    Attributes:
        rows: The cells of each row. Every row has `column_count` cells, including empty ones.
    """

    rows: list[list[Cell]] = field(repr=False)

    @property
    def row_count(self) -> int:
        return len(self.rows)

    @property
    def column_count(self) -> int:
        return len(self.rows[0])

    @property
    def cells(self) -> list[Cell]:
        """All cells, row by row."""
        return [cell for row in self.rows for cell in row]

    @property
    def blocks(self) -> list[Block]:
        """The blocks of the non-empty cells, row by row."""
        return [cell.block for cell in self.cells if cell.block]

    @property
    def polygon(self) -> np.ndarray:
        """The (4, 2) rectangle around its text."""
        return compute_block_quads([[block.polygon for block in self.blocks]])[0]
