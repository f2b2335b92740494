"""Converting detections to the coordinate system of their labels."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from holotext_mm.errors import InputError
from holotext_mm.io.images import read_header
from holotext_mm.scoring.files import ImageRecord

SIZE_TOLERANCE = 1  # Pixels by which rounding may change a side of a resized image.
# The EXIF orientations that swap the axes, and those that mirror x or y of the transposed image.
SWAPS_AXES, MIRRORS_X, MIRRORS_Y = (5, 6, 7, 8), (2, 3, 6, 7), (3, 4, 7, 8)


def convert_to_label_coordinates(
    labels: ImageRecord, detections: ImageRecord, image_path: Path
) -> ImageRecord:
    """Undo the EXIF transpose of the detections, and rescale them to the labeled image's size.

    `holotext detect` works on the image after EXIF transpose, whereas labels refer to the pixels
    before it.

    Args:
        labels: The labels of one image.
        detections: Its detections.
        image_path: The labeled file. If it exists, its EXIF tag resolves ambiguous cases.

    Raises:
        InputError: If the two records have different aspect ratios.
    """
    has_sizes = all(labels.size + detections.size)
    orientation = _infer_orientation(labels, detections, image_path)
    if orientation == 1 and (not has_sizes or labels.size == detections.size):
        return detections

    transposed_size = np.array(detections.size, float)
    untransposed_size = transposed_size[::-1] if orientation in SWAPS_AXES else transposed_size
    scale = np.array(labels.size, float) / untransposed_size if has_sizes else np.ones(2)
    if np.ptp(scale) > (SIZE_TOLERANCE * np.maximum(scale, 1) / untransposed_size).sum():
        raise InputError(
            f"{detections.source}: {detections.image} is {detections.size[0]}x{detections.size[1]}"
            f", but was labeled at {labels.size[0]}x{labels.size[1]}. If it has an EXIF "
            "orientation, pass its directory with --images"
        )
    is_mirrored = [orientation in MIRRORS_X, orientation in MIRRORS_Y]

    def transform_points(points: np.ndarray) -> np.ndarray:
        points = np.where(is_mirrored, transposed_size - points, points)
        return (points[:, ::-1] if orientation in SWAPS_AXES else points) * scale

    instances = [
        instance | {"polygon": transform_points(instance["polygon"])}
        for instance in detections.instances
    ]
    return replace(detections, instances=instances)


def _infer_orientation(labels: ImageRecord, detections: ImageRecord, image_path: Path) -> int:
    """Return the EXIF orientation that maps the labeled pixels to the detector's input."""
    orientation = detections.orientation
    width, height = detections.size
    if all(labels.size + detections.size) and width != height:
        if labels.size == (height, width):
            return orientation if orientation in SWAPS_AXES else _read_orientation(image_path, 1)
        if orientation in SWAPS_AXES:
            label_long_axis = np.array(labels.size, float).argmax()
            is_labeled_transposed = label_long_axis == np.array(detections.size, float).argmax()
            return 1 if is_labeled_transposed else orientation
    # The sizes are inconclusive, and the labeled file may be an already transposed copy.
    return 1 if orientation == 1 else _read_orientation(image_path, orientation)


def _read_orientation(image_path: Path, default: int) -> int:
    return read_header(image_path).orientation if image_path.is_file() else default
