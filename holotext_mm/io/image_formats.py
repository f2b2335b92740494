"""Opening of image and PDF files. The format is detected from the content, not from the suffix."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

# Without these plugins, `Image.open` imports all of Pillow's for any format but JPEG and PNG.
from PIL import Image, TiffImagePlugin, UnidentifiedImageError, WebPImagePlugin  # noqa: F401

from holotext_mm.io.size_limit import override_pillow_limit

FileSource = str | os.PathLike[str] | bytes | bytearray  # A path, or the content of a file.
PILLOW_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "JPEG2000", "AVIF")
HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"mif1", b"msf1")
PDF_HEADER_SEARCH_BYTES = 1024  # PDFium accepts a header anywhere within this prefix.


class PdfFile(NamedTuple):
    """An open file that contains a PDF, and its name for error messages."""

    file: IO[bytes]
    name: str


@contextmanager
def open_image_file(source: FileSource, name: str) -> Iterator[Any]:
    """Open a file without decoding its pixels.

    Args:
        source: A path, or the content of a file.
        name: The file's name in error messages.

    Yields:
        A PIL image or a `PdfFile`.

    Raises:
        ValueError: The file is empty, or its format is unsupported.
    """
    with _open_binary_stream(source) as stream:
        file = stream if stream.seekable() else io.BytesIO(stream.read())
        try:
            with override_pillow_limit():
                image = Image.open(file, formats=PILLOW_FORMATS)
        except UnidentifiedImageError:
            file.seek(0)
            image = _open_pdf_or_heic(file, name)
        yield image


def _open_binary_stream(source: FileSource) -> IO[bytes]:
    return io.BytesIO(source) if isinstance(source, bytes | bytearray) else open(source, "rb")


def _open_pdf_or_heic(file: IO[bytes], name: str) -> Any:
    header = file.read(PDF_HEADER_SEARCH_BYTES)
    file.seek(0)
    if not header:
        raise ValueError("the file is empty")
    if b"%PDF-" in header:
        return PdfFile(file, name)
    if header[4:8] == b"ftyp" and header[8:12] in HEIC_BRANDS:
        try:
            from pillow_heif import HeifImageFile  # Optional, because its wheels are under the GPL.
        except ModuleNotFoundError:
            raise ValueError("this is a HEIC photo, which needs: pip install pillow-heif") from None
        # Registering the plugin would change Pillow's behavior for the host application.
        return HeifImageFile(file)
    supported_formats = ", ".join([*PILLOW_FORMATS, "HEIC", "PDF"])
    raise ValueError(f"not a readable image ({supported_formats})")
