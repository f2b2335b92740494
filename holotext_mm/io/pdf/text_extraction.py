"""Extraction of a page's characters and their geometry from PDFium."""

import ctypes
import sys
import unicodedata
from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from holotext_mm.io.pdf.actual_text import remove_spans
from holotext_mm.io.pdf.clusters import merge_clusters
from holotext_mm.io.pdf.fonts import read_font_name
from holotext_mm.io.pdf.geometry import compute_pixel_matrix, transform_boxes
from holotext_mm.io.pdf.objects import PageObjects, get_address
from holotext_mm.io.pdf.visibility import find_visible_characters
from holotext_mm.io.text_layer import (
    TYPE3_SUFFIX,
    TextLayer,
    build_quads,
    compute_bounds,
    project_points,
)

LINE_END_HYPHEN_CODES = (2, 0xFFFE)
SOFT_HYPHEN_CODE = 0xAD
UNPRINTABLE_CATEGORIES = ("Cc", "Cs", "Co", "Cn")
MIN_FONT_SIZE = 3  # Pixels. Smaller text is illegible, and counts as hidden.
MIN_OBLIQUE_SINE = 0.02  # Of the angle between a baseline and the nearest page axis.
MAX_COORDINATE = 1e7  # Pixels.


def extract_text_layer(
    page: pdfium.PdfPage,
    objects: PageObjects,
    pixels: np.ndarray,
    render: Callable[[], np.ndarray],
    document_id: str,
) -> TextLayer | None:
    """Return the page's text layer, or None if it has no text. Deactivates its text objects.

    Args:
        page: The open page.
        objects: Its objects.
        pixels: The (H, W, 3) rendered page.
        render: Renders the page again, in the same way.
        document_id: The ID of the open document.
    """
    spans = remove_spans(objects)
    with closing(page.get_textpage()) as text_page:
        text, rows, font_ids, inferred_rows = _read_characters(text_page)
    if not text.strip():
        return None
    addresses = np.array([row[0] for row in rows], np.uint64)
    values = np.nan_to_num(np.array([row[1:] for row in rows]))
    values = values.clip(-MAX_COORDINATE, MAX_COORDINATE)
    ink_boxes, advance_boxes, origins, x_axes, y_axes = np.split(values, [4, 8, 10, 12], 1)
    matrix = compute_pixel_matrix(page, pixels.shape)
    origins = origins @ matrix[:2] + matrix[2]
    x_axes, y_axes = x_axes @ matrix[:2], y_axes @ matrix[:2]
    angles = np.arctan2(x_axes[:, 1], x_axes[:, 0])
    directions = np.stack([np.cos(angles), np.sin(angles)], 1)
    ink_corners = transform_boxes(ink_boxes, matrix)
    quads = _align_with_baseline(ink_corners, origins, directions)
    advance_quads = _align_with_baseline(
        transform_boxes(advance_boxes, matrix), origins, directions
    )
    font_sizes = _estimate_font_sizes(np.hypot(*y_axes.T), quads, addresses, font_ids)
    is_candidate = np.array([not char.isspace() for char in text]) & (font_sizes >= MIN_FONT_SIZE)
    is_candidate &= np.isin(addresses, np.array(list(objects.texts), np.uint64))
    is_visible = np.zeros(len(text), bool)
    is_visible[is_candidate], background = find_visible_characters(
        compute_bounds(ink_corners[is_candidate]),
        _is_oblique(directions[is_candidate]),
        addresses[is_candidate],
        objects,
        pixels,
        render,
    )
    is_inferred = np.zeros(len(text), bool)
    is_inferred[inferred_rows] = True
    layer = TextLayer(
        text=text,
        quads=quads,
        is_visible=is_visible,
        advance_quads=advance_quads,
        origins=origins,
        cluster_ids=np.arange(len(text)),
        is_inferred=is_inferred,
        directions=directions,
        font_sizes=font_sizes,
        font_ids=font_ids,
        document_id=document_id,
        background=background,
    )
    return merge_clusters(layer, [spans.get(address) for address in addresses.tolist()])


