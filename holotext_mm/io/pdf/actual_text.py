"""/ActualText spans, which give the text of a cluster of glyphs in complex scripts.

PDFium's text page applies them itself, but repeats or reverses their characters and reports only
the box of a span's first text object. So the spans are removed first, and applied here.
"""

import ctypes
from typing import Any, NamedTuple

from pypdfium2 import raw

from holotext_mm.io.pdf.objects import PageObjects, get_address

KEY = b"ActualText"
MAX_SPAN_BYTES = 64  # A longer span is a paraphrase or a whole passage, not a cluster.
MIN_COMPLEX_CODE_POINT = 0x300  # The first combining mark.


class Span(NamedTuple):
    """The identity of a marked-content sequence, and its replacement text."""

    address: int
    text: str

    def replaces_text(self, glyph_text: str) -> bool:
        """Return whether the span applies. Latin glyphs with Unicode values keep those."""
        is_complex = any(ord(char) >= MIN_COMPLEX_CODE_POINT for char in self.text + glyph_text)
        return is_complex and bool(self.text.strip())


def remove_spans(objects: PageObjects) -> dict[int, Span]:
    """Remove the spans from the painted text objects, and return them by object address."""
    spans = {}
    # Objects share their marks, so read all of them before one is removed.
    for address, text_object in objects.texts.items():
        if marks := _find_marks(text_object):
            spans[address] = Span(get_address(marks[0]), _read_text(marks[0]))
    for address in spans:
        for mark in _find_marks(objects.texts[address]):
            raw.FPDFPageObj_RemoveMark(objects.texts[address], mark)
    return spans


def _find_marks(text_object: Any) -> list[Any]:
    indices = range(raw.FPDFPageObj_CountMarks(text_object))
    marks = (raw.FPDFPageObj_GetMark(text_object, index) for index in indices)
    return [
        mark
        for mark in marks
        if raw.FPDFPageObjMark_GetParamValueType(mark, KEY) == raw.FPDF_OBJECT_STRING
    ]


def _read_text(mark: Any) -> str:
    buffer, byte_count = (ctypes.c_ubyte * MAX_SPAN_BYTES)(), ctypes.c_ulong()
    raw.FPDFPageObjMark_GetParamBlobValue(mark, KEY, buffer, MAX_SPAN_BYTES, byte_count)
    data = bytes(buffer[: byte_count.value]) if byte_count.value <= MAX_SPAN_BYTES else b""
    if data.startswith(b"\xfe\xff"):
        return data.decode("utf-16", "replace")
    return data.decode("utf-8-sig", "replace")  # PDFDocEncoding agrees with it only in ASCII.
