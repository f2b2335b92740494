"""An OCR engine for OCRmyPDF: `ocrmypdf --plugin holotext_mm.ocrmypdf in.pdf out.pdf`.

This module requires the `pdf` extra.
"""

import argparse
import functools
import io
import logging
import os
import threading
from collections.abc import Container, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

import ocrmypdf
import pikepdf
from ocrmypdf import OcrElement, OcrEngine, OcrOptions, OrientationConfidence, hookimpl
from ocrmypdf.pdfinfo import PageInfo, PdfInfo

from holotext_mm import __version__
from holotext_mm.errors import InputError
from holotext_mm.io.atomic_write import StrPath, write_bytes
from holotext_mm.io.images import Page, decode_pages, describe_source, read_header
from holotext_mm.io.resolution import DEFAULT_DPI, check_dpi
from holotext_mm.io.size_limit import MAX_PIXELS, TOO_LARGE_MESSAGE
from holotext_mm.paths import DEFAULT_MODEL
from holotext_mm.recognition.image_pdf import convert_image_to_pdf
from holotext_mm.recognition.page_angles import estimate_orientation, estimate_skew
from holotext_mm.recognition.reader import Reader
from holotext_mm.recognition.results import Reading
from holotext_mm.recognition.searchable_pdf import build_page_element, write_pdf_page
from holotext_mm.recognition.unread_text import describe_unread_lines
from holotext_mm.runtime.detector import Detector

ENGINE_NAME = "holotext"
# With its default, English, OCRmyPDF would store that as the language of every document.
UNDETERMINED_LANGUAGE = "und"
MAX_JOBS = 256  # OCRmyPDF's limits for `jobs` and `oversample`.
MAX_OVERSAMPLE_DPI = 5000
VECTOR_PAGE_DPI = 400  # OCRmyPDF renders a page with visible text or graphics at least this finely.
MIN_SCAN_AREA_RATIO = 0.5  # A page is a scan if its images cover this fraction of it.

logger = logging.getLogger(__name__)
_reader_lock = threading.Lock()


@dataclass
class _Job:
    """The state of one `write_searchable_pdf` call, which the hooks get from OCRmyPDF's options."""

    reader: Reader
    page_errors: dict[int, str] = field(default_factory=dict)  # Keyed by 1-based page number.


class HolotextEngine(OcrEngine):
    """Implements OCRmyPDF's engine interface with `Reader`. OCRmyPDF names these methods."""

    @staticmethod
    def version() -> str:
        return __version__

    @staticmethod
    def creator_tag(options: OcrOptions) -> str:
        return str(HolotextEngine())

    def __str__(self) -> str:
        return f"{ENGINE_NAME} {__version__}"

    @staticmethod
    def languages(options: OcrOptions) -> Set[str]:
        return set(options.languages)  # `check_options` has created a Reader for them.

    @staticmethod
    def get_orientation(input_file: Path, options: OcrOptions) -> OrientationConfidence:
        reader = _get_reader(options)
        result = Detector.detect_page(reader, _decode_page(input_file))
        if result.rotation:  # Recognition corrects the direction, but is too slow for every page.
            result = reader.recognize_result(result)
        return OrientationConfidence(*estimate_orientation(result))

    @staticmethod
    def get_deskew(input_file: Path, options: OcrOptions) -> float:
        return estimate_skew(Detector.detect_page(_get_reader(options), _decode_page(input_file)))

    @staticmethod
    def supports_generate_ocr() -> bool:
        return True

    @staticmethod
    def generate_ocr(
        input_file: Path, options: OcrOptions, page_number: int = 0
    ) -> tuple[OcrElement, str]:
        reading = _recognize_page(input_file, options, page_number + 1)
        page = build_page_element(reading, max(reading.dpi or [DEFAULT_DPI]))
        page.page_number = page_number
        return page, reading.to_text()

    @staticmethod
    def generate_hocr(
        input_file: Path, output_hocr: Path, output_text: Path, options: OcrOptions
    ) -> None:
        reading = _recognize_page(input_file, options)
        output_hocr.write_text(reading.to_hocr(), "utf-8")
        output_text.write_text(reading.to_text(), "utf-8")

    @staticmethod
    def generate_pdf(
        input_file: Path, output_pdf: Path, output_text: Path, options: OcrOptions
    ) -> None:
        page, text = HolotextEngine.generate_ocr(input_file, options)
        write_pdf_page(page, output_pdf)
        output_text.write_text(text, "utf-8")


