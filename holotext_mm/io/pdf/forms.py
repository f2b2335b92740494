"""Form fields and FreeText annotations, which PDFium's page renderer does not draw."""

import ctypes
import html
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

RENDER_FLAGS = raw.FPDF_ANNOT | raw.FPDF_REVERSE_BYTE_ORDER
HIDDEN_FLAGS = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
DEFAULT_FONT_SIZE = 12
AUTOMATIC_FONT_SIZE = 0
CHARACTER_AREA = 0.8  # In square ems, with line spacing and the unused ends of wrapped lines.
NUMBER_PATTERN = r"(?<![\d.])\d{1,9}(?:\.\d{0,9})?|(?<![\d.])\.\d{1,9}"
FONT_SIZE_PATTERN = re.compile(rf"({NUMBER_PATTERN})\s+Tf")
COLOR_PATTERN = re.compile(rf"(?:(?:{NUMBER_PATTERN})\s+){{1,4}}(?:g|rg|k)\b")
XFA_PLACEHOLDER_PATTERN = re.compile(r"Please wait|Adobe|Acrobat")


@contextmanager
def open_form_environment(document: pdfium.PdfDocument) -> Iterator[Any]:
    """Yield a form handle. pypdfium2's `init_forms` skips a file without an /AcroForm."""
    config = raw.FPDF_FORMFILLINFO(version=2)
    form = raw.FPDFDOC_InitFormFillEnvironment(document, config)
    try:
        yield form
    finally:
        raw.FPDFDOC_ExitFormFillEnvironment(form)


@contextmanager
def load_fields(page: pdfium.PdfPage, form: Any) -> Iterator[list[tuple[Any, pdfium.PdfPage]]]:
    """Load the page's fields, and yield the (form, page) pairs to pass to `FPDF_FFLDraw`.

    A FreeText annotation without an appearance stream is drawn as a text field of a second
    document, because PDFium wraps lines and finds fonts for other scripts only in fields.
    """
    with ExitStack() as stack:
        layers = [(form, page)]
        if fields := _replace_free_text(page):
            overlay = stack.enter_context(closing(_build_overlay(page, fields)))
            overlay_form = stack.enter_context(open_form_environment(overlay))
            layers.append((overlay_form, stack.enter_context(closing(overlay[0]))))
        for layer_form, layer_page in layers:
            raw.FORM_OnAfterLoadPage(layer_page, layer_form)
            stack.callback(raw.FORM_OnBeforeClosePage, layer_page, layer_form)
        yield layers


def is_xfa_only(document: pdfium.PdfDocument) -> bool:
    """Return whether the content is an XFA form, and the PDF pages are only a placeholder."""
    form_type = document.get_formtype()
    if form_type != raw.FORMTYPE_XFA_FOREGROUND or len(document) != 1:
        return bool(form_type == raw.FORMTYPE_XFA_FULL)
    with closing(document[0]) as page, closing(page.get_textpage()) as text_page:
        if list(_iterate_annotations(page, raw.FPDF_ANNOT_WIDGET)):
            return False
        is_blank = raw.FPDFPage_CountObjects(page) == 0
        return is_blank or bool(XFA_PLACEHOLDER_PATTERN.search(text_page.get_text_range()))


def _iterate_annotations(page: pdfium.PdfPage, subtype: int) -> Iterator[Any]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        try:
            if raw.FPDFAnnot_GetSubtype(annotation) == subtype:
                yield annotation
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _read_string(annotation: Any, key: bytes) -> str:
    byte_count = raw.FPDFAnnot_GetStringValue(annotation, key, None, 0)
    buffer = ctypes.create_string_buffer(byte_count)
    pointer = ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR))
    raw.FPDFAnnot_GetStringValue(annotation, key, pointer, byte_count)
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")


def _replace_free_text(page: pdfium.PdfPage) -> list[str]:
    """Hide each FreeText without an appearance, and return the entries of equivalent fields."""
    fields = []
    for annotation in _iterate_annotations(page, raw.FPDF_ANNOT_FREETEXT):
        flags = raw.FPDFAnnot_GetFlags(annotation)
        # The length of an absent or empty stream is that of the UTF-16 terminator.
        length = raw.FPDFAnnot_GetAP(annotation, raw.FPDF_ANNOT_APPEARANCEMODE_NORMAL, None, 0)
        if length <= 2 and not flags & HIDDEN_FLAGS:
            fields.append(_build_field_entries(annotation))
            raw.FPDFAnnot_SetFlags(annotation, flags | raw.FPDF_ANNOT_FLAG_HIDDEN)
    return fields


def _build_field_entries(annotation: Any) -> str:
    text = _read_string(annotation, b"Contents")
    if not text:  # The annotation may have only rich text, in XHTML.
        text = html.unescape(re.sub(r"<[^<>]*>", "", _read_string(annotation, b"RC")))
    rect = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, rect)
    appearance = _read_string(annotation, b"DA")
    size_match, color_match = FONT_SIZE_PATTERN.search(appearance), COLOR_PATTERN.search(appearance)
    size = float(size_match[1]) if size_match else DEFAULT_FONT_SIZE
    width, height = abs(rect.right - rect.left), abs(rect.top - rect.bottom)
    rotation = ctypes.c_float()
    raw.FPDFAnnot_GetNumberValue(annotation, b"Rotate", rotation)
    if rotation.value in (90, 270):
        height, width = width, height
    line_count = len(text.splitlines())
    if len(text) * CHARACTER_AREA * size**2 > width * height or line_count * 1.3 * size > height:
        size = AUTOMATIC_FONT_SIZE
    return (
        f"/Rect[{rect.left:f} {rect.bottom:f} {rect.right:f} {rect.top:f}]"
        f"/DA(/Helvetica {size:f} Tf {color_match[0] if color_match else '0 g'})"
        f"/MK<</R {rotation.value:.0f}>>/V<FEFF{text.encode('utf-16-be').hex()}>"
    )


def _build_overlay(page: pdfium.PdfPage, fields: list[str]) -> pdfium.PdfDocument:
    """Build a document whose one page has the geometry of `page`, and only the given fields."""
    widgets = "".join(
        f"<</Type/Annot/Subtype/Widget/FT/Tx/Ff {raw.FPDF_FORMFLAG_TEXT_MULTILINE}/T({index})"
        f"/BS<</W 0>>{entries}>>"
        for index, entries in enumerate(fields)
    )
    media_box = " ".join(f"{value:f}" for value in page.get_bbox())
    geometry = f"/MediaBox[{media_box}]/Rotate {page.get_rotation()}"
    source = f"""%PDF-1.7
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R{geometry}/Annots[{widgets}]>> endobj
trailer <</Root 1 0 R>>"""
    return pdfium.PdfDocument(source.encode())
