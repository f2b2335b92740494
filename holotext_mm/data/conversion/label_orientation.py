"""Inference of the EXIF mode, which is the value of `holotext convert --exif`.

Labels in mode "shown" refer to the image after EXIF transpose, and in mode "stored" before it.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from holotext_mm.data.conversion.exif import ImageFile
from holotext_mm.data.formats.labels import Sample
from holotext_mm.errors import InputError

# The tools that write these formats, including `holotext detect`, apply the EXIF transpose.
EXIF_AWARE_FORMATS = ("labelme", "paddle", "mmocr")


def infer_exif_modes(
    samples: Mapping[Path, Sample], images: Mapping[Path, ImageFile], label_format: str
) -> dict[Path, str]:
    """Return "shown" or "stored" for each image whose EXIF orientation is not the identity.

    Raises:
        InputError: If the mode of an image that has labels cannot be inferred.
    """
    modes = {
        path: _infer_sample_mode(samples[path], image, label_format)
        for path, image in images.items()
        if image.orientation != 1
    }
    inferred_modes = {mode for mode in modes.values() if mode}
    default_mode = "shown" if label_format in EXIF_AWARE_FORMATS else None
    # One tool labeled the dataset, so the unambiguous images determine the mode of the others.
    if len(inferred_modes) == 1:
        default_mode = inferred_modes.pop()
    for path, mode in modes.items():
        if not (mode or default_mode) and samples[path].labels:
            raise InputError(
                f"{samples[path].location}: {path} has an EXIF rotation, and its labels fit the "
                "image with or without it. Pass --exif shown if your labeling tool applied the "
                "rotation, as browsers and Label Studio do, or --exif stored if it did not"
            )
    return {path: mode or default_mode or "shown" for path, mode in modes.items()}


def _infer_sample_mode(sample: Sample, image: ImageFile, label_format: str) -> str | None:
    centers = np.array([label.points.mean(axis=0) for label in sample.labels]).reshape(-1, 2)
    fits_raw_size = (centers <= image.raw_size).all()
    fits_transposed_size = (centers <= image.transposed_size).all()
    if fits_raw_size != fits_transposed_size:
        return "stored" if fits_raw_size else "shown"
    if sample.size is None or image.raw_size == image.transposed_size:
        return None
    if sample.size == image.transposed_size:
        return "shown"
    # In other formats the raw size is no evidence: Label Studio declares it for transposed labels.
    return "stored" if label_format in EXIF_AWARE_FORMATS else None
