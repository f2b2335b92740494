"""Conversion of a user's labels or PDFs into a dataset directory with a validation split."""

import math
from collections.abc import Collection
from pathlib import Path
from typing import Any

from holotext_mm.data import dataset_writer
from holotext_mm.data.conversion.classes import resolve_classes
from holotext_mm.data.conversion.discovery import find_label_files, is_pdf
from holotext_mm.data.conversion.image_import import import_images
from holotext_mm.data.conversion.image_lookup import (
    find_referenced_images,
    match_images,
    remove_duplicate_paths,
)
from holotext_mm.data.conversion.validation_split import assign_splits
from holotext_mm.data.file_listing import is_image, list_files
from holotext_mm.data.formats import READERS
from holotext_mm.data.formats.labels import Sample
from holotext_mm.data.report import Report
from holotext_mm.errors import InputError
from holotext_mm.io.annotations import LabelFile
from holotext_mm.io.atomic_write import write_bytes
from holotext_mm.io.resolution import DEFAULT_DPI


def convert_dataset(
    source: Path,
    output_directory: Path,
    *,
    label_format: str | None = None,
    image_directory: Path | None = None,
    unit: str | None = None,
    val_fraction: float = 0.1,
    seed: int = 0,
    exif: str | None = None,
    classes: Collection[str] = (),
    transcripts: bool = False,
    dpi: float | None = None,
) -> Report:
    """Create a dataset directory atomically. This implements `holotext convert`.

    Args:
        source: A directory of labels and images or of PDFs, or a single label file or PDF.
        output_directory: The dataset directory to create. It must be new or empty.
        label_format: One of `discovery.FORMATS`, or None to detect the format.
        image_directory: Directory of the images, if they are not stored with the labels.
        unit: What one label covers, "word" or "line". None selects the format's default.
        val_fraction: Fraction of the images held out for validation, in (0, 1).
        seed: Seed of the validation split.
        exif: Whether the labels refer to the images after ("shown") or before ("stored") EXIF
            transpose. None infers it from the labels.
        classes: The LabelMe labels or COCO categories that are text classes, or "all".
        transcripts: Treat label names as transcripts, however often they repeat.
        dpi: Resolution at which PDF pages are rendered. None selects `DEFAULT_DPI`.

    Returns:
        The report, which is also written to report.txt in `output_directory`.

    Raises:
        InputError: If an argument, a label file or an image is invalid.
    """
    if not 0 < val_fraction < 1:
        raise InputError(f"--val-fraction must be a number in (0, 1), got {val_fraction}")
    if dpi is not None and not 0 < dpi < math.inf:
        raise InputError(f"--dpi must be a finite number > 0, got {dpi:g}")
    for path in filter(None, (source, image_directory)):
        if not path.exists():
            raise InputError(f"{path} does not exist")

    report = Report()
    with dataset_writer.create_directory_atomically(output_directory) as dataset_directory:
        source_files = list_files(source) if source.is_dir() else []
        if image_directory or not (source.is_dir() or is_pdf(source, label_format)):
            # The images of a single label file are in its directory. The directory of a single
            # PDF is not searched, because it may be very large.
            search_root = image_directory or source.parent
            image_paths = list(filter(is_image, list_files(search_root)))
        else:
            search_root = source
            image_paths = list(filter(is_image, source_files))
        label_format, label_paths = find_label_files(
            source, source_files + image_paths, label_format, report
        )
        unit = unit or _get_default_unit(label_format, label_paths[0])

        if label_format == "pdf":
            if unit != "word":
                raise InputError(
                    f"--unit must be 'word' for PDFs, got {unit!r}; their lines are labeled as well"
                )
            # Imported here so that PDFium is loaded only for PDFs.
            from holotext_mm.data.conversion.pdf_documents import import_pdf_pages

            report.add_notes(("not read: images among PDFs", path) for path in image_paths)
            records, groups = import_pdf_pages(
                label_paths, dpi or DEFAULT_DPI, dataset_directory, report
            )
        elif dpi is not None:
            raise InputError(f"--dpi applies only to PDFs, but {source} has {label_format} labels")
        else:
            samples = _read_samples(label_paths, label_format, unit)
            resolve_classes(samples, classes, transcripts, report)
            if image_directory is None:
                image_paths += find_referenced_images(samples)
            samples_by_image = match_images(
                samples,
                remove_duplicate_paths(image_paths),
                report,
                error_hint="; pass the image directory with --images",
                search_root=search_root,
            )
            records, groups = import_images(
                samples_by_image, label_format, exif, dataset_directory, report
            )

        names_with_text = {name for name, record in records.items() if _has_text(record)}
        if not names_with_text:
            details = report.format_text(max_locations=3)
            raise InputError(f"{source}: no text to train on\n{details}".strip())
        report.summary.append(f"read {label_format} labels of {len(records)} images, as {unit}s")
        names_by_split = assign_splits(groups, names_with_text, val_fraction, seed, report)
        _write_dataset(dataset_directory, records, names_by_split, unit, report)
    return report


def convert_unlabeled_images(source: Path, output_directory: Path) -> Report:
    """Create a dataset directory whose images have no instances, for supervision by a teacher.

    Args:
        source: A directory of images, which is searched recursively.
        output_directory: The dataset directory to create. It must be new or empty.

    Returns:
        The report, which is also written to report.txt in `output_directory`.

    Raises:
        InputError: If `source` has no images, or an image is invalid.
    """
    paths = filter(is_image, list_files(source)) if source.is_dir() else []
    samples = {path: Sample(path, str(path), path.name) for path in paths}
    if not samples:
        raise InputError(f"with --unlabeled, source must be a directory of images, got {source}")
    report = Report()
    with dataset_writer.create_directory_atomically(output_directory) as dataset_directory:
        records, _ = import_images(samples, "unlabeled", "shown", dataset_directory, report)
        _write_dataset(dataset_directory, records, dict(train=list(records)), "word", report)
    return report


def _get_default_unit(label_format: str, label_path: Path) -> str:
    if label_format == "mmocr":
        return "line" if LabelFile.read(label_path).unit == "line" else "word"
    return "line" if label_format in ("paddle", "alto", "page") else "word"


def _read_samples(label_paths: list[Path], label_format: str, unit: str) -> list[Sample]:
    options = dict(unit=unit) if label_format in ("alto", "page") else {}
    return [sample for path in label_paths for sample in READERS[label_format](path, **options)]


def _has_text(record: dict[str, Any]) -> bool:
    return any(not instance["ignore"] for instance in record["instances"])


def _write_dataset(
    dataset_directory: Path,
    records: dict[str, dict[str, Any]],
    names_by_split: dict[str, list[str]],
    unit: str,
    report: Report,
) -> None:
    """Move the validation images out of the train split, and write the labels and the report."""
    train_names = set(names_by_split["train"])
    splits = {
        split: [
            dataset_writer.move_image_to_split(
                dataset_directory, records[name], split, copy=name in train_names
            )
            for name in names
        ]
        for split, names in names_by_split.items()
    }
    dataset_writer.write_splits(dataset_directory, splits, unit)
    for split, split_records in splits.items():
        report.summary.append(dataset_writer.summarize_split(split, split_records))
    report_bytes = f"{report.format_text()}\n".encode(errors="backslashreplace")
    write_bytes(dataset_directory / "report.txt", report_bytes)
