"""The stand-alone text detector, which runs on ONNX Runtime."""

import os
from collections.abc import Container, Iterable, Iterator
from typing import Literal, overload

from holotext_mm.errors import InputError, translate_memory_errors
from holotext_mm.io.images import ImageSource, Page, decode_pages, describe_source
from holotext_mm.runtime.loading import FromCheckpointMixin, ModelSource, load_model
from holotext_mm.runtime.parallel import PageError, map_pages
from holotext_mm.runtime.results import Result


class Detector(FromCheckpointMixin):
    """Detects words, lines and characters. Instances are thread-safe and picklable.

    Args:
        model: "base" (the default), "lite", or the path of a file from `holotext export`.
            `from_checkpoint` runs a config and a checkpoint instead.
        device: "cpu", "cuda" or "cuda:N". A GPU requires onnxruntime-gpu.
        threads: The number of CPU cores to use. The default is all cores within the process's
            affinity and its container's quota.
        quads: Whether to return quadrilaterals for curved text too.
        min_score: A score threshold in [0, 1] that overrides the model's. A lower value gives
            higher recall and more false positives.
    """

    uses_text_layer = False  # Whether `detect_page` needs the text layer of PDF pages.

    def __init__(
        self,
        model: ModelSource = None,
        device: str = "cpu",
        threads: int | None = None,
        quads: bool = False,
        min_score: float | None = None,
    ) -> None:
        self._model = load_model(model, device, threads)
        if min_score is not None:
            self._model.pipeline = self._model.pipeline.with_min_score(min_score)
        self._quads = quads

    def __call__(self, image: ImageSource) -> Result:
        """Detect text in one image.

        Args:
            image: A path, the content of a file, a PIL image or an (H, W, 3) RGB array.

        Raises:
            InputError: The image cannot be decoded, or the file has several pages.
        """
        page = next(decode_pages(image, text_layer=self.uses_text_layer))
        if page.page_count > 1:
            raise InputError(f"{describe_source(image)} has several pages: use Detector.pages()")
        return self.detect_page(page)

    def pages(
        self, image: ImageSource, pages: Container[int] | None = None, dpi: float | None = None
    ) -> Iterator[Result]:
        """Yield a result for each page of one file. Equivalent to `map([image], pages, dpi)`."""
        return self.map([image], pages, dpi)

    @overload
    def map(
        self,
        sources: Iterable[ImageSource],
        pages: Container[int] | None = None,
        dpi: float | None = None,
        *,
        return_errors: Literal[False] = False,
    ) -> Iterator[Result]: ...

    @overload
    def map(
        self,
        sources: Iterable[ImageSource],
        pages: Container[int] | None = None,
        dpi: float | None = None,
        *,
        return_errors: bool,
    ) -> Iterator[Result | PageError]: ...

    def map(
        self,
        sources: Iterable[ImageSource],
        pages: Container[int] | None = None,
        dpi: float | None = None,
        *,
        return_errors: bool = False,
    ) -> Iterator[Result | PageError]:
        """Detect text in many images in parallel, and yield one result per page in input order.

        Args:
            sources: The images. The iterable is consumed lazily, so it may be infinite.
            pages: The 1-based page numbers to process in each source. The default is all pages.
            dpi: The resolution at which PDF pages are rendered. The default is that of a page's
                images, and 150 for a page without any.
            return_errors: Whether to yield a page's InputError or MemoryError instead of its
                result and continue. By default the error is raised.
        """
        if isinstance(sources, str | bytes | os.PathLike):
            raise TypeError(
                f"sources must be an iterable of images, got {type(sources).__name__}. "
                "For one file, use Detector.pages()"
            )
        worker_count = self._model.session.core_count
        outcomes = map_pages(
            self.detect_page, sources, worker_count, pages, dpi, self.uses_text_layer
        )
        for _, outcome in outcomes:
            if not isinstance(outcome, Exception):
                _page, result = outcome
                yield result
            elif return_errors:
                yield outcome
            else:
                raise outcome

    def detect_page(self, page: Page) -> Result:
        """Detect text in a page from `io.images.decode_pages`."""
        model = self._model
        page_name = describe_source(page.path, page.number)
        with translate_memory_errors(page_name), model.session.track_active_thread():
            layout = model.pipeline(page.pixels, model.run_network)
            return Result(page.pixels, layout, self._quads, page.path, page.number, page.dpi)
