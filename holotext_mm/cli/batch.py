"""Options, input listing, progress and error reporting for `detect`, `read` and `redact`."""

import argparse
import itertools
import os
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from PIL.Image import DecompressionBombWarning

from holotext_mm.errors import InputError
from holotext_mm.io.directories import find_images
from holotext_mm.io.images import Page
from holotext_mm.io.resolution import DEFAULT_DPI, check_dpi
from holotext_mm.paths import BUNDLED_MODELS, DEFAULT_MODEL
from holotext_mm.runtime.loading import FromCheckpointMixin
from holotext_mm.runtime.parallel import PageError, map_pages
from holotext_mm.runtime.session import count_usable_cores

T = TypeVar("T")
D = TypeVar("D", bound=FromCheckpointMixin)
FileFilter = Callable[[list[Path]], list[Path]]
PROGRESS_BAR_DELAY = 2  # Seconds before the progress bar appears.
PAGE_RANGE_PATTERN = re.compile(r"(?P<first>[1-9]\d*)(?P<dash>-(?P<last>\d*))?")


@dataclass
class PageRanges:
    """The value of `--pages`: a container of 1-based page numbers."""

    ranges: list[range]

    def __contains__(self, number: object) -> bool:
        return any(number in page_range for page_range in self.ranges)


def _parse_page_ranges(text: str) -> PageRanges:
    ranges = [_parse_page_range(item.strip()) for item in text.split(",")]
    if not all(ranges):
        raise argparse.ArgumentTypeError(
            f"expected 1-based page numbers or ascending ranges, such as 1-3,7,10-, got {text!r}"
        )
    return PageRanges(ranges)


def _parse_page_range(text: str) -> range:
    """Parse "7", "1-3" or "10-". Returns an empty range if `text` is invalid."""
    match = PAGE_RANGE_PATTERN.fullmatch(text)
    if match is None:
        return range(0)
    first = int(match["first"])
    last = int(match["last"] or sys.maxsize) if match["dash"] else first
    return range(first, last + 1)


def add_batch_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments that `Batch` and `create_detector` read."""
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="images, PDFs or directories; - or no PATH reads a list of paths from stdin",
    )
    parser.add_argument(
        "--pages",
        type=_parse_page_ranges,
        help="pages to process in each PDF or TIFF, such as 1-3,7,10- (default: all)",
    )
    parser.add_argument(
        "--dpi",
        type=float,
        help="resolution at which PDF pages are rendered "
        f"(default: that of a page's images, otherwise {DEFAULT_DPI})",
    )
    parser.add_argument(
        "--model",
        help=f"{', '.join(BUNDLED_MODELS)}, or a file from `holotext export` "
        f"(default: {DEFAULT_MODEL})",
    )
    parser.add_argument(
        "--config",
        metavar="NAME",
        help="config name or file of a PyTorch model to run instead of --model; needs --checkpoint",
    )
    parser.add_argument("--checkpoint", metavar="FILE", help="checkpoint for --config")
    parser.add_argument("--device", default="cpu", help="cpu, cuda or cuda:N (default: cpu)")
    parser.add_argument("--threads", type=int, help="number of CPU cores (default: all usable)")
    parser.add_argument(
        "--min-score",
        type=float,
        metavar="S",
        help="score threshold in [0, 1]; a lower value gives higher recall and more false "
        "positives (default: the model's)",
    )


def get_detector_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the keyword arguments for `Detector` from the parsed command line."""
    return {name: getattr(args, name) for name in ("model", "device", "threads", "min_score")}


def create_detector(detector_class: type[D], args: argparse.Namespace, **options: Any) -> D:
    """Create a `Detector`, `Reader` or `Redactor` from the command line and further `options`."""
    options = get_detector_options(args) | options
    if args.config is None and args.checkpoint is None:
        return detector_class(**options)
    if args.config is None or args.checkpoint is None:
        raise InputError("--config and --checkpoint must be given together")
    if options.pop("model") is not None:
        raise InputError(f"--model cannot be combined with --config, got --model {args.model}")
    return detector_class.from_checkpoint(args.config, args.checkpoint, **options)


def build_page_fields(page: Page) -> dict[str, Any]:
    """Build the fields of a page in a JSON line: `image`, `page`, `orientation`, `dpi`."""
    fields: dict[str, Any] = dict(image=page.path)
    if page.number:
        fields["page"] = page.number
    if page.orientation != 1:
        fields["orientation"] = page.orientation
    if page.dpi:
        x_dpi, y_dpi = (int(value) if value % 1 == 0 else value for value in page.dpi)
        fields["dpi"] = x_dpi if x_dpi == y_dpi else [x_dpi, y_dpi]
    return fields


