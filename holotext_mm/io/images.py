"""Image reading. Every image and PDF page is decoded through this module, to uint8 RGB."""

import os
from collections.abc import Container, Generator, Iterator
from contextlib import closing, contextmanager
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag

from holotext_mm.errors import InputError, translate_memory_errors
from holotext_mm.io.frames import decode_frame, find_page_frames, read_exif_orientation
from holotext_mm.io.image_formats import FileSource, PdfFile, open_image_file
from holotext_mm.io.resolution import Resolution, check_dpi, read_resolution
from holotext_mm.io.rgb_conversion import convert_array_to_rgb
from holotext_mm.io.size_limit import TOO_LARGE_MESSAGE, check_image_size
from holotext_mm.io.text_layer import TextLayer

ImageSource = FileSource | Image.Image | np.ndarray
IMAGE_SUFFIXES = frozenset(  # Only for searching directories: decoding ignores the suffix.
    {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".jp2", ".avif"}
    | {".pbm", ".pgm", ".ppm", ".pnm", ".j2k", ".j2c", ".jpf", ".jpx", ".jpe"}
)
TRANSPOSING_ORIENTATIONS = (5, 6, 7, 8)  # The EXIF orientations that swap the axes.


class Header(NamedTuple):
    """The metadata of an image file.

    Attributes:
        format: Pillow's format name, "MPO" for a multi-picture JPEG, "HEIF" or "PDF".
        size: The (width, height) of the first page in pixels, before EXIF transpose.
        orientation: The EXIF orientation. 1 is the identity, and 5 to 8 swap the axes.
        page_count: The number of pages.
    """

    format: str
    size: tuple[int, int]
    orientation: int
    page_count: int


class Page(NamedTuple):
    """A decoded image, or one decoded page of a document.

    Attributes:
        number: The 1-based page number in a PDF or a multi-page TIFF, otherwise None.
        pixels: An (H, W, 3) uint8 RGB array.
        orientation: The EXIF orientation that was applied, and that `read_untransposed_image`
            would not apply.
        page_count: The number of pages in the file.
        path: The file's path, or None for an in-memory image.
        dpi: The (x, y) pixels per inch: the resolution at which a PDF page was rendered, or an
            image's resolution tags. None for an image without them.
        text_layer: The text of a PDF page, if it has any and the caller requested it.
        is_scan: Whether this is a PDF page with images and without painted text objects.
    """

    number: int | None
    pixels: np.ndarray
    orientation: int
    page_count: int = 1
    path: str | None = None
    dpi: Resolution | None = None
    text_layer: TextLayer | None = None
    is_scan: bool = False


def read_header(source: FileSource) -> Header:
    """Read a file's metadata.

    No pixels are decoded, except in a PNG, whose EXIF may follow them, and a PDF's first page.
    """
    with _translate_read_errors(source), open_image_file(source, describe_source(source)) as image:
        if isinstance(image, PdfFile):
            [page] = _render_pdf_pages(image, [1], None, False)
            height, width = page.pixels.shape[:2]
            return Header("PDF", (width, height), 1, page.page_count)
        frame_indices = find_page_frames(image)
        image.seek(frame_indices[0])
        size = image.size
        if image.format == "TIFF":  # Only for TIFF, Pillow reports the size after EXIF transpose.
            size = image.tag_v2[Tag.ImageWidth], image.tag_v2[Tag.ImageLength]
        check_image_size(*size)
        return Header(image.format, size, read_exif_orientation(image), len(frame_indices))


def read_image(source: ImageSource, exif: bool = True, page: int | None = None) -> np.ndarray:
    """Decode one image or page to an (H, W, 3) uint8 RGB array.

    Args:
        source: A path, the content of a file, a PIL image or an array.
        exif: Whether to apply the EXIF transpose.
        page: The 1-based page number. If None, a file with several pages is an error.
    """
    decoded_page = next(decode_pages(source, exif, None if page is None else [page]))
    if page is None and decoded_page.page_count > 1:
        raise InputError(f"{describe_source(source)}: this file has several pages")
    return decoded_page.pixels


def read_untransposed_image(source: ImageSource) -> np.ndarray:
    """Decode the first page without EXIF transpose. Dataset labels refer to these pixels."""
    return read_image(source, exif=False, page=1)