@hookimpl
def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(ENGINE_NAME, "Options of the holotext OCR engine")
    group.add_argument(
        "--holotext-model",
        metavar="MODEL",
        help=f"a bundled model, or a file from `holotext export` (default: {DEFAULT_MODEL})",
    )
    group.add_argument(
        "--holotext-device", metavar="DEVICE", help="cpu, cuda or cuda:N (default: cpu)"
    )


@hookimpl(tryfirst=True)
def check_options(options: OcrOptions) -> None:
    """Select this engine, unless `--ocr-engine` names another, and load its models."""
    if options.ocr_engine == "auto":
        options.ocr_engine = ENGINE_NAME  # The built-in plugin then does not require Tesseract.
    if options.ocr_engine == ENGINE_NAME:
        try:
            _get_reader(options)
        except InputError as error:
            raise ocrmypdf.BadArgsError(str(error)) from error


@hookimpl
def get_ocr_engine(options: OcrOptions | None) -> HolotextEngine | None:
    is_selected = options is None or options.ocr_engine in ("auto", ENGINE_NAME)
    return HolotextEngine() if is_selected else None


@hookimpl
def validate(pdfinfo: PdfInfo, options: OcrOptions) -> None:
    """For `write_searchable_pdf`, reject oversized pages and record scans that will be skipped."""
    job = getattr(options, "holotext_job", None)
    if job is None:
        return
    selected_indices = cast(set[int], options.pages)
    for number, page in enumerate(pdfinfo.pages, 1):
        if page is None or page.pageno not in selected_indices:
            continue
        page_area = float(page.width_inches * page.height_inches)
        if options.skip_text and page.has_text:
            if sum(image.printed_area for image in page.images) > MIN_SCAN_AREA_RATIO * page_area:
                job.page_errors[number] = (
                    "the scan was not recognized, because the page has text and the file is a "
                    "form or a tagged PDF. --force-ocr rasterizes and recognizes every page"
                )
        elif page_area * (dpi := _estimate_raster_dpi(page, options)) ** 2 > MAX_PIXELS:
            if page.images or not page.has_visible_text or options.force_ocr:
                message = f"page {number} is {TOO_LARGE_MESSAGE} at {dpi:g} dpi"
                raise ocrmypdf.InputFileError(message)
            selected_indices = selected_indices - {page.pageno}  # It is searchable already.
    # An empty set would select every page, and an index past the last page selects none.
    options.pages = selected_indices or {len(pdfinfo)}


