"""The check for the optional dependency of searchable PDFs."""

import importlib.util

from holotext_mm.errors import InputError


def check_pdf_extra() -> None:
    """Raise InputError unless OCRmyPDF is installed."""
    if importlib.util.find_spec("ocrmypdf") is None:
        raise InputError(
            'searchable PDFs require OCRmyPDF and Python 3.11 or later: pip install ".[pdf]"'
        )
