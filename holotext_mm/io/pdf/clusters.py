"""Merging of the characters of each ligature and each /ActualText span into one cluster."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import fields, replace
from functools import cache

import numpy as np

from holotext_mm.io.pdf.actual_text import Span
from holotext_mm.io.text_layer import TextLayer, build_quads, compute_bounds, project_points

ARABIC_PRESENTATION_FORMS = range(0xFB50, 0xFEFD)
JOINER_PATTERN = re.compile(r"(?<=\S)[\u200c\u200d]")  # Part of the spelling, without ink.
MAX_SPAN_HEIGHT = 2.5  # In ems. A taller span covers several lines.


def merge_clusters(layer: TextLayer, spans: list[Span | None]) -> TextLayer:
    """Return `layer` with the text and the geometry of its clusters.

    Args:
        layer: The glyphs as PDFium reports them. Its arrays are modified.
        spans: The span of each character, if it is in one.
    """
    texts = list(layer.text)  # What replaces each character.
    _merge_ligatures(layer, texts)
    for joiner in JOINER_PATTERN.finditer(layer.text):
        row = joiner.start()
        if texts[row - 1] and not layer.is_visible[row]:
            texts[row - 1 : row + 1] = texts[row - 1] + texts[row], ""
    rows_by_span = defaultdict(list)
    for row, span in enumerate(spans):
        if span:
            rows_by_span[span].append(row)
    for span, rows in rows_by_span.items():
        if span.replaces_text("".join(texts[row] for row in rows)):
            _merge_span(layer, texts, rows, span.text)
    source_rows = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    names = {entry.name for entry in fields(layer)} - {"text", "document_id", "background"}
    arrays = {name: getattr(layer, name)[source_rows] for name in names}
    return replace(layer, text="".join(texts), **arrays)


def _merge_ligatures(layer: TextLayer, texts: list[str]) -> None:
    has_same_box = (layer.quads[1:] == layer.quads[:-1]).all((1, 2))
    has_same_box &= (layer.quads[1:, 0] != layer.quads[1:, 2]).any(1)
    has_same_box &= layer.is_visible[1:] == layer.is_visible[:-1]
    for row in np.flatnonzero(has_same_box)[::-1]:
        texts[row : row + 2] = texts[row] + texts[row + 1], ""
    for row in np.flatnonzero(has_same_box):
        text = texts[row]
        # PDFium reverses a right-to-left ligature, unless it decomposed a presentation form.
        is_reversed = text and all(unicodedata.bidirectional(char) in ("R", "AL") for char in text)
        if is_reversed and text not in _list_arabic_ligatures():
            texts[row] = text[::-1]


@cache
def _list_arabic_ligatures() -> frozenset[str]:
    forms = map(chr, ARABIC_PRESENTATION_FORMS)
    return frozenset(
        unicodedata.normalize(name, form) for form in forms for name in ("NFKC", "NFKD")
    )


def _merge_span(layer: TextLayer, texts: list[str], rows: list[int], text: str) -> None:
    """Put `text` and the union of the boxes in the first of `rows`, and empty the others."""
    first, direction = rows[0], layer.directions[rows[:1]]
    ink_box, advance_box = (
        compute_bounds(project_points(quads[rows].reshape(1, -1, 2), direction))
        for quads in (layer.quads, layer.advance_quads)
    )
    if ink_box[0, 3] - ink_box[0, 1] > MAX_SPAN_HEIGHT * layer.font_sizes[rows].max():
        return
    # A mark has its own origin. The widest glyph is on the baseline.
    widths = np.linalg.norm(layer.advance_quads[rows, 1] - layer.advance_quads[rows, 0], axis=1)
    origins = project_points(layer.origins[None, rows], direction)[0]
    origin = origins[:, 0].min(), origins[widths.argmax(), 1]
    layer.origins[first] = build_quads(np.array([origin * 2]), direction)[0, 0]
    layer.quads[first] = build_quads(ink_box, direction)[0]
    layer.advance_quads[first] = build_quads(advance_box, direction)[0]
    layer.is_visible[first] = layer.is_visible[rows[widths.argmax()]]
    for row in rows:
        texts[row] = ""
        if row != rows[-1] and layer.is_inferred[row + 1]:
            texts[row + 1] = ""
    texts[first] = "".join(char for char in text if unicodedata.category(char) != "Cc")
