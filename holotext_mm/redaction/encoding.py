"""Encode redacted pages. Each file is built anew, so no metadata but the resolution survives."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import AppendingTiffWriter

from holotext_mm.io.image_formats import open_image_file
from holotext_mm.io.image_writing import encode_image
from holotext_mm.io.images import read_header
from holotext_mm.io.resolution import DEFAULT_DPI, INCH_UNIT, Resolution
from holotext_mm.redaction.compression import (
    compress_pdf_image,
    reduce_color_depth,
    select_jpeg_quality,
)
from holotext_mm.redaction.pdf_writing import PdfWriter
from holotext_mm.redaction.redactor import RedactedPage

QUALITIES = dict(WEBP=92, AVIF=85, HEIF=85)  # These formats store their resolution in EXIF.
BILEVEL_FORMATS = ("PNG", "BMP")  # Besides PDF, TIFF and PBM.


class SourceEncoding(NamedTuple):
    """The encoding of an original, which its copy follows.

    Attributes:
        format: A `Header.format`, such as "PNG" or "PDF".
        page_size: The mean size of a page in bytes, or None if the copy has another resolution.
        is_jpeg_tiff: Whether it is a TIFF with JPEG compression.
    """

    format: str
    page_size: float | None = None
    is_jpeg_tiff: bool = False


def read_source_encoding(path: str, dpi: float | None) -> SourceEncoding:
    """Describe the file at `path`, whose pages are rendered at `dpi` if it is a PDF."""
    header = read_header(path)
    if header.format == "PDF" and dpi is not None:
        return SourceEncoding("PDF")
    is_jpeg_tiff = False
    if header.format == "TIFF":
        with open_image_file(path, path) as image:
            is_jpeg_tiff = "jpeg" in image.info["compression"]
    return SourceEncoding(header.format, os.path.getsize(path) / header.page_count, is_jpeg_tiff)


def write_pages(pages: Iterable[RedactedPage], path: Path, source: SourceEncoding) -> None:
    """Write pages to `path`, one at a time. Formats other than PDF and TIFF hold one page."""
    with path.open("w+b") as file:
        if source.format == "PDF":
            _write_pdf(pages, file, source)
        elif source.format == "TIFF":
            _write_tiff(pages, file, source)
        else:
            [page] = pages
            _write_image(page, file, path, source)


def _write_pdf(pages: Iterable[RedactedPage], file: BinaryIO, source: SourceEncoding) -> None:
    writer = PdfWriter(file)
    for redacted in pages:
        image, page = reduce_color_depth(redacted.pixels), redacted.page
        dpi = page.dpi or (DEFAULT_DPI, DEFAULT_DPI)
        # Only images change the resolution, so such a page may be a scan with a stamp on it.
        original_size = source.page_size if page.is_scan or dpi[0] != DEFAULT_DPI else None
        lines = redacted.reading.lines if redacted.reading else []
        text_operators = writer.font.build_text_operators(redacted.remaining_words, lines)
        stream = compress_pdf_image(image, original_size, page.is_scan)
        writer.write_page(stream, image.size, dpi, text_operators)
    writer.write_trailer()


def _write_tiff(pages: Iterable[RedactedPage], file: BinaryIO, source: SourceEncoding) -> None:
    with AppendingTiffWriter(file) as tiff:  # It hides the file descriptor from Pillow.
        for redacted in pages:
            image = reduce_color_depth(redacted.pixels)
            options: dict[str, Any] = dict(compression="tiff_adobe_deflate")
            if image.mode == "1":
                options = dict(compression="group4")
            elif source.is_jpeg_tiff:
                quality = select_jpeg_quality(image, source.page_size)
                options = dict(compression="jpeg", quality=quality)
            image.save(tiff, "TIFF", **options, **_build_dpi_options("TIFF", redacted.page.dpi))
            tiff.newFrame()


def _write_image(page: RedactedPage, file: BinaryIO, path: Path, source: SourceEncoding) -> None:
    file_format = "JPEG" if source.format == "MPO" else source.format
    image, options = reduce_color_depth(page.pixels), _build_dpi_options(file_format, page.page.dpi)
    if file_format == "PPM":  # Pillow's name for PBM, PGM and PPM: the suffix selects one.
        mode = {".pbm": "1", ".pgm": "L", ".ppm": "RGB"}.get(path.suffix.lower(), image.mode)
        image = image.convert(mode, dither=Image.Dither.NONE)
    elif image.mode == "1" and file_format not in BILEVEL_FORMATS:
        image = image.convert("L")
    if file_format == "JPEG":
        options["quality"] = select_jpeg_quality(image, source.page_size)
    elif file_format in QUALITIES:
        options["quality"] = QUALITIES[file_format]
    if file_format == "HEIF":
        import pillow_heif  # Optional, but it is installed if the source was decoded.

        pillow_heif.from_pillow(image.convert("RGB")).save(file, **options)
    else:
        file.write(encode_image(image, path, format=file_format, **options))


def _build_dpi_options(file_format: str, dpi: Resolution | None) -> dict[str, Any]:
    if dpi is None:
        return {}
    if file_format not in QUALITIES:
        return dict(dpi=dpi)
    exif = Image.Exif()
    exif.update({Tag.XResolution: dpi[0], Tag.YResolution: dpi[1], Tag.ResolutionUnit: INCH_UNIT})
    return dict(exif=exif.tobytes())
