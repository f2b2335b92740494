"""The inference steps around the network, shared by the MMOCR plugin and the `Detector`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely

from holotext_mm.errors import InputError
from holotext_mm.method.geometry.polygons import Array, build_shapes, compute_enclosing_quad
from holotext_mm.method.layout.assembly import assemble_layout
from holotext_mm.method.maps import Maps, Network
from holotext_mm.method.structures import Decoder, Layout, TextInstance

MIN_CLIPPED_AREA = 1  # Square pixels.


@dataclass
class DetectionPipeline:
    """Runs a network at one or more scales, and refines, decodes and fuses its maps.

    Args:
        scales: Called with the image, the network and `decode`. It runs the network at each scale
            and returns the fused detections in image coordinates.
        decoder: Converts the maps of one scale to words and lines.
        refiner: Modifies the maps of each scale before they are decoded.
    """

    scales: Callable[[Array, Network, Decoder], Layout]
    decoder: Decoder
    refiner: Callable[[Maps], Maps] | None = None

    def with_min_score(self, min_score: float) -> "DetectionPipeline":
        """Return a copy whose decoder uses `min_score` as its score threshold."""
        if not 0 <= min_score <= 1:
            raise InputError(f"min_score must be in [0, 1], got {min_score}")
        decoder: Any = self.decoder
        if hasattr(decoder, "with_min_score"):
            return replace(self, decoder=decoder.with_min_score(min_score))
        return replace(self, decoder=replace(decoder, min_score=min_score))

    def decode(self, maps: Maps) -> Layout:
        """Refine and decode the maps of one scale."""
        if self.refiner is not None:
            maps = self.refiner(maps)
        layout = self.decoder(maps)
        layout.strokes = maps.layers.get("strokes")
        return layout

    def __call__(self, image: Array, network: Network) -> Layout:
        """Detect the words and lines in an (H, W, 3) RGB uint8 image."""
        layout = self.scales(image, network, self.decode)
        if getattr(self.decoder, "assemble_lines", True):
            layout = assemble_layout(layout)
        size = image.shape[1::-1]
        words, lines = clip_instances(layout.words, size), clip_instances(layout.lines, size)
        return Layout(words, lines, layout.strokes)


def clip_instances(instances: list[TextInstance], size: tuple[int, ...]) -> list[TextInstance]:
    """Clip instances to an image of `size`, which is (width, height).

    A polygon that clipping makes invalid is replaced by its clipped bounding rectangle. An instance
    is dropped if that is invalid too, or if less than `MIN_CLIPPED_AREA` remains.
    """
    if not instances:
        return []
    polygons = [instance.polygon for instance in instances]
    chars = [instance.chars for instance in instances]
    for arrays in polygons, chars:
        for index in _find_arrays_outside(arrays, size):
            arrays[index] = arrays[index].clip(0, size)
    shapes = build_shapes(polygons)
    is_valid = shapely.is_valid(shapes)
    for index in np.flatnonzero(~is_valid).tolist():
        polygons[index] = compute_enclosing_quad(instances[index].polygon).clip(0, size)
        shapes[index] = shapely.polygons(polygons[index])
        is_valid[index] = shapely.is_valid(shapes[index])
    is_kept = is_valid & (shapely.area(shapes) >= MIN_CLIPPED_AREA)
    return [
        TextInstance(polygons[index], instances[index].score, chars[index])
        for index in np.flatnonzero(is_kept).tolist()
    ]


def _find_arrays_outside(arrays: list[Array], size: tuple[int, ...]) -> set[int]:
    """Return the indices of the (n, ..., 2) arrays that have a point outside an image of `size`."""
    points = np.concatenate(arrays)
    x, y = points[..., 0], points[..., 1]
    rows = ((x < 0) | (y < 0) | (x > size[0]) | (y > size[1])).nonzero()[0]
    return set(np.cumsum(list(map(len, arrays))).searchsorted(rows, "right").tolist())