def write_searchable_pdf(
    input_path: StrPath,
    output_path: StrPath,
    reader: Reader,
    pages: Container[int] | None = None,
    dpi: float | None = None,
    threads: int | None = None,
) -> list[str]:
    """Write a copy of a PDF, or a PDF of an image file, with an invisible text layer.

    Visible text is kept, and an existing invisible layer is replaced. If `reader` was created with
    `force_ocr=True`, every page of a PDF is rasterized and recognized instead.

    Args:
        input_path: A PDF or an image file.
        output_path: The PDF to write, atomically.
        reader: Recognizes the pages.
        pages: The 1-based page numbers to recognize, by default all. The others are copied.
        dpi: For an image, its resolution. For a PDF, the minimum resolution of recognition.
        threads: The number of pages to process in parallel. The default is the number of cores.

    Returns:
        An error message for each page whose text layer is incomplete.

    Raises:
        InputError: The input cannot be processed, or the output cannot be written.
    """
    check_dpi(dpi)
    name = os.fspath(input_path)
    header = read_header(name)
    page_numbers = [n for n in range(1, header.page_count + 1) if pages is None or n in pages]
    if not page_numbers:
        raise InputError(
            f"{name}: none of the selected pages exists: the last page is {header.page_count}"
        )
    is_pdf = header.format == "PDF"
    if is_pdf and dpi and dpi > MAX_OVERSAMPLE_DPI:
        raise InputError(f"{name}: dpi must be <= {MAX_OVERSAMPLE_DPI} for a PDF, got {dpi:g}")
    job, output = _Job(reader), io.BytesIO()
    try:
        ocrmypdf.ocr(
            Path(name).absolute()
            if is_pdf
            else io.BytesIO(convert_image_to_pdf(name, header, dpi)),
            output,
            plugins=[__name__],
            holotext_job=job,
            language=[UNDETERMINED_LANGUAGE],
            pdfa_backend="internal",  # The other one, Ghostscript, rewrites pages and drops tags.
            mode=_select_mode(name, reader) if is_pdf else None,
            pages=",".join(map(str, page_numbers)),
            oversample=round(dpi) if is_pdf and dpi else None,
            jobs=threads and min(threads, MAX_JOBS),
            use_threads=True,  # `job` must stay in this process.
            progress_bar=False,
        )
    except (InputError, MemoryError):
        raise
    except Exception as error:  # The PDF libraries raise arbitrary types for damaged files.
        cause = " ".join(str(error).split()) or type(error).__name__
        raise InputError(f"{name}: {cause}") from error
    write_bytes(output_path, output.getvalue())
    has_page_numbers = is_pdf or header.page_count > 1
    return [
        f"{describe_source(name, number if has_page_numbers else None)}: {message}"
        for number, message in sorted(job.page_errors.items())
    ]


def _select_mode(path: str, reader: Reader) -> str:
    """Return OCRmyPDF's `mode`. "redo" rejects forms and deletes a tagged PDF's structure tree."""
    if not reader.uses_text_layer:
        return "force"
    with pikepdf.open(path) as pdf:
        return "skip" if {"/AcroForm", "/StructTreeRoot"} & set(pdf.Root.keys()) else "redo"


def _estimate_raster_dpi(page: PageInfo, options: OcrOptions) -> float:
    """Return a lower bound of the resolution at which OCRmyPDF will render `page`."""
    profile = page.page_dpi_profile()
    is_vector = profile is None or page.has_vector or page.has_visible_text
    image_dpi = float(profile.weighted_dpi) if profile else 0
    return max(image_dpi, VECTOR_PAGE_DPI if is_vector else 0, options.oversample)


def _get_reader(options: OcrOptions) -> Reader:
    if job := getattr(options, "holotext_job", None):
        return job.reader
    with _reader_lock:
        return _load_reader(
            getattr(options, "holotext_model", None),
            getattr(options, "holotext_device", None) or "cpu",
            options.jobs if options.use_threads else 1,  # Worker threads share one Reader.
            "+".join(options.languages),
        )


@functools.lru_cache(maxsize=2)
def _load_reader(model: str | None, device: str, threads: int | None, lang: str) -> Reader:
    return Reader(model, device, threads, lang=lang)


def _decode_page(image_path: Path) -> Page:
    try:
        [page] = decode_pages(image_path)
    except InputError as error:
        raise ocrmypdf.InputFileError(str(error)) from error
    return page


def _recognize_page(image_path: Path, options: OcrOptions, page_number: int = 1) -> Reading:
    """Recognize a page image, and report its unread lines. `page_number` is 1-based."""
    reading = _get_reader(options).recognize_page(_decode_page(image_path))
    if reading.unread_lines:
        message = describe_unread_lines(reading.unread_lines)
        if job := getattr(options, "holotext_job", None):
            job.page_errors[page_number] = message
        else:
            logger.warning("%s", message)  # OCRmyPDF's log filter adds the page number.
    return reading