def _read_characters(
    text_page: pdfium.PdfTextPage,
) -> tuple[str, list[tuple[Any, ...]], np.ndarray, list[int]]:
    """Return the text, each character's values and font ID, and the rows of inferred spaces.

    The values are the text object's address, the ink box, the advance box, the origin, and the x
    and y axis of the em square, in page space.
    """
    handle = text_page.raw
    left, right, bottom, top, x, y = (ctypes.c_double() for _ in range(6))
    rect, matrix = raw.FS_RECTF(), raw.FS_MATRIX()
    chars: list[str] = []
    rows: list[tuple[Any, ...]] = []
    font_ids: list[str] = []
    inferred_rows: list[int] = []
    ids_by_font: dict[int, str] = {}
    address, axes, font_id = 0, (0.0,) * 4, ""

    def append_whitespace(char: str) -> None:
        chars.append(char)
        rows.append((0, *(x.value, y.value) * 5, *axes))
        font_ids.append(font_id)

    for index in range(text_page.count_chars()):
        code = raw.FPDFText_GetUnicode(handle, index)
        if 0xDC00 <= code < 0xE000 and index:  # PDFium can report a surrogate pair as two entries.
            high = raw.FPDFText_GetUnicode(handle, index - 1)
            if 0xD800 <= high < 0xDC00:
                chars[-1] = chr(0x10000 + (high - 0xD800 << 10) + code - 0xDC00)
                continue
        if code == 32 or (code in (10, 13) and raw.FPDFText_IsGenerated(handle, index)):
            if code != 13:
                if raw.FPDFText_IsGenerated(handle, index):
                    inferred_rows.append(len(chars))
                append_whitespace(chr(code))
            continue
        text_object = raw.FPDFText_GetTextObject(handle, index)
        if get_address(text_object) != address:
            address = get_address(text_object)
            raw.FPDFText_GetMatrix(handle, index, matrix)
            size = raw.FPDFText_GetFontSize(handle, index)
            axes = matrix.a * size, matrix.b * size, matrix.c * size, matrix.d * size
            font = raw.FPDFTextObj_GetFont(text_object)
            if get_address(font) not in ids_by_font:
                ids_by_font[get_address(font)] = _build_font_id(font)
            font_id = ids_by_font[get_address(font)]
        raw.FPDFText_GetCharOrigin(handle, index, x, y)
        is_line_end_hyphen = code in LINE_END_HYPHEN_CODES and raw.FPDFText_IsHyphen(handle, index)
        char = "-" if is_line_end_hyphen else _decode_character(code)
        if char.isspace():
            append_whitespace(" ")
            continue
        raw.FPDFText_GetCharBox(handle, index, left, right, bottom, top)
        raw.FPDFText_GetLooseCharBox(handle, index, rect)
        ink_box = left.value, bottom.value, right.value, top.value
        advance_box = rect.left, rect.bottom, rect.right, rect.top
        chars.append(char)
        rows.append((address, *ink_box, *advance_box, x.value, y.value, *axes))
        font_ids.append(font_id)
        if is_line_end_hyphen:
            inferred_rows.append(len(chars))
            append_whitespace("\n")
    return "".join(chars), rows, np.array(font_ids, object), inferred_rows


def _decode_character(code: int) -> str:
    if code == SOFT_HYPHEN_CODE:  # Many fonts map the glyph of the hyphen to it.
        return "-"
    is_printable = (
        code <= sys.maxunicode and unicodedata.category(chr(code)) not in UNPRINTABLE_CATEGORIES
    )
    return chr(code) if is_printable else "\ufffd"


def _build_font_id(font: Any) -> str:
    """Identify a font by its name and the size of its program. Its address changes by page."""
    byte_count = ctypes.c_size_t()
    raw.FPDFFont_GetFontData(font, None, 0, byte_count)
    return f"{read_font_name(font)}/{byte_count.value}"


def _is_oblique(directions: np.ndarray) -> np.ndarray:
    return np.abs(directions).min(1) > MIN_OBLIQUE_SINE


def _align_with_baseline(
    corners: np.ndarray, origins: np.ndarray, directions: np.ndarray
) -> np.ndarray:
    """Convert PDFium's (n, 4, 2) boxes, which are parallel to the page, to quads along the text."""
    projected = project_points(corners, directions)
    centers, sizes = projected.mean(1), np.ptp(projected, axis=1)
    # The bounds of a rotated box determine the sum of its sides. It rests on the baseline.
    side_sums = np.ptp(corners, axis=1).sum(1) / np.abs(directions).sum(1)
    center_heights = project_points(origins[:, None], directions)[:, 0, 1] - centers[:, 1]
    heights = np.clip(2 * center_heights, 0.5 * side_sums, 0.85 * side_sums)
    is_oblique = _is_oblique(directions)
    sizes[is_oblique] = np.stack([side_sums - heights, heights], 1)[is_oblique]
    return build_quads(np.concatenate([centers - sizes / 2, centers + sizes / 2], 1), directions)


def _estimate_font_sizes(
    nominal_sizes: np.ndarray, quads: np.ndarray, addresses: np.ndarray, font_ids: np.ndarray
) -> np.ndarray:
    """Replace the arbitrary nominal size of a Type 3 font where its ink contradicts it."""
    heights = np.linalg.norm(quads[:, 3] - quads[:, 0], axis=1)
    sizes = nominal_sizes.copy()
    for font_id in set(font_ids):
        if font_id.endswith(TYPE3_SUFFIX):
            rows = (font_ids == font_id) & (addresses > 0) & (nominal_sizes > 0)
            ratio = np.percentile(heights[rows] / sizes[rows], 90) if rows.any() else 1
            if not 0.1 < ratio < 1.5:
                sizes[rows] *= ratio / 0.7  # The height of ascenders, in ems.
    return sizes
