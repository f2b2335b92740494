"""Selection of the resolution at which a PDF page is rendered by default."""

import ctypes
import math

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from holotext_mm.io.pdf.geometry import POINTS_PER_INCH
from holotext_mm.io.pdf.objects import PageObjects
from holotext_mm.io.resolution import DEFAULT_DPI
from holotext_mm.io.size_limit import MAX_PIXELS

# Coverages are fractions of the page area.
MIN_SCAN_COVERAGE = 0.5  # Images that cover less are figures, if the page also has other objects.
MIN_FIGURE_COVERAGE = 0.05  # Smaller images, such as logos, do not affect the resolution.
MIN_LAYERED_COVERAGE = 1.5  # Of a scan that is stored as a background and a masked foreground.
MIN_SCAN_DPI = 30  # A coarser image is a stretched background.
MAX_FIGURE_DPI = 300
MAX_PARTIAL_SCAN_DPI = 600  # For a small image alone on a page, such as a card.
LAYERED_SCAN_DPI = 300  # PDFium does not expose the size of the foreground's mask.
PIXEL_LIMIT_MARGIN = 0.999  # The size in pixels is rounded after the dpi is selected.


def select_dpi(page: pdfium.PdfPage, objects: PageObjects, user_unit: float) -> tuple[float, bool]:
    """Return the page's default resolution, and whether the page is a scan.

    A scan has the resolution of its images, within the pixel limit. Text objects and vector
    graphics need at least `DEFAULT_DPI`, and large figures raise that up to `MAX_FIGURE_DPI`.
    """
    page_area = math.prod(page.get_size())
    images = sorted(_measure_images(objects), reverse=True)
    coverages = np.cumsum([0, *(area / page_area for _, area in images)])
    coverage = coverages[-1]
    covers_page = bool(coverage >= MIN_SCAN_COVERAGE)
    is_scan = bool(images) and not objects.texts and (covers_page or not objects.has_paths)
    min_coverage = min(MIN_FIGURE_COVERAGE, coverage / 2) if is_scan else MIN_FIGURE_COVERAGE
    if not images or coverage < min_coverage:
        return DEFAULT_DPI, False
    density, _ = images[np.searchsorted(coverages[1:], min_coverage)]
    dpi = density * POINTS_PER_INCH / user_unit
    if not covers_page:
        dpi = min(dpi, MAX_PARTIAL_SCAN_DPI if is_scan else MAX_FIGURE_DPI)
    if is_scan and coverage >= MIN_LAYERED_COVERAGE:
        dpi = max(dpi, LAYERED_SCAN_DPI)
    has_annotations = raw.FPDFPage_GetAnnotCount(page) > 0
    if objects.texts or objects.has_paths or has_annotations or not covers_page:
        dpi = max(dpi, DEFAULT_DPI)
    max_dpi = math.sqrt(MAX_PIXELS / page_area) * POINTS_PER_INCH / user_unit * PIXEL_LIMIT_MARGIN
    return max(round(min(max(dpi, MIN_SCAN_DPI), max_dpi), 2), 0.01), is_scan


def _measure_images(objects: PageObjects) -> list[tuple[float, float]]:
    """Return each image's pixels per unit along its finer axis, and its area in square units."""
    measurements = []
    width, height = ctypes.c_uint(), ctypes.c_uint()
    for handle, matrix in objects.images:
        area = abs(matrix.a * matrix.d - matrix.b * matrix.c)
        if 0 < area < math.inf and raw.FPDFImageObj_GetImagePixelSize(handle, width, height):
            x_density = width.value / math.hypot(matrix.a, matrix.b)
            y_density = height.value / math.hypot(matrix.c, matrix.d)
            measurements.append((max(x_density, y_density), area))
    return measurements
