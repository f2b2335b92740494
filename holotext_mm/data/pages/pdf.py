"""PDF pages rendered by PDFium and labeled from their text objects."""

import ctypes
import math
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from holotext_mm.data.pages.page import (
    GlyphRun,
    Page,
    compute_ink_map,
    compute_text_axes,
    label_page,
)
from holotext_mm.io.pdf.document import render_bitmap
from holotext_mm.io.pdf.fonts import check_fonts
from holotext_mm.io.pdf.geometry import (
    UserUnits,
    compute_pixel_matrix,
    compute_pixel_size,
    transform_boxes,
)
from holotext_mm.io.pdf.objects import collect_objects
from holotext_mm.io.pdf.text_extraction import LINE_END_HYPHEN_CODES
from holotext_mm.method.geometry.polygons import Array, compute_signed_area
from holotext_mm.pdfs import open_page, open_pdf

MAX_ICON_SIDE = 20  # Points. An image whose shorter side is within this is an icon or a rule.
MAX_WORD_GAP = 1.3  # Ems. Justified lines have wide spaces.
_RECTANGLE_SEGMENT_COUNT = 5


def render_labeled_pages(
    path: Path, dpi: float, page_indices: Iterable[int] | None = None
) -> Iterator[Page]:
    """Render and label the pages of a PDF.

    Images and text that was converted to outlines become ignored regions. So does a scanned page,
    even if it has an OCR layer.

    Args:
        path: The PDF file.
        dpi: The resolution, in pixels per inch.
        page_indices: Zero-based indices of the pages, or None for all pages.
    """
    user_units = UserUnits()
    with closing(open_pdf(path)) as document:
        for index in range(len(document)) if page_indices is None else page_indices:
            with open_page(document, index + 1, str(path)) as page:
                size = compute_pixel_size(page, user_units.read_unit(document, index), dpi)
                check_fonts(page, collect_objects(page))
                yield _label_pdf_page(page, size)


def _render_page(page: pdfium.PdfPage, size: tuple[int, int]) -> Array:
    """Render without annotations and form fields, whose text PDFium does not report."""
    return render_bitmap(page, size, raw.FPDF_REVERSE_BYTE_ORDER, [])


def _is_complex_filled_path(page_object: pdfium.PdfObject) -> bool:
    """Return whether this is a filled path with more segments than a rectangle, like a glyph."""
    if page_object.type != raw.FPDF_PAGEOBJ_PATH:
        return False
    if raw.FPDFPath_CountSegments(page_object) <= _RECTANGLE_SEGMENT_COUNT:
        return False
    fill_mode, stroke = ctypes.c_int(), ctypes.c_int()
    return bool(raw.FPDFPath_GetDrawMode(page_object, fill_mode, stroke) and fill_mode.value)


def _compute_page_bounds(page_object: pdfium.PdfObject) -> tuple[float, float, float, float]:
    """Return the bounds in page space. PDFium gives them in the enclosing form XObject's space."""
    box, container = page_object.get_bounds(), page_object.container
    while container is not None:
        box, container = container.get_matrix().on_rect(*box), container.container
    return box


def _label_pdf_page(page: pdfium.PdfPage, size: tuple[int, int]) -> Page:
    """Label a page. This deactivates its text objects, to render it again without text."""
    image = _render_page(page, size)
    pixel_matrix = compute_pixel_matrix(page, image.shape)
    with closing(page.get_textpage()) as text_page:
        runs = list(_extract_glyph_runs(text_page, pixel_matrix))
    ignored_boxes = []
    for page_object in page.get_objects():
        if page_object.type == raw.FPDF_PAGEOBJ_TEXT:
            raw.FPDFPageObj_SetIsActive(page_object, False)
        elif _is_complex_filled_path(page_object):
            ignored_boxes.append(_compute_page_bounds(page_object))
        elif page_object.type == raw.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = box = _compute_page_bounds(page_object)
            if min(right - left, top - bottom) > MAX_ICON_SIDE:
                ignored_boxes.append(box)
    quads = transform_boxes(np.reshape(ignored_boxes, (-1, 4)), pixel_matrix)
    quads = quads.clip(0, image.shape[1::-1])
    ignored_quads = [quad for quad in quads if abs(compute_signed_area(quad)) > 1]
    ink_map = compute_ink_map(image, _render_page(page, size))
    return label_page(image, ink_map, runs, ignored_quads)


