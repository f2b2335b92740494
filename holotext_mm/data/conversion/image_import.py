"""Copying of labeled images into a dataset directory, with their EXIF orientation applied."""

from pathlib import Path
from typing import Any

import numpy as np

from holotext_mm.data import dataset_writer
from holotext_mm.data.conversion.exif import ImageFile
from holotext_mm.data.conversion.label_orientation import infer_exif_modes
from holotext_mm.data.conversion.validation_split import compute_thumbnail, group_near_duplicates
from holotext_mm.data.formats.labels import Annotation, Sample
from holotext_mm.data.formats.polygons import orient_clockwise
from holotext_mm.data.report import Report
from holotext_mm.errors import InputError

BORDER_TOLERANCE = 1  # Pixels by which a label may exceed the image without being reported.


def import_images(
    samples: dict[Path, Sample],
    label_format: str,
    exif_mode: str | None,
    dataset_directory: Path,
    report: Report,
) -> tuple[dict[str, dict[str, Any]], list[list[str]]]:
    """Copy every image into the train split of `dataset_directory`.

    Args:
        samples: The sample of each image path.
        label_format: Format that the samples were read from.
        exif_mode: "shown", "stored", or None to infer it. See `label_orientation`.
        dataset_directory: The dataset directory being written.
        report: Receives a note for every image or label that is changed or skipped.

    Returns:
        The record of each image by name, and groups of names that must be in the same split.
    """
    images = {path: ImageFile.open(path) for path in samples}
    inferred_modes = {} if exif_mode else infer_exif_modes(samples, images, label_format)
    records, thumbnails = {}, {}
    for path, name in dataset_writer.assign_unique_names(samples).items():
        image, sample = images[path], samples[path]
        sample.check_size(path, image.transposed_size, image.raw_size)
        if image.orientation != 1:
            mode = inferred_modes.get(path, exif_mode)
            report.add_note(f"orientation-corrected: EXIF-rotated images, labeled as {mode}", path)
            if mode == "stored":
                _transpose_labels(sample, image)
        labels = _select_labels_in_image(sample.labels, image.transposed_size, report)
        # Decoding also detects a corrupt file now, instead of hours into training.
        thumbnails[name] = compute_thumbnail(image.read_pixels())
        train_directory = dataset_writer.create_image_directory(dataset_directory, "train")
        output_path = image.save_transposed(train_directory / name)
        if output_path.stem != path.stem:
            report.add_note("renamed: images with the same name", f"{path} -> {output_path.name}")
        if image.page_count > 1:
            report.add_note("skipped: TIFF pages after the first", path)
        record = dataset_writer.build_image_record(output_path, image.transposed_size, labels)
        records[name] = record | sample.extra
    groups = group_near_duplicates(thumbnails) if thumbnails else []
    for group in groups:
        if len(group) > 1:
            report.add_note("kept in one split: near-duplicate images", ", ".join(group))
    return records, groups


def _transpose_labels(sample: Sample, image: ImageFile) -> None:
    """Apply the EXIF transpose to the labels in place, and drop extra fields that it outdates."""
    sample.extra.clear()
    for label in sample.labels:
        label.points = orient_clockwise(image.transpose_points(label.points))
        label.extra.pop("bbox", None)
        if label.char_polygons is not None:
            quads = image.transpose_points(label.char_polygons)
            label.char_polygons = np.array([orient_clockwise(quad) for quad in quads])


def _select_labels_in_image(
    labels: list[Annotation], size: tuple[int, int], report: Report
) -> list[Annotation]:
    """Return the labels whose bounding box overlaps an image of `size` (width, height)."""
    selected_labels = []
    for label in labels:
        min_xy, max_xy = label.points.min(axis=0), label.points.max(axis=0)
        if (max_xy <= 0).any() or (min_xy >= size).any():
            report.add_note("skipped: labels outside their image", label.location)
            continue
        if (max_xy <= 1).all():
            raise InputError(f"{label.location}: coordinates must be pixels, not fractions")
        if (min_xy < -BORDER_TOLERANCE).any() or (max_xy - BORDER_TOLERANCE > size).any():
            report.add_note("kept: labels that extend past the image border", label.location)
        selected_labels.append(label)
    return selected_labels
