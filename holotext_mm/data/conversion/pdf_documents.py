"""Conversion of a user's PDFs into training images, labeled from their embedded text."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from tqdm import tqdm

from holotext_mm.data.dataset_writer import assign_unique_names, create_image_directory
from holotext_mm.data.pages.pdf import render_labeled_pages
from holotext_mm.data.report import Report
from holotext_mm.errors import InputError
from holotext_mm.io.image_writing import write_image
from holotext_mm.pdfs import open_pdf


def import_pdf_pages(
    pdf_paths: Sequence[Path], dpi: float, dataset_directory: Path, report: Report
) -> tuple[dict[str, dict[str, Any]], list[list[str]]]:
    """Render every page that has embedded text into the train split of `dataset_directory`.

    Args:
        pdf_paths: The PDF files.
        dpi: Rendering resolution, in pixels per inch.
        dataset_directory: The dataset directory being written.
        report: Receives a note for every skipped page and PDF.

    Returns:
        The record of each page by image name, and the image names of each PDF.

    Raises:
        InputError: If a PDF cannot be opened, or no page has embedded text.
    """
    records, groups = {}, []
    with tqdm(total=_count_pages(pdf_paths), unit="page", disable=None, leave=False) as progress:
        for path, unique_name in assign_unique_names(pdf_paths).items():
            image_names = []
            for number, page in enumerate(render_labeled_pages(path, dpi), 1):
                progress.update()
                # Such a page may still show text, which must not be supervised as background.
                if all(label.ignore for label in page.labels):
                    message = "skipped: pages that are blank, scanned or drawn as outlines"
                    report.add_note(message, f"{path}, page {number}")
                    continue
                image_name = f"{Path(unique_name).stem}.page{number}.png"
                image_path = create_image_directory(dataset_directory, "train") / image_name
                write_image(page.image, image_path, compress_level=1)
                records[image_name] = page.build_record(image_path)
                image_names.append(image_name)
            if image_names:
                groups.append(image_names)
            else:
                report.add_note("skipped: PDFs without embedded text, such as scans", path)
    if not records:
        other_files = f" (nor have the other {len(pdf_paths) - 1})" if len(pdf_paths) > 1 else ""
        raise InputError(
            f"{pdf_paths[0]} has no embedded text{other_files}: its pages are scanned, blank or "
            "drawn as outlines. Save them as images, and label those with "
            "`holotext detect --labelme`"
        )
    return records, groups


def _count_pages(pdf_paths: Sequence[Path]) -> int:
    """Return the total page count. One InputError lists every PDF that cannot be opened."""
    page_count, error_messages = 0, []
    for path in pdf_paths:
        try:
            with closing(open_pdf(path)) as document:
                page_count += len(document)
        except InputError as error:
            error_messages.append(str(error))
    if error_messages:
        hint = "Remove these files, or replace them with complete copies that need no password."
        raise InputError("\n".join([*error_messages, hint]))
    return page_count
