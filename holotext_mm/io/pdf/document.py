"""Rendering of the pages of one PDF, as a viewer shows them."""

import atexit
import uuid
import weakref
from contextlib import ExitStack, closing
from functools import partial
from typing import IO, Any, NamedTuple

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from holotext_mm.errors import InputError
from holotext_mm.io.pdf.fonts import check_fonts
from holotext_mm.io.pdf.forms import RENDER_FLAGS, is_xfa_only, load_fields, open_form_environment
from holotext_mm.io.pdf.geometry import SIZE_TOLERANCE, UserUnits, compute_pixel_size
from holotext_mm.io.pdf.objects import collect_objects
from holotext_mm.io.pdf.resolution import select_dpi
from holotext_mm.io.pdf.text_extraction import extract_text_layer
from holotext_mm.io.text_layer import TextLayer
from holotext_mm.pdfs import LOCK, open_page, open_pdf

# PDFium keeps every stream that it has read until the document is closed.
MAX_CACHED_IMAGE_BYTES = 2**27
# Pixels. PDFium rounds an image's rectangle outward, so a float32 error would resample a scan.
SCAN_INSET = 0.05

_readers: weakref.WeakSet["PdfReader"] = weakref.WeakSet()


class RenderedPage(NamedTuple):
    """A rendered page. `io.images.Page` describes the fields."""

    pixels: np.ndarray
    dpi: float
    text_layer: TextLayer | None
    is_scan: bool


class PdfReader:
    """An open PDF. Its methods hold `pdfs.LOCK`.

    Args:
        file: A seekable binary file object.
        name: The file's name in error messages.

    Raises:
        InputError: The file is encrypted, is damaged or has only an XFA form.
    """

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file = file
        self._name = name
        self._document_id = uuid.uuid4().hex
        self._user_units = UserUnits()
        self._open_document()
        with LOCK:
            self.page_count = len(self._document)

    def close(self) -> None:
        """Close the document. The file object stays open."""
        self._finalizer()

    def render_page(self, page_number: int, dpi: float | None, text_layer: bool) -> RenderedPage:
        """Render a page with its annotations and form fields.

        Args:
            page_number: The 1-based page number.
            dpi: The resolution, or None to select it from the page's content.
            text_layer: Whether to extract the page's text layer too.

        Raises:
            InputError: The page is damaged, exceeds the pixel limit or needs a missing font.
        """
        if self._cached_image_bytes > MAX_CACHED_IMAGE_BYTES:
            self.close()
            self._open_document()
        with LOCK, open_page(self._document, page_number, self._name) as page:
            user_unit = self._user_units.read_unit(self._document, page_number - 1)
            objects = collect_objects(page)
            default_dpi, is_scan = select_dpi(page, objects, user_unit)
            # Rounding to the nearest pixel reproduces the size of a scan's image.
            tolerance = 0.5 if is_scan and dpi is None else SIZE_TOLERANCE
            dpi = dpi or default_dpi
            size = compute_pixel_size(page, user_unit, dpi, tolerance)
            check_fonts(page, objects)
            self._cached_image_bytes += sum(
                raw.FPDFImageObj_GetImageDataRaw(image, None, 0) for image, _ in objects.images
            )
            inset = SCAN_INSET if is_scan else 0
            with load_fields(page, self._form) as field_layers:
                render = partial(render_bitmap, page, size, RENDER_FLAGS, field_layers, inset)
                pixels, layer = render(), None
                if text_layer:
                    layer = extract_text_layer(page, objects, pixels, render, self._document_id)
        return RenderedPage(pixels, float(dpi), layer, is_scan)

    def _open_document(self) -> None:
        with LOCK, ExitStack() as stack:
            self._document = stack.enter_context(closing(open_pdf(self._file, self._name)))
            if is_xfa_only(self._document):
                raise InputError(
                    f"{self._name}: it is an XFA form without PDF pages, which cannot be "
                    "rendered. Print it to a PDF from Adobe Reader"
                )
            self._form = stack.enter_context(open_form_environment(self._document))
            # The finalizer keeps the document alive until its form environment is closed.
            self._finalizer = weakref.finalize(self, _close_resources, stack.pop_all())
            _readers.add(self)
        self._cached_image_bytes = 0


def _close_resources(resources: ExitStack) -> None:
    with LOCK:
        resources.close()


@atexit.register
def _close_readers() -> None:
    """Close the readers of unfinished iterators, before pypdfium2's exit handler unloads PDFium."""
    for reader in list(_readers):
        reader.close()


def render_bitmap(
    page: pdfium.PdfPage,
    size: tuple[int, int],
    flags: int,
    field_layers: list[tuple[Any, pdfium.PdfPage]],
    inset: float = 0,
) -> np.ndarray:
    """Render `page` to an (H, W, 3) uint8 array.

    Args:
        page: The open page.
        size: The (width, height) in pixels.
        flags: PDFium's render flags.
        field_layers: The fields to draw over the page, from `forms.load_fields`.
        inset: The distance in pixels between the edges of the page and those of the array.
    """
    width, height = size
    pixels = np.full((height, width, 3), 255, np.uint8)
    bitmap = raw.FPDFBitmap_CreateEx(
        width, height, raw.FPDFBitmap_BGR, pixels.ctypes.data, pixels.strides[0]
    )
    if not bitmap:
        raise ValueError(f"PDFium cannot render {width}x{height} pixels")
    try:
        matrix = raw.FS_MATRIX(
            (width - 2 * inset) / page.get_width(),
            0,
            0,
            (height - 2 * inset) / page.get_height(),
            inset,
            inset,
        )
        clip = raw.FS_RECTF(0, 0, width, height)
        raw.FPDF_RenderPageBitmapWithMatrix(bitmap, page, matrix, clip, flags)
        for form, field_page in field_layers:
            raw.FPDF_FFLDraw(form, bitmap, field_page, 0, 0, width, height, 0, flags)
    finally:
        raw.FPDFBitmap_Destroy(bitmap)
    return pixels
