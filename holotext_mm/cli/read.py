"""`holotext read`: recognize the text of images and PDFs, and write it in the selected format."""

import argparse
import json
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from holotext_mm.cli.batch import Batch, add_batch_arguments, build_page_fields, create_detector
from holotext_mm.cli.destinations import Destinations
from holotext_mm.errors import InputError
from holotext_mm.io.images import Page, describe_source
from holotext_mm.recognition.alto import generate_alto
from holotext_mm.recognition.csv_tables import format_csv_rows
from holotext_mm.recognition.hocr import generate_hocr
from holotext_mm.recognition.markdown import escape_inline_markup
from holotext_mm.recognition.pdf_extra import check_pdf_extra
from holotext_mm.recognition.reader import Reader
from holotext_mm.recognition.results import Reading
from holotext_mm.recognition.text_decoding import replace_unprintable
from holotext_mm.recognition.unread_text import describe_unread_lines

PageReadings = Iterable[tuple[Page, Reading]]
FORMAT_SUFFIXES = dict(
    text=".txt", markdown=".md", csv=".csv", json=".jsonl", hocr=".hocr", alto=".xml", pdf=".pdf"
)


class _TextFormat(NamedTuple):
    """A format whose documents are the concatenation of their pages."""

    format_page: Callable[[Reading], str]
    format_heading: Callable[[str], str]  # Of a file name.
    page_separator: str
    separates_empty_pages: bool = False


TEXT_FORMATS = dict(
    text=_TextFormat(Reading.to_text, "==> {} <==\n".format, "\f", separates_empty_pages=True),
    markdown=_TextFormat(
        Reading.to_markdown, lambda name: f"# {escape_inline_markup(name)}\n\n", "\n---\n\n"
    ),
    csv=_TextFormat(Reading.to_csv, lambda name: format_csv_rows([[name]]), "\n"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_batch_arguments(parser)
    parser.add_argument(
        "--format", choices=FORMAT_SUFFIXES, default="text", help="output format (default: text)"
    )
    parser.add_argument(
        "--level",
        choices=("word", "line", "block"),
        default="word",
        help="level of the instances in JSON output (default: word)",
    )
    parser.add_argument(
        "--no-chars", action="store_true", help="leave the character polygons out of the JSON"
    )
    parser.add_argument(
        "--lang",
        metavar="CODES",
        help="Tesseract language codes joined by +, such as rus+eng, for scripts that the default "
        "recognizer cannot spell",
    )
    parser.add_argument(
        "--force-ocr",
        action="store_true",
        help="recognize every page, and ignore the text layer of PDFs",
    )
    parser.add_argument(
        "--recogniser", metavar="FILE", help="ONNX file of a PP-OCR recognizer, for other scripts"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="write one file per input to DIR"
    )


def _report_missing_content(pages: PageReadings, batch: Batch, format_name: str) -> PageReadings:
    """Yield `pages`, and name on stderr each one with unread lines or, for CSV, without a table."""
    for page, reading in pages:
        page_name = describe_source(page.path, page.number)
        if reading.unread_lines:
            batch.report_error(f"{page_name}: {describe_unread_lines(reading.unread_lines)}")
        if format_name == "csv" and not reading.tables:
            batch.print_message(f"{page_name}: no table found")
        yield page, reading


def _concatenate_pages(
    pages: PageReadings, text_format: _TextFormat, with_headings: bool
) -> Iterator[str]:
    """Yield the text of the pages with separators and, optionally, a heading for each file."""
    previous_path, file_has_text = None, False
    for page, reading in pages:
        text = text_format.format_page(reading)
        if page.path != previous_path or not page.number:
            file_has_text = False
            if with_headings:
                yield "" if previous_path is None else "\n"
                yield text_format.format_heading(replace_unprintable(str(page.path)))
        elif text_format.separates_empty_pages or (file_has_text and text):
            yield text_format.page_separator
        previous_path, file_has_text = page.path, file_has_text or bool(text)
        yield text


def _generate_document(
    pages: PageReadings, batch: Batch, args: argparse.Namespace
) -> Iterator[str]:
    pages = _report_missing_content(pages, batch, args.format)
    if args.format in TEXT_FORMATS:
        with_headings = len(batch.files) > 1 and not args.output
        return _concatenate_pages(pages, TEXT_FORMATS[args.format], with_headings)
    if args.format == "json":
        return (
            json.dumps(build_page_fields(page) | reading.to_dict(args.level, not args.no_chars))
            + "\n"
            for page, reading in pages
        )
    recognized_pages = ((str(page.path), page.number or 1, reading) for page, reading in pages)
    generate_xml = generate_hocr if args.format == "hocr" else generate_alto
    return generate_xml(recognized_pages)


def _print_document(reader: Reader, batch: Batch, args: argparse.Namespace) -> None:
    for chunk in _generate_document(batch.process_pages(reader.detect_page), batch, args):
        sys.stdout.buffer.write(chunk.encode())  # UTF-8, regardless of the locale.
        sys.stdout.buffer.flush()


def _write_documents(
    reader: Reader, batch: Batch, destinations: Destinations, args: argparse.Namespace
) -> None:
    def write_document(input_path: str, pages: PageReadings) -> None:
        with destinations.write_atomically(input_path) as path, path.open("wb") as file:
            file.writelines(chunk.encode() for chunk in _generate_document(pages, batch, args))

    batch.process_files(reader.detect_page, write_document)


def _write_searchable_pdfs(
    reader: Reader, batch: Batch, destinations: Destinations, args: argparse.Namespace
) -> None:
    from holotext_mm.ocrmypdf import write_searchable_pdf  # It requires the `pdf` extra.

    # pikepdf repeats a warning about the input's form fields for each intermediate file.
    warnings.filterwarnings("ignore", "This document has .* form widget")
    for input_path in batch.files:
        try:
            with destinations.write_atomically(input_path) as path:
                page_errors = write_searchable_pdf(
                    input_path, path, reader, args.pages, args.dpi, args.threads
                )
        except (InputError, MemoryError) as error:
            page_errors = [str(error)]
        for message in page_errors:
            batch.report_error(message)


def run_command(args: argparse.Namespace) -> int:
    is_pdf = args.format == "pdf"
    if is_pdf:
        if not args.output:
            raise InputError("--format pdf requires -o DIR")
        check_pdf_extra()
    suffix = FORMAT_SUFFIXES[args.format]
    destinations = Destinations(args.output, args.paths, suffix) if args.output else None
    # Only a PDF from an earlier run could be mistaken for an input.
    filter_files = destinations.exclude_outputs if destinations and is_pdf else list
    batch = Batch("read", args, filter_files, text_layer=not args.force_ocr)
    if args.format == "alto" and len(batch.files) > 1 and not destinations:
        raise InputError(
            f"--format alto requires -o DIR for more than one input file, got {len(batch.files)}"
        )
    reader = create_detector(
        Reader, args, recogniser=args.recogniser, lang=args.lang, force_ocr=args.force_ocr
    )
    if destinations is None:
        _print_document(reader, batch, args)
    else:
        destinations.assign_paths(batch)
        write_files = _write_searchable_pdfs if is_pdf else _write_documents
        write_files(reader, batch, destinations, args)
    return batch.exit_status
