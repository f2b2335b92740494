"""Downscaling of an image together with its labels."""

import cv2
import numpy as np

from holotext_mm.data.formats.labels import Sample


def downscale_sample(pixels: np.ndarray, sample: Sample, max_side: int) -> np.ndarray:
    """Return (H, W, 3) `pixels` with no side over `max_side`, and scale `sample` in place."""
    size = np.array(pixels.shape[1::-1])
    if size.max() <= max_side:
        return pixels
    new_size = np.maximum(np.rint(size * max_side / size.max()), 1).astype(int)
    scale_xy = new_size / size
    for label in sample.labels:
        label.points = label.points * scale_xy
        if label.char_polygons is not None:
            label.char_polygons = label.char_polygons * scale_xy
    if "lines" in sample.extra:
        sample.extra["lines"] = [
            (np.reshape(line, (-1, 2)) * scale_xy).ravel() for line in sample.extra["lines"]
        ]
    return cv2.resize(pixels, new_size.tolist(), interpolation=cv2.INTER_AREA)
