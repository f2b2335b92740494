"""Convert an image file to a PDF without loss. This module requires the `pdf` extra."""

import io
from pathlib import Path

import img2pdf
import numpy as np
from PIL import Image

from holotext_mm.io.images import Header, Page, decode_pages
from holotext_mm.io.resolution import DEFAULT_DPI, Resolution

POINTS_PER_INCH = 72
MIN_PAGE_SIDE, MAX_PAGE_SIDE = 4, 14000  # In points, with a margin to PDF's 3 and 14400.
UNMIRRORED_ORIENTATIONS = (1, 3, 6, 8)  # The EXIF orientations that a page's /Rotate can express.


def convert_image_to_pdf(path: str, header: Header, dpi: float | None = None) -> bytes:
    """Return a PDF with one page for each page of an image file.

    Args:
        path: The image file.
        header: The result of `read_header(path)`.
        dpi: The resolution, which sets the page size. It overrides the file's resolution tags.
    """
    encoded_images, layout_functions = [], []
    for page in decode_pages(path):
        height, width = page.pixels.shape[:2]
        page_dpi = select_page_dpi((dpi, dpi) if dpi else page.dpi, width, height)
        if header.format == "JPEG" and page.orientation in UNMIRRORED_ORIENTATIONS:
            encoded_images.append(Path(path).read_bytes())  # Embedded without recompression.
            page_dpi = page_dpi[::-1] if page.orientation in (6, 8) else page_dpi
        else:
            encoded_images.append(_encode_png(page))
        layout_functions.append(img2pdf.get_fixed_dpi_layout_fun(page_dpi))
    remaining_functions = iter(layout_functions)
    return img2pdf.convert(
        encoded_images,
        layout_fun=lambda *image_size: next(remaining_functions)(*image_size),
        rotation=img2pdf.Rotation.ifvalid,
    )


def select_page_dpi(dpi: Resolution | None, width: int, height: int) -> Resolution:
    """Return `dpi` (x, y), or else DEFAULT_DPI, limited so that the page size is valid in a PDF."""
    size = np.multiply((width, height), POINTS_PER_INCH)
    sides = size / (dpi or DEFAULT_DPI)
    sides *= min(max(MIN_PAGE_SIDE / sides.min(), 1), MAX_PAGE_SIDE / sides.max())
    x_dpi, y_dpi = (size / sides.clip(MIN_PAGE_SIDE)).tolist()  # Stretches a very thin image.
    return x_dpi, y_dpi


def reduce_color_depth(pixels: np.ndarray) -> Image.Image:
    """Convert (H, W, 3) RGB pixels to a bilevel or grayscale image if that is lossless."""
    gray = pixels[..., 0]
    if not all(np.array_equal(gray, pixels[..., channel]) for channel in (1, 2)):
        return Image.fromarray(pixels)
    is_bilevel = ((gray == 0) | (gray == 255)).all()
    return Image.fromarray(gray > 0 if is_bilevel else gray)


def _encode_png(page: Page) -> bytes:
    buffer = io.BytesIO()
    reduce_color_depth(page.pixels).save(buffer, "PNG")
    return buffer.getvalue()
