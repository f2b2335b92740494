"""The physical size of PDF pages, and the map from page space to pixels."""

import io
import math
import re
from collections.abc import Sequence
from contextlib import closing

import numpy as np
import pypdfium2 as pdfium

from holotext_mm.io.size_limit import MAX_PIXELS

POINTS_PER_INCH = 72
SIZE_TOLERANCE = 0.01  # Pixels. PDFium's float32 page sizes must not add a row or a column.
USER_UNIT_BATCH_SIZE = 64  # Pages. Their shared resources are serialized once.
# PDFium writes dictionaries with sorted keys, and never in object streams.
USER_UNIT_PATTERN = re.compile(rb"/Type/Page\s*/UserUnit\s+([-+]?[\d.]+)(\s+0 R)?")


class UserUnits:
    """The /UserUnit of each page: the size of its unit of length, in points.

    PDFium neither applies nor exposes this entry, but keeps it when it copies a page.
    """

    def __init__(self) -> None:
        self._batch_has_entry: dict[int, bool] = {}

    def read_unit(self, document: pdfium.PdfDocument, page_index: int) -> float:
        """Return the unit of the page at the 0-based `page_index`, or 1 if it has no valid one."""
        start = page_index - page_index % USER_UNIT_BATCH_SIZE
        if start not in self._batch_has_entry:
            indices = range(start, min(start + USER_UNIT_BATCH_SIZE, len(document)))
            try:
                self._batch_has_entry[start] = b"/UserUnit" in _serialize_pages(document, indices)
            except pdfium.PdfiumError:  # Another page of the batch may be the damaged one.
                self._batch_has_entry[start] = True
        if not self._batch_has_entry[start]:
            return 1
        data = _serialize_pages(document, [page_index])
        match = USER_UNIT_PATTERN.search(data)
        if match and match[2]:  # An indirect reference.
            match = re.search(rb"\n%s 0 obj\s+([-+]?[\d.]+)\s+endobj" % match[1], data)
        unit = float(match[1]) if match else 1
        return unit if unit > 0 else 1


def _serialize_pages(document: pdfium.PdfDocument, page_indices: Sequence[int]) -> bytes:
    buffer = io.BytesIO()
    with closing(pdfium.PdfDocument.new()) as copy:
        copy.import_pages(document, list(page_indices))
        copy.save(buffer)
    return buffer.getvalue()


def compute_pixel_size(
    page: pdfium.PdfPage, user_unit: float, dpi: float, tolerance: float = SIZE_TOLERANCE
) -> tuple[int, int]:
    """Return the page's (width, height) in pixels, rounded up beyond `tolerance` pixels.

    Raises:
        ValueError: The size exceeds `MAX_PIXELS`.
    """
    width, height = (side * user_unit * dpi / POINTS_PER_INCH for side in page.get_size())
    if max(width, 1) * max(height, 1) > MAX_PIXELS:
        raise ValueError(f"over the limit of {MAX_PIXELS // 10**6} megapixels at {dpi:g} dpi")
    return max(math.ceil(width - tolerance), 1), max(math.ceil(height - tolerance), 1)


def compute_pixel_matrix(page: pdfium.PdfPage, image_shape: tuple[int, ...]) -> np.ndarray:
    """Return the (3, 2) map from (x, y, 1) in page space to pixels, with crop box and rotation."""
    height, width = image_shape[:2]
    corners = np.array([[0, 0], [width, 0], [0, height]])
    converter = pdfium.PdfPosConv(page, (0, 0, width, height, 0))
    points = [(*converter.to_page(*corner), 1) for corner in corners.tolist()]
    return np.linalg.solve(points, corners)


def transform_boxes(boxes: np.ndarray, pixel_matrix: np.ndarray) -> np.ndarray:
    """Convert (n, 4) left, bottom, right and top in page space to (n, 4, 2) corners in pixels."""
    corners = boxes[:, [0, 3, 2, 3, 2, 1, 0, 1]].reshape(-1, 4, 2)
    return corners @ pixel_matrix[:2] + pixel_matrix[2]