def _measure_glyph(
    text_page: pdfium.PdfTextPage, index: int, pixel_matrix: Array
) -> tuple[float, float, Array, Array]:
    """Return a glyph's direction and em size, and its box and origin along the text axes."""
    matrix, x, y = raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetMatrix(text_page, index, matrix)
    raw.FPDFText_GetCharOrigin(text_page, index, x, y)
    x_axis, y_axis = np.array([[matrix.a, matrix.b], [matrix.c, matrix.d]]) @ pixel_matrix[:2]
    theta = math.atan2(x_axis[1], x_axis[0])
    to_text_axes = compute_text_axes(theta).T
    corners = transform_boxes(np.array([text_page.get_charbox(index)]), pixel_matrix)[0]
    corners = corners @ to_text_axes
    box = np.append(corners.min(0), corners.max(0))
    # A Type 3 font's nominal size is arbitrary, but no glyph is much taller than one em.
    em = max(raw.FPDFText_GetFontSize(text_page, index) * math.hypot(*y_axis), box[3] - box[1])
    origin = (np.array([x.value, y.value, 1]) @ pixel_matrix) @ to_text_axes
    return theta, em, box, origin


def _extract_glyph_runs(text_page: pdfium.PdfTextPage, pixel_matrix: Array) -> Iterator[GlyphRun]:
    """Group glyphs by baseline. PDFium lists them in content order and inserts spaces at gaps."""
    run, boxes, previous_origin = None, list[Array](), np.zeros(2)
    for index in range(text_page.count_chars()):
        code = raw.FPDFText_GetUnicode(text_page, index)
        glyph = "-" if code in LINE_END_HYPHEN_CODES else chr(code)
        if glyph.isspace():
            if run is not None:
                run.glyphs.append(" ")
                boxes.append(boxes[-1])
            continue
        glyph = glyph if glyph.isprintable() else "\ufffd"
        theta, em, box, origin = _measure_glyph(text_page, index, pixel_matrix)
        if run is not None:
            (advance, baseline_shift), max_em = origin - previous_origin, max(em, run.em)
            changes_direction = abs(theta - run.theta) > 0.02
            if changes_direction or abs(baseline_shift) > 0.55 * max_em or advance < -1.5 * max_em:
                yield _finalize_run(run, boxes)
                run = None
        if run is None:
            run, boxes = GlyphRun([], np.zeros((0, 4)), em, theta, MAX_WORD_GAP), []
        elif run.glyphs[-1] != " " and box[0] - boxes[-1][2] > 1.5 * max(em, run.em):
            run.glyphs.append(" ")
            boxes.append(boxes[-1])
        run.glyphs.append(glyph)
        boxes.append(box)
        run.em, previous_origin = max(run.em, em), origin
    if run is not None:
        yield _finalize_run(run, boxes)


def _finalize_run(run: GlyphRun, boxes: list[Array]) -> GlyphRun:
    """Store `boxes` in `run`, and divide each ligature's box equally among its letters."""
    run.boxes = np.array(boxes)
    is_letter = np.array([glyph != " " for glyph in run.glyphs])
    continues_ligature = (run.boxes[1:] == run.boxes[:-1]).all(1) & is_letter[1:] & is_letter[:-1]
    for indices in np.split(np.arange(len(boxes)), np.flatnonzero(~continues_ligature) + 1):
        if len(indices) > 1:
            left, _, right, _ = run.boxes[indices[0]]
            boundaries = np.linspace(left, right, len(indices) + 1)
            run.boxes[indices, 0], run.boxes[indices, 2] = boundaries[:-1], boundaries[1:]
    return run
