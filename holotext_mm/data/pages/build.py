"""Generation of the datasets pages_pdf, pages_web and pages_charts."""

import math
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from holotext_mm.data.dataset_writer import (
    create_directory_atomically,
    create_image_directory,
    summarize_split,
    write_splits,
)
from holotext_mm.data.pages.page import Page
from holotext_mm.data.pages.sources import find_pdf_groups, read_corpus
from holotext_mm.data.render.random_source import RandomSource
from holotext_mm.io.image_writing import write_image

TRAIN_PAGE_COUNTS = dict(pdf=300, web=1700, charts=600)
HELD_OUT_PAGE_COUNT = 40  # Pages in each of the validation and test splits.


def _render_pdf_pages(
    source_root: Path, split: str, rngs: Iterator[RandomSource]
) -> Iterator[Page]:
    from holotext_mm.data.pages.pdf import render_labeled_pages
    from holotext_mm.pdfs import open_pdf

    groups = find_pdf_groups(source_root, split)
    for rng in rngs:
        path = rng.choice(rng.choice(groups))
        with closing(open_pdf(path)) as document:
            page_index = rng.randrange(len(document))
        yield from render_labeled_pages(path, rng.log_uniform(72, 150), [page_index])


def _render_web_pages(
    source_root: Path, split: str, rngs: Iterator[RandomSource]
) -> Iterator[Page]:
    from holotext_mm.data.pages.browser import open_browser
    from holotext_mm.data.pages.web import generate_web_page

    corpus = read_corpus(source_root, split)
    with open_browser() as browser:
        yield from (browser.render_page(*generate_web_page(rng, corpus)) for rng in rngs)


def _render_charts(source_root: Path, split: str, rngs: Iterator[RandomSource]) -> Iterator[Page]:
    from holotext_mm.data.pages.charts import render_chart

    corpus = read_corpus(source_root, split)
    return (render_chart(rng, corpus) for rng in rngs)


# Each function yields one page per random source, and imports its engine's dependencies lazily.
_RENDER_FUNCTIONS = dict(pdf=_render_pdf_pages, web=_render_web_pages, charts=_render_charts)


def build_dataset(
    engine: str, output_directory: Path, source_root: Path, page_fraction: float = 1.0
) -> list[str]:
    """Render the train, val and test splits of one engine into a new dataset directory.

    Args:
        engine: "pdf", "web" or "charts".
        output_directory: The dataset directory, which is created atomically.
        source_root: The directory in which Debian's documentation packages are installed.
        page_fraction: Multiplier for the default page count of every split.

    Returns:
        A summary of each split.
    """
    splits: dict[str, list] = dict(train=[], val=[], test=[])
    with create_directory_atomically(output_directory) as temporary_directory:
        for split, records in splits.items():
            default_count = TRAIN_PAGE_COUNTS[engine] if split == "train" else HELD_OUT_PAGE_COUNT
            page_count = math.ceil(page_fraction * default_count)
            rngs = (RandomSource(f"{engine} {split} {index}") for index in range(page_count))
            pages = _RENDER_FUNCTIONS[engine](source_root, split, rngs)
            progress = tqdm(pages, f"{engine} {split}", page_count, disable=None)
            for index, page in enumerate(progress):
                image_directory = create_image_directory(temporary_directory, split)
                image_path = image_directory / f"{split}_{index:05}.png"
                write_image(page.image, image_path, compress_level=1)
                records.append(page.build_record(image_path))
        write_splits(temporary_directory, splits, "word")
    return [summarize_split(split, records) for split, records in splits.items()]