class Batch:
    """The input files of a subcommand. A failure is reported on stderr and does not stop the run.

    Args:
        command: The subcommand's name, which prefixes every message.
        args: The parsed arguments from `add_batch_arguments`.
        filter_files: Filters the images of each input directory, so that a subcommand can exclude
            the outputs of an earlier run.
        text_layer: Whether to extract the text layer of PDF pages.
        report_skipped: Whether to name each entry of an input directory that is not processed.

    Attributes:
        files: The input paths, with directories expanded.
        exit_status: 1 after any call of `report_error`, otherwise 0.
    """

    def __init__(
        self,
        command: str,
        args: argparse.Namespace,
        filter_files: FileFilter = list,
        *,
        text_layer: bool = False,
        report_skipped: bool = False,
    ) -> None:
        self._command = command
        self._args = args
        self._text_layer = text_layer
        self._report_skipped = report_skipped
        self._progress_bar: Any = None  # A tqdm, once it is visible.
        self.exit_status = 0
        self.files: list[str] = []
        check_dpi(args.dpi)
        for path in _collect_input_paths(args.paths):
            if os.path.isdir(path):
                self.files += self._search_directory(path, filter_files)
            else:
                self.files.append(path)

    def report_error(self, error: Exception | str) -> None:
        """Print `error` on stderr and set `exit_status` to 1."""
        self.exit_status = 1
        self.print_message(str(error))

    def print_message(self, message: str) -> None:
        """Print `message` on stderr, above the progress bar if that is visible."""
        write_line = print if self._progress_bar is None else self._progress_bar.write
        write_line(f"holotext {self._command}: {message}", file=sys.stderr)

    def process_pages(self, function: Callable[[Page], T]) -> Iterator[tuple[Page, T]]:
        """Yield `(page, function(page))` in input order, and report the pages that fail.

        `function` runs in worker threads.
        """
        for _, outcome in self._map_with_progress(function):
            if isinstance(outcome, Exception):
                self.report_error(outcome)
            else:
                yield outcome

    def process_files(
        self,
        function: Callable[[Page], T],
        finish_file: Callable[[str, Iterator[tuple[Page, T]]], object],
    ) -> None:
        """Process all pages, for outputs that must contain every page of their input file.

        Args:
            function: Called with each page, in a worker thread.
            finish_file: Called with each file's path and an iterator of `(page, function(page))`.
                The iterator raises at a failed page, and the error is then reported.
        """
        indexed_outcomes = self._map_with_progress(function)
        for file_index, group in itertools.groupby(indexed_outcomes, lambda item: item[0]):
            outcomes = (outcome for _, outcome in group)
            try:
                finish_file(self.files[file_index], _raise_page_errors(outcomes))
            except (InputError, MemoryError) as error:
                self.report_error(error)

    def _search_directory(self, directory: str, filter_files: FileFilter) -> list[str]:
        on_skip = self._print_skipped_path if self._report_skipped else None
        image_paths, errors = find_images(Path(directory), on_skip)
        files = [str(path) for path in filter_files(image_paths)]
        for error in errors:
            self.report_error(error)
        if not files and not errors:
            self.report_error(f"{directory}: no images in this directory")
        return files

    def _print_skipped_path(self, path: Path) -> None:
        cause = "it is hidden" if path.name.startswith(".") else "not an image or a PDF"
        name = str(path) if str(path).isprintable() else ascii(str(path))
        self.print_message(f"{name}: skipped: {cause}")

    def _map_with_progress(
        self, function: Callable[[Page], T]
    ) -> Iterator[tuple[int, tuple[Page, T] | PageError]]:
        args = self._args
        # Pillow's warning is redundant: an image over the size limit raises InputError.
        warnings.simplefilter("ignore", DecompressionBombWarning)
        worker_count = args.threads or count_usable_cores()
        outcomes = map_pages(
            function, self.files, worker_count, args.pages, args.dpi, self._text_layer
        )
        start_time = time.monotonic()
        try:
            for file_index, outcome in outcomes:
                yield file_index, outcome
                if time.monotonic() - start_time > PROGRESS_BAR_DELAY:
                    page = None if isinstance(outcome, Exception) else outcome[0]
                    self._update_progress_bar(file_index, page)
            if self._progress_bar is not None:
                self._update_progress_bar(len(self.files) - 1, None)
        finally:
            if self._progress_bar is not None:
                self._progress_bar.close()
                self._progress_bar = None

    def _update_progress_bar(self, file_index: int, page: Page | None) -> None:
        from tqdm import tqdm  # Imported lazily: a short run needs no progress bar.

        if page is not None and (page.number or 1) < page.page_count:
            finished_file_count, postfix = file_index, f"page {page.number}"
        else:
            finished_file_count, postfix = file_index + 1, ""
        if self._progress_bar is None:
            self._progress_bar = tqdm(
                total=len(self.files),
                initial=finished_file_count,
                unit="file",
                mininterval=1,
                miniters=0,
            )
        self._progress_bar.set_postfix_str(postfix, refresh=False)
        self._progress_bar.update(finished_file_count - self._progress_bar.n)


def _raise_page_errors(outcomes: Iterable[T | PageError]) -> Iterator[T]:
    for outcome in outcomes:
        if isinstance(outcome, InputError | MemoryError):
            raise outcome
        yield outcome


def _collect_input_paths(arguments: list[str]) -> list[str]:
    """Return `arguments`, with "-" or an empty list replaced by the paths on stdin."""
    if not arguments and sys.stdin.isatty():
        raise InputError("no input: pass an image or a directory, or pipe in a list of paths")
    paths = []
    for argument in arguments or ["-"]:
        paths += _read_stdin_paths() if argument == "-" else [argument]
    if not paths:
        raise InputError("standard input contains no paths")
    return paths


def _read_stdin_paths() -> list[str]:
    """Read paths that are separated by newlines or, as from `find -print0`, by NUL bytes."""
    text = os.fsdecode(sys.stdin.buffer.read()).removeprefix("\ufeff")
    is_binary = re.search(r"[\x01-\x08]", text) or text.startswith("%PDF-")
    if is_binary:
        raise InputError("standard input must be a list of paths, not an image")
    return [line for line in re.split(r"[\r\n\0]", text) if line.strip()]
