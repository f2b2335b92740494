"""The results of `Reader`: detected blocks, lines and words with their recognized text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from statistics import fmean
from typing import Any

from holotext_mm.recognition.alto import generate_alto
from holotext_mm.recognition.csv_tables import format_csv
from holotext_mm.recognition.hocr import generate_hocr
from holotext_mm.recognition.markdown import format_markdown
from holotext_mm.recognition.pdf_extra import check_pdf_extra
from holotext_mm.recognition.plain_text import format_plain_text, list_cell_texts
from holotext_mm.recognition.recognizer import Glyph
from holotext_mm.recognition.text_decoding import build_line_text, list_char_alternatives
from holotext_mm.runtime.instances import Block, Instance, Line, Word
from holotext_mm.runtime.results import Result


@dataclass(eq=False)
class RecognizedText:
    """The fields that recognition adds to a detected instance.

    Attributes:
        text: The recognized text, which may be empty.
        confidence: The recognizer's mean over the characters, in [0, 1]. None if it gave none.
    """

    text: str = ""
    confidence: float | None = None

    def _build_text_fields(self) -> dict[str, Any]:
        return dict(text=self.text, confidence=self.confidence and round(self.confidence, 3))


@dataclass(eq=False)
class ReadWord(RecognizedText, Word):
    """A `Word` with its text.

    Attributes:
        span: The start and end index of `text` in the text of the word's line.
    """

    span: tuple[int, int] = (0, 0)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON fields of a `Word`, plus `text` and `confidence`."""
        return Word.to_dict(self) | self._build_text_fields()


@dataclass(eq=False)
class ReadLine(RecognizedText, Line):
    """A `Line` with its text.

    Attributes:
        alternatives: For each character of `text`, the recognizer's plausible runner-up
            characters, best first, such as "I1" for "l".
        is_unread: Whether the line has text that the recognizer could not spell.
    """

    words: list[ReadWord] = field(default_factory=list, repr=False)  # type: ignore[assignment]
    alternatives: list[str] = field(default_factory=list, repr=False)
    is_unread: bool = False

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON fields of a `Line`, plus `text`, `confidence` and, if true, `unread`."""
        unread = dict(unread=True) if self.is_unread else {}
        return Line.to_dict(self) | self._build_text_fields() | unread


@dataclass(eq=False)
class ReadBlock(RecognizedText, Block):
    """A `Block` with its text, in which newlines separate the lines."""

    lines: list[ReadLine] = field(default_factory=list, repr=False)  # type: ignore[assignment]

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON fields of a `Block`, plus `text` and `confidence`."""
        return Block.to_dict(self) | self._build_text_fields()


class Reading(Result):
    """A `Result` with the `text` of the page and of each block, line and word.

    Args:
        result: The detections.
        glyphs: The recognized glyphs, indexed by line and then by word.
    """

    blocks: list[ReadBlock]  # type: ignore[assignment]
    lines: list[ReadLine]  # type: ignore[assignment]
    words: list[ReadWord]  # type: ignore[assignment]

    def __init__(self, result: Result, glyphs: Iterable[Sequence[Sequence[Glyph]]]) -> None:
        vars(self).update(vars(result))
        self.lines = [
            _build_line(line, line_glyphs, result.right_to_left)
            for line, line_glyphs in zip(result.lines, glyphs, strict=True)
        ]
        self.words = [word for line in self.lines for word in line.words]
        recognized_lines = dict(zip(result.lines, self.lines))
        self.blocks = [
            _build_block(block, [recognized_lines[line] for line in block.lines])
            for block in result.blocks
        ]

    @property
    def text(self) -> str:
        """The text of the page in reading order.

        An empty line separates blocks. A table has one line per row and a tab between cells.
        """
        return format_plain_text(self)

    @property
    def unread_lines(self) -> list[ReadLine]:
        """The lines with text that was detected, but that the recognizer could not spell."""
        return [line for line in self.lines if line.is_unread]

    def to_text(self) -> str:
        """Return `text` with a final newline, or "" for a page without text."""
        return f"{text}\n" if (text := self.text) else ""

    def to_markdown(self) -> str:
        """Return the headings, paragraphs and tables as GitHub Flavored Markdown."""
        return format_markdown(self)

    def to_csv(self) -> str:
        """Return the tables as CSV, separated by empty lines. No cell is a formula."""
        return format_csv(self)

    def to_dict(self, level: str = "word", chars: bool = True) -> dict[str, Any]:
        """Return the JSON object of `Result`, plus the page's `text` and its `tables`, if any.

        Args:
            level: "word", "line", "char" or "block".
            chars: Whether each instance includes the polygons of its characters.
        """
        record = super().to_dict(level, chars) | dict(text=self.text)
        if tables := self.tables:
            record["tables"] = [dict(rows=list_cell_texts(table)) for table in tables]
        return record

    def to_hocr(self) -> str:
        """Return an hOCR document of this page."""
        return "".join(generate_hocr([(self.path or "", self.page or 1, self)]))

    def to_alto(self) -> str:
        """Return an ALTO document of this page."""
        return "".join(generate_alto([(self.path or "", self.page or 1, self)]))

    def to_pdf(self) -> bytes:
        """Return a one-page PDF of `image` with invisible text. It requires the `pdf` extra."""
        check_pdf_extra()
        from holotext_mm.recognition.searchable_pdf import encode_searchable_page

        return encode_searchable_page(self)


def _get_field_values(instance: Instance, **overrides: Any) -> dict[str, Any]:
    return {entry.name: getattr(instance, entry.name) for entry in fields(instance)} | overrides


def _compute_mean_confidence(items: Iterable[Glyph | RecognizedText]) -> float | None:
    """Return the mean confidence, weighted by text length, or None if no item has one."""
    values = [item.confidence for item in items for _ in item.text if item.confidence is not None]
    return fmean(values) if values else None


def _build_line(
    line: Line, line_glyphs: Sequence[Sequence[Glyph]], right_to_left: bool
) -> ReadLine:
    text, spans = build_line_text(line_glyphs, right_to_left)
    words = [
        ReadWord(
            **_get_field_values(word),
            text=text[slice(*span)],
            confidence=_compute_mean_confidence(word_glyphs),
            span=span,
        )
        for word, word_glyphs, span in zip(line.words, line_glyphs, spans, strict=True)
    ]
    return ReadLine(
        **_get_field_values(line, words=words),
        text=text,
        confidence=_compute_mean_confidence(words),
        alternatives=list_char_alternatives(line_glyphs, right_to_left),
    )


def _build_block(block: Block, lines: list[ReadLine]) -> ReadBlock:
    text = "".join(
        line.text if line.is_drop_cap else f"{line.text}\n" for line in lines if line.text
    ).removesuffix("\n")
    confidence = _compute_mean_confidence(lines)
    return ReadBlock(**_get_field_values(block, lines=lines), text=text, confidence=confidence)
