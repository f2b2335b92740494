"""An ordered parallel map over the pages of many images, with bounded memory use."""

from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

import numpy as np

from holotext_mm.errors import InputError, translate_memory_errors
from holotext_mm.io.images import ImageSource, Page, decode_pages, describe_source

T = TypeVar("T")
PageError = InputError | MemoryError  # Errors that affect one page and do not stop the map.
MAX_PENDING_PIXELS = 50_000_000  # Summed over all pending pages. A larger page is processed alone.
MAX_PENDING_PAGES_PER_WORKER = 2


class _PendingPage(NamedTuple):
    source_index: int
    pixel_count: int
    future: Future[Any]


def map_pages(
    function: Callable[[Page], T],
    sources: Iterable[ImageSource],
    worker_count: int,
    pages: Container[int] | None,
    dpi: float | None,
    text_layer: bool = False,
) -> Iterator[tuple[int, tuple[Page, T] | PageError]]:
    """Apply `function` to each page in a thread pool.

    The calling thread iterates over `sources` and decodes them, at most two pages per worker
    ahead. After a page fails to decode, the remaining pages of its source are skipped.

    Args:
        function: Called with each decoded page, in a worker thread.
        sources: The images or documents.
        worker_count: The number of worker threads.
        pages: The 1-based page numbers to process in each source, or None for all.
        dpi: The resolution at which PDF pages are rendered, or None for each page's default.
        text_layer: Whether to extract the text layer of PDF pages.

    Yields:
        `(source_index, outcome)` for each page, in input order. The outcome is either
        `(page, function(page))` or a `PageError`. Any other exception is raised.
    """

    def process_page(page: Page | Exception) -> tuple[Page, T] | PageError:
        try:
            if isinstance(page, Exception):
                raise page
            with translate_memory_errors(describe_source(page.path, page.number)):
                return page, function(page)
        except (InputError, MemoryError) as error:
            return error

    pending: deque[_PendingPage] = deque()

    def count_pending_pixels() -> int:
        return sum(task.pixel_count for task in pending)

    def wait_for_oldest() -> tuple[int, tuple[Page, T] | PageError]:
        task = pending.popleft()
        return task.source_index, task.future.result()

    max_pending_pages = MAX_PENDING_PAGES_PER_WORKER * worker_count
    pool = ThreadPoolExecutor(worker_count, thread_name_prefix="holotext")
    try:
        for source_index, page in _decode_sources(sources, pages, dpi, text_layer):
            pixel_count = page.pixels.size // 3 if isinstance(page, Page) else 0
            while pending and pixel_count + count_pending_pixels() > MAX_PENDING_PIXELS:
                yield wait_for_oldest()
            pending.append(_PendingPage(source_index, pixel_count, pool.submit(process_page, page)))
            while pending and (len(pending) >= max_pending_pages or pending[0].future.done()):
                yield wait_for_oldest()
        while pending:
            yield wait_for_oldest()
    finally:
        pool.shutdown(cancel_futures=True)


def _decode_sources(
    sources: Iterable[ImageSource],
    pages: Container[int] | None,
    dpi: float | None,
    text_layer: bool,
) -> Iterator[tuple[int, Page | Exception]]:
    """Yield pages and exceptions alike, so that an error follows the results of earlier pages."""
    source_index = 0
    try:
        for source_index, source in enumerate(sources):
            # A video reader may overwrite its frame buffer while a worker is still reading it.
            source = source.copy() if isinstance(source, np.ndarray) else source
            try:
                for page in decode_pages(source, pages=pages, dpi=dpi, text_layer=text_layer):
                    yield source_index, page
            except (InputError, MemoryError) as error:
                yield source_index, error
    except Exception as error:
        yield source_index, error