def decode_pages(
    source: ImageSource,
    exif: bool = True,
    pages: Container[int] | None = None,
    dpi: float | None = None,
    text_layer: bool = False,
) -> Iterator[Page]:
    """Decode the pages of `source` lazily, in file order.

    Args:
        source: A path, the content of a file, a PIL image or an array.
        exif: Whether to apply the EXIF transpose. A TIFF is always transposed, as it is by OpenCV
            and Pillow, and therefore by labeling tools. So is a HEIC photo, whose rotation is
            stored in its container.
        pages: The 1-based page numbers to decode, or None for all. A plain image is page 1.
        dpi: The resolution at which PDF pages are rendered. The default is that of a page's
            images, and `DEFAULT_DPI` for a page without any.
        text_layer: Whether to extract the text layer of PDF pages.

    Raises:
        InputError: The source cannot be decoded, is too large or has none of `pages`.
        TypeError: `source` or `pages` has an unsupported type.
        MemoryError: An allocation failed.
    """
    if not isinstance(source, str | os.PathLike | bytes | bytearray | Image.Image | np.ndarray):
        type_name = type(source).__name__
        raise TypeError(f"image must be a path, bytes, a PIL image or an array, got {type_name}")
    check_dpi(dpi)
    _check_page_numbers(pages)
    path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
    with _translate_read_errors(source):
        if isinstance(source, np.ndarray):
            _select_page_numbers(1, pages)  # Raises unless page 1 is selected.
            yield Page(None, convert_array_to_rgb(source), 1)
        elif isinstance(source, Image.Image):
            _select_page_numbers(1, pages)
            yield _decode_page(source, exif)
        else:
            with open_image_file(source, describe_source(source)) as file:
                if isinstance(file, PdfFile):
                    decoded_pages = _render_pdf_pages(file, pages, dpi, text_layer)
                else:
                    decoded_pages = _decode_image_pages(file, pages, exif)
                with closing(decoded_pages):
                    for page in decoded_pages:
                        yield page._replace(path=path)


def describe_source(source: ImageSource | None, page_number: int | None = None) -> str:
    """Return the name of an image for messages, such as "scan.pdf, page 2" or "image"."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "image"
    return f"{name}, page {page_number}" if page_number else name


def _check_page_numbers(pages: object) -> None:
    if pages is None:
        return
    is_valid = isinstance(pages, Container) and not isinstance(pages, str | bytes)
    if isinstance(pages, list | tuple | set | frozenset):
        is_valid = all(isinstance(number, Real) for number in pages)
    if not is_valid:
        raise TypeError(
            f"pages must contain 1-based page numbers, such as [2] or range(1, 3), got {pages!r}"
        )


def _select_page_numbers(page_count: int, pages: Container[int] | None) -> list[int]:
    numbers = [number for number in range(1, page_count + 1) if pages is None or number in pages]
    if not numbers:
        raise ValueError(f"none of the selected pages exists: the last page is {page_count}")
    return numbers


def _render_pdf_pages(
    pdf: PdfFile, pages: Container[int] | None, dpi: float | None, text_layer: bool
) -> Generator[Page, None, None]:
    from holotext_mm.io.pdf.document import PdfReader  # Imported lazily: PDFium loads slowly.

    with closing(PdfReader(pdf.file, pdf.name)) as reader:
        for number in _select_page_numbers(reader.page_count, pages):
            pixels, page_dpi, layer, is_scan = reader.render_page(number, dpi, text_layer)
            resolution = page_dpi, page_dpi
            yield Page(number, pixels, 1, reader.page_count, None, resolution, layer, is_scan)


def _decode_page(image: Any, exif: bool) -> Page:
    """Decode the current frame of a PIL image."""
    # Pillow applies a TIFF's orientation while decoding, and then removes the tag.
    tiff_orientation = read_exif_orientation(image) if image.format == "TIFF" else 1
    pixels, orientation = decode_frame(image, exif)
    dpi = read_resolution(image)
    if dpi and max(orientation, tiff_orientation) in TRANSPOSING_ORIENTATIONS:
        dpi = dpi[1], dpi[0]
    return Page(None, pixels, orientation, dpi=dpi)


def _decode_image_pages(
    image: Any, pages: Container[int] | None, exif: bool
) -> Generator[Page, None, None]:
    frame_indices = find_page_frames(image)
    page_count = len(frame_indices)
    numbers = _select_page_numbers(page_count, pages)
    for number in numbers:
        image.seek(frame_indices[number - 1])
        page = _decode_page(image, exif)
        page = page._replace(number=number if page_count > 1 else None, page_count=page_count)
        if number == numbers[-1]:
            image.close()  # Frees Pillow's pixel buffer while the caller processes the page.
        yield page


@contextmanager
def _translate_read_errors(source: ImageSource) -> Iterator[None]:
    name = describe_source(source)
    try:
        with translate_memory_errors(name):
            yield
    except (InputError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"{name}: {TOO_LARGE_MESSAGE}") from error
    except Exception as error:  # Decoders raise arbitrary exception types for damaged files.
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from error
