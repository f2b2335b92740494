"""Matching of samples to image files, also after a dataset has moved to another directory or OS."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from holotext_mm.data.conversion.directory_mismatch import find_directory_mismatch
from holotext_mm.data.conversion.duplicate_names import SameNameImages
from holotext_mm.data.conversion.path_normalization import compute_name_key, normalize_path
from holotext_mm.data.file_listing import is_image
from holotext_mm.data.formats.labels import Sample
from holotext_mm.data.report import Report
from holotext_mm.errors import InputError


def match_images(
    samples: Sequence[Sample],
    paths: Iterable[Path],
    report: Report,
    error_hint: str = "",
    search_root: Path | None = None,
    allow_missing_images: bool = False,
) -> dict[Path, Sample]:
    """Match each sample to an image by file name.

    Args:
        samples: The samples to match.
        paths: Candidate files. Those that are not images are disregarded.
        report: Receives the notes of matched samples, and notes on unmatched samples and images.
        error_hint: Text appended to the error message for a missing image.
        search_root: The directory that was listed to obtain `paths`.
        allow_missing_images: Skip samples without an image, provided that one sample has one.

    Returns:
        The sample of each matched image.

    Raises:
        InputError: If an image is missing, ambiguous or labeled twice.
    """
    image_paths = [path for path in paths if is_image(path)]
    images_by_key = _group_by_name_key(image_paths)
    matches, unmatched_samples = [], []
    for sample in samples:
        if candidates := _find_candidates(sample, images_by_key):
            matches.append((sample, candidates.select_image(sample)))
        else:
            unmatched_samples.append(sample)
            report.add_note("skipped: labels without an image", sample.location)
    if unmatched_samples and not (allow_missing_images and matches):
        sample, missing_count = unmatched_samples[0], len(unmatched_samples)
        total = f" ({missing_count} of {len(samples)} are missing)" if missing_count > 1 else ""
        raise InputError(
            f"{sample.location}: found no image '{sample.image_name}'{total}{error_hint}"
        )
    if mismatch := find_directory_mismatch(matches, search_root):
        sample, path = mismatch
        raise InputError(
            f"{sample.location}: found no image '{sample.image_name}'. "
            f"{path} has that name, but belongs to another directory{error_hint}"
        )

    samples_by_image: dict[Path, Sample] = {}
    for sample, path in matches:
        if path in samples_by_image:
            other_location = samples_by_image[path].location
            raise InputError(f"{sample.location}: {path} is also labeled at {other_location}")
        samples_by_image[path] = sample
        report.add_notes(sample.notes)
    for path in image_paths:
        if path not in samples_by_image:
            report.add_note("skipped: images that no label file refers to", path)
    return samples_by_image


def _group_by_name_key(image_paths: list[Path]) -> dict[str, SameNameImages]:
    paths_by_key = defaultdict(list)
    for path in image_paths:
        paths_by_key[compute_name_key(path.name)].append(path)
    return {key: SameNameImages(paths) for key, paths in paths_by_key.items()}


def _find_candidates(
    sample: Sample, images_by_key: dict[str, SameNameImages]
) -> SameNameImages | None:
    full_name_matches = images_by_key.get(normalize_path(sample.image_name).name)
    stem_matches = images_by_key.get(compute_name_key(sample.image_name))
    # The label file a.jpg.txt belongs to a.jpg.jpg if that exists, and otherwise to a.jpg.
    if sample.image_name == sample.label_path.stem:
        return full_name_matches or stem_matches
    return stem_matches or full_name_matches


def find_referenced_images(samples: Iterable[Sample]) -> list[Path]:
    """Return the existing files that the samples refer to, also outside the label directory."""
    image_paths = []
    for sample in samples:
        reference = Path(sample.image_name.replace("\\", "/"))
        label_directory = sample.label_path.parent
        base_directories = [label_directory]
        if len(reference.parts) > 1:
            # PPOCRLabel's paths are relative to the parent directory, and a script's paths to its
            # working directory.
            base_directories += [label_directory / "..", Path()]
        if sample.label_path.suffix.lower() == ".xml":
            # Transkribus stores its XML files in a subdirectory of the image directory.
            base_directories.append(label_directory / "..")
        candidates = (Path(os.path.normpath(base / reference)) for base in base_directories)
        if path := next(filter(os.path.isfile, candidates), None):
            image_paths.append(path)
    return image_paths


def remove_duplicate_paths(paths: list[Path]) -> list[Path]:
    """Keep the first spelling of each absolute path, at the position of its last occurrence."""
    paths_by_absolute_path = {os.path.abspath(path): path for path in reversed(paths)}
    return list(reversed(paths_by_absolute_path.values()))
