"""Opening of PDFs and their pages. Import this module lazily, because PDFium loads slowly."""

import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

import pypdfium2 as pdfium
from pypdfium2 import raw

from holotext_mm.errors import InputError

# PDFium is not thread-safe, even across different documents. Every call must hold this lock.
LOCK = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release
    )


def open_pdf(source: Path | IO[bytes], name: str | None = None) -> pdfium.PdfDocument:
    """Open a PDF. A multithreaded caller must hold `LOCK` until the document is closed.

    Args:
        source: A path or a binary file object.
        name: The file's name in error messages. The default is `source`.

    Raises:
        InputError: The file is encrypted or damaged.
    """
    try:
        return pdfium.PdfDocument(source)
    except pdfium.PdfiumError as error:
        is_encrypted = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        cause = "it is encrypted" if is_encrypted else "it is damaged, or not a PDF"
        raise InputError(f"{name or source}: {cause}") from error


@contextmanager
def open_page(
    document: pdfium.PdfDocument, page_number: int, name: str
) -> Iterator[pdfium.PdfPage]:
    """Open one page, and name it in any ValueError that the `with` block raises.

    Args:
        document: The open PDF.
        page_number: The 1-based page number.
        name: The file's name in error messages.

    Raises:
        InputError: The page is damaged, or the block raised a ValueError.
    """
    try:
        with closing(document[page_number - 1]) as page:
            yield page
    except pdfium.PdfiumError as error:
        raise InputError(f"{name}, page {page_number}: it is damaged") from error
    except ValueError as error:
        raise InputError(f"{name}, page {page_number}: {error}") from error
