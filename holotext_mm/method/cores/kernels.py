"""Extraction of text kernels from a probability map, and their expansion to polygons."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from holotext_mm.method.geometry.fitting import fit_curved_polygon
from holotext_mm.method.geometry.polygons import (
    Array,
    build_rectangles,
    compute_directions,
    compute_norms,
    wrap_orientation,
)
from holotext_mm.method.geometry.runs import ComponentRuns
from holotext_mm.method.maps import SHRINK_RATIO, Maps

RELIABLE_ELONGATION = 40  # Above this, the principal axis of a kernel gives its exact orientation.
# The mean (cos, sin) vector is short and has an arbitrary direction when the network is undecided
# between horizontal and vertical, as on an isolated square character. Such text is horizontal.
MIN_ORIENTATION_NORM = 0.35
MIN_SKEW = np.radians(0.15)  # A smaller estimate is rounded to 0.
MAX_SNAP_ANGLE = np.radians(5)
MAX_KERNEL_LOG_MARGIN = 6
# A curve is fitted to a kernel that fills less than this fraction of its rectangle, and that is
# longer than this many predicted margins.
MAX_CURVED_FILL_RATIO = 0.75
MIN_CURVED_LENGTH = 4
MAX_CURVE_FIT_CELLS = 400  # Larger kernels are subsampled.


def _compute_axis_deviation(theta: Array) -> Array:
    """Return the signed angle from the nearest multiple of 90 degrees, in radians."""
    return wrap_orientation(2 * theta) / 2


@dataclass
class Kernels:
    """The n text kernels of one map.

    Attributes:
        stride: Image pixels per map cell.
        runs: The cells of the kernels.
        probability: (n,) mean kernel probability.
        heatmap_std: (n,) standard deviation of the character heatmap, which is low on clutter.
        margin: (n,) predicted distance to the text boundary, in pixels.
        theta: (n,) orientation, in radians.
        elongation: (n,) variance along the principal axis divided by the variance across it.
        direction: (n, 2) vector along the text, whose length is the logit of that direction.
    """

    stride: int
    runs: ComponentRuns
    probability: Array
    heatmap_std: Array
    margin: Array
    theta: Array
    elongation: Array
    direction: Array

    def estimate_skew(self, mask: Array) -> float:
        """Estimate the page's skew in radians, within 45 degrees of horizontal.

        It is the area-weighted median orientation of the elongated kernels in the (n,) `mask`.
        """
        is_reliable = mask & (self.elongation > RELIABLE_ELONGATION)
        if not is_reliable.any():
            return 0.0
        deviations = _compute_axis_deviation(self.theta[is_reliable])
        order = deviations.argsort()
        cumulative_areas = self.runs.areas[is_reliable][order].cumsum()
        skew = float(deviations[order[cumulative_areas.searchsorted(cumulative_areas[-1] / 2)]])
        return skew if abs(skew) > MIN_SKEW else 0.0

    def snap_orientations(self, skew: float, tolerance: float) -> None:
        """Snap `theta`, in place, to `skew` plus the nearest multiple of 90 degrees.

        A kernel is snapped if that moves the ends of its text by under `tolerance` text heights.
        """
        text_aspect_ratios = np.sqrt(self.elongation) * (1 - 2 * SHRINK_RATIO) + 2 * SHRINK_RATIO
        max_deviations = np.minimum(2 * tolerance / text_aspect_ratios, MAX_SNAP_ANGLE)
        is_close = np.abs(_compute_axis_deviation(self.theta - skew)) < max_deviations
        snapped_theta = np.round((self.theta - skew) / (np.pi / 2)) * (np.pi / 2) + skew
        self.theta = wrap_orientation(np.where(is_close, snapped_theta, self.theta))

    def expand_to_polygons(self, mask: Array, margins: Array) -> list[Array]:
        """Expand kernels to text polygons in image coordinates.

        Args:
            mask: (n,) boolean mask of the kernels to expand.
            margins: (n,) distance added on every side, in pixels.
        """
        if not mask.any():
            return []
        theta, stride = self.theta, self.stride
        centers, lengths, heights = self.runs.fit_filled_rectangles(theta)
        sizes = lengths * stride + 2 * margins, heights * stride + 2 * margins
        polygons = list(build_rectangles(centers * stride, theta, *sizes))

        is_sparse = self.runs.areas < MAX_CURVED_FILL_RATIO * lengths * heights
        is_long = lengths * stride > MIN_CURVED_LENGTH * self.margin
        for index in np.flatnonzero(mask & is_sparse & is_long).tolist():
            points = self.runs.compute_pixel_centers(index)
            points = points[:: len(points) // MAX_CURVE_FIT_CELLS + 1]
            curved_polygon = fit_curved_polygon(points, theta[index], None, margins[index] / stride)
            if curved_polygon is not None:
                polygons[index] = curved_polygon * stride
        return list(compress(polygons, mask.tolist()))


def find_kernels(maps: Maps, name: str, threshold: float) -> Kernels:
    """Find and measure the connected components above `threshold` in the "word" or "line" map."""
    runs = ComponentRuns.from_mask(maps.layers[name] > threshold, min_area=2)
    stride, pixels_by_stride = maps.get_stride(name), {}

    def gather_values(layer_name: str) -> Array:
        """Return the value of a map, which may have another stride, at each kernel cell."""
        layer, layer_stride = maps.layers[layer_name], maps.get_stride(layer_name)
        if layer_stride not in pixels_by_stride:
            zoom = stride / layer_stride
            pixels_by_stride[layer_stride] = runs.compute_pixel_indices(layer.shape[1], zoom)
        return layer.ravel().take(pixels_by_stride[layer_stride])

    def compute_means(layer_name: str) -> Array:
        return runs.average_pixels(gather_values(layer_name))

    heatmap = gather_values("char")
    heatmap_variance = runs.average_pixels(heatmap**2) - runs.average_pixels(heatmap) ** 2

    principal_theta, elongation = runs.compute_principal_axes()
    doubled_angle = np.column_stack([compute_means("cos"), compute_means("sin")])
    has_orientation = compute_norms(doubled_angle) > MIN_ORIENTATION_NORM
    predicted_theta = compute_directions(doubled_angle) / 2 * has_orientation
    theta = np.where(elongation > RELIABLE_ELONGATION, principal_theta, predicted_theta)
    if "dx" in maps:
        direction = np.column_stack([compute_means("dx"), compute_means("dy")])
    else:
        direction = np.zeros((len(theta), 2))
    return Kernels(
        stride,
        runs,
        probability=compute_means(name),
        heatmap_std=np.sqrt(heatmap_variance.clip(0)),
        margin=np.exp(compute_means(f"{name}_margin").clip(0, MAX_KERNEL_LOG_MARGIN)),
        theta=wrap_orientation(theta),
        elongation=elongation,
        direction=direction,
    )
