"""`holotext redact`: write a copy of each file with its text covered or erased."""

import argparse
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from holotext_mm.cli.batch import Batch, add_batch_arguments, build_page_fields, create_detector
from holotext_mm.cli.destinations import Destinations
from holotext_mm.errors import InputError
from holotext_mm.io.atomic_write import check_writable, write_text
from holotext_mm.io.images import Page
from holotext_mm.recognition.text_decoding import replace_unprintable
from holotext_mm.redaction.encoding import read_source_encoding, write_pages
from holotext_mm.redaction.redactor import RedactedPage, Redactor


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_batch_arguments(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", required=True, help="output directory"
    )
    parser.add_argument(
        "--match",
        action="append",
        metavar="REGEX",
        help="redact only the words that match REGEX; may be repeated",
    )
    parser.add_argument(
        "--preset",
        action="append",
        metavar="NAMES",
        help="built-in patterns, separated by commas: email, phone, card, iban",
    )
    parser.add_argument(
        "--report",
        type=Path,
        metavar="FILE",
        help="write the file, page, pattern and box of each match to a new JSON Lines file",
    )
    parser.add_argument(
        "--report-text", action="store_true", help="include the matched text in the report"
    )
    parser.add_argument(
        "--erase", action="store_true", help="inpaint the text instead of covering it with black"
    )
    parser.add_argument(
        "--lang",
        metavar="CODES",
        help="Tesseract language codes joined by +, such as rus+eng, for scripts that the "
        "default recognizer cannot spell",
    )
    parser.add_argument(
        "--recogniser", metavar="FILE", help="ONNX file of a PP-OCR recognizer, for --match"
    )


def run_command(args: argparse.Namespace) -> int:
    has_patterns = bool(args.match or args.preset)
    if args.report and not has_patterns:
        raise InputError(f"--report requires --match or --preset, got --report {args.report} alone")
    if args.report_text and not args.report:
        raise InputError("--report-text requires --report FILE")
    destinations = Destinations(args.output, args.paths)
    batch = Batch(
        "redact", args, destinations.exclude_outputs, text_layer=has_patterns, report_skipped=True
    )
    option_names = ("match", "preset", "erase", "recogniser", "lang")
    redactor = create_detector(Redactor, args, **{name: vars(args)[name] for name in option_names})
    if args.report:
        check_writable(args.report, replace=False)
    destinations.assign_paths(batch)
    report_lines: list[str] = []

    def write_copy(input_path: str, analyzed_pages: Iterator[tuple[Page, Any]]) -> None:
        file_report_lines: list[str] = []
        matched_names: set[str] = set()
        is_file_changed = False

        def iterate_pages() -> Iterator[RedactedPage]:
            nonlocal is_file_changed
            for redacted in redactor.redact_pages(analyzed_pages):
                is_file_changed |= not np.array_equal(redacted.pixels, redacted.page.pixels)
                matched_names.update(match.pattern for match in redacted.matches)
                file_report_lines.extend(_format_matches(redacted, args.report_text))
                if message := redacted.describe_unsearched_text():
                    batch.report_error(message)
                yield redacted

        # The header is read separately from the pages, and a pipe cannot be read twice.
        if os.path.exists(input_path) and not os.path.isfile(input_path):
            raise InputError(f"{input_path}: not a regular file")
        source = read_source_encoding(input_path, args.dpi)
        with destinations.write_atomically(input_path) as temporary_path:
            write_pages(iterate_pages(), temporary_path, source)
        report_lines.extend(file_report_lines)
        if not is_file_changed:
            batch.print_message(f"{replace_unprintable(input_path)}: found nothing to redact")
        elif names := [name for name in redactor.pattern_names if name not in matched_names]:
            quoted_names = ", ".join(f"'{name}'" for name in names)
            batch.print_message(replace_unprintable(f"{input_path}: no match for {quoted_names}"))

    batch.process_files(redactor.analyze_page, write_copy)
    if args.report:
        write_text(args.report, "".join(report_lines), replace=False)
    return batch.exit_status


def _format_matches(redacted: RedactedPage, includes_text: bool) -> Iterator[str]:
    """Yield the report's JSON line for each match on a page."""
    page = redacted.page
    for match in redacted.matches:
        record = dict(file=page.path, page=page.number or 1, pattern=match.pattern, box=match.box)
        record |= {key: value for key, value in build_page_fields(page).items() if key == "dpi"}
        yield json.dumps(record | (dict(text=match.text) if includes_text else {})) + "\n"
