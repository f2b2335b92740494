"""The text and image objects of a PDF page, including those in form XObjects."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

MAX_FORM_DEPTH = 64  # PDFium's renderer has the same limit.
INVISIBLE_RENDER_MODES = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)


@dataclass
class PageObjects:
    """Raw PDFium handles, which are valid while their page is open.

    Attributes:
        texts: The text objects whose render mode paints glyphs, by address.
        images: Each image object, with the matrix that maps the unit square to page space.
        has_paths: Whether the page has vector graphics.
    """

    texts: dict[int, Any] = field(default_factory=dict)
    images: list[tuple[Any, pdfium.PdfMatrix]] = field(default_factory=list)
    has_paths: bool = False


def get_address(handle: Any) -> int:
    """Return the address that identifies a PDFium handle, or 0 for a null handle."""
    return ctypes.addressof(handle.contents) if handle else 0


def collect_objects(page: pdfium.PdfPage) -> PageObjects:
    """Collect the objects of `page`. `page.get_objects` would wrap each one, which is slower."""
    objects = PageObjects()

    def visit_objects(
        count: int, get_object: Callable[[int], Any], matrix: pdfium.PdfMatrix, depth: int
    ) -> None:
        for handle in map(get_object, range(count)):
            object_type = raw.FPDFPageObj_GetType(handle)
            if object_type == raw.FPDF_PAGEOBJ_TEXT:
                if raw.FPDFTextObj_GetTextRenderMode(handle) not in INVISIBLE_RENDER_MODES:
                    objects.texts[get_address(handle)] = handle
            elif object_type == raw.FPDF_PAGEOBJ_IMAGE:
                objects.images.append((handle, _read_matrix(handle).multiply(matrix)))
            elif object_type == raw.FPDF_PAGEOBJ_PATH:
                objects.has_paths = True
            elif object_type == raw.FPDF_PAGEOBJ_FORM and depth < MAX_FORM_DEPTH:
                visit_objects(
                    raw.FPDFFormObj_CountObjects(handle),
                    partial(raw.FPDFFormObj_GetObject, handle),
                    _read_matrix(handle).multiply(matrix),
                    depth + 1,
                )

    get_page_object = partial(raw.FPDFPage_GetObject, page.raw)
    visit_objects(raw.FPDFPage_CountObjects(page), get_page_object, pdfium.PdfMatrix(), 0)
    return objects


def _read_matrix(handle: Any) -> pdfium.PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(handle, matrix)
    return pdfium.PdfMatrix.from_raw(matrix)
