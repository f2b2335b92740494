"""Character candidates, from adaptive thresholding of the character map."""

from dataclasses import dataclass, fields, replace

import cv2
import numpy as np

from holotext_mm.method.geometry.eigenvalues import compute_eigenvalues
from holotext_mm.method.geometry.fitting import project_points
from holotext_mm.method.geometry.groups import compute_group_means, find_group_starts
from holotext_mm.method.geometry.polygons import Array, compute_directions, compute_norms
from holotext_mm.method.geometry.rasterization import compute_pixel_centers, find_components
from holotext_mm.method.maps import Maps

PEAK_WINDOW = np.ones((9, 9), np.uint8)  # The neighborhood for the local maximum.
PIXEL_VARIANCE = 1 / 12  # A uniform distribution of width w has a variance of w**2 / 12.
MERGED_ASPECT = 2.0  # A component with a larger aspect ratio holds several merged characters.
CELL_ASPECT = 1.2  # Such a component is split into cells of this aspect ratio.
CELL_EXTENSION = 0.3  # Added to the length of each such cell, in character heights.


def adaptive_threshold(probability: Array, floor: float, ratio: float) -> Array:
    """Threshold a map relative to its local maximum, which separates adjacent peaks.

    Args:
        probability: (H, W) float32 map.
        floor: Selected pixels exceed this value.
        ratio: Selected pixels also reach this fraction of the maximum within 4 pixels.

    Returns:
        (H, W) boolean mask.
    """
    return (probability > floor) & (probability >= ratio * cv2.dilate(probability, PEAK_WINDOW))


@dataclass
class Characters:
    """Full-size character candidates, sorted by region.

    Attributes:
        center: (n, 2) coordinates in pixels.
        moments: (n, 3) variance in x, variance in y and covariance. They give the size of a
            character in any direction.
        region: (n,) index of the region, which Yao et al. call a clique.
        score: (n,) mean of the region map.
        doubled_angle: (n, 2) cosine and sine of twice the predicted orientation; zero without an
            orientation map.
    """

    center: Array
    moments: Array
    region: Array
    score: Array
    doubled_angle: Array

    def __len__(self) -> int:
        return len(self.center)

    def __getitem__(self, index: Array) -> "Characters":
        return Characters(*(getattr(self, field.name)[index] for field in fields(self)))

    def compute_extent(self, theta: Array) -> Array:
        """Return the side along `theta` (radians) of the rectangle with the same moments."""
        xx, yy, xy = self.moments.T
        cos, sin = np.cos(theta), np.sin(theta)
        variance = xx * cos**2 + yy * sin**2 + 2 * xy * cos * sin
        return np.sqrt(12 * np.maximum(variance, PIXEL_VARIANCE))

    @property
    def size(self) -> Array:
        """The longer side of each character, in pixels."""
        xx, yy, xy = self.moments.T
        major_variance, _ = compute_eigenvalues(xx, yy, xy)
        return np.sqrt(12 * major_variance)


def compute_rectangle_moments(theta: Array, length: Array, height: Array) -> Array:
    """Return the (n, 3) second moments of rectangles whose `length` runs along `theta`."""
    along, across = length**2 / 12, height**2 / 12
    cos, sin = np.cos(theta), np.sin(theta)
    xx = along * cos**2 + across * sin**2
    yy = along * sin**2 + across * cos**2
    return np.stack([xx, yy, (along - across) * cos * sin], axis=1)


def convert_to_circles(chars: Characters) -> Characters:
    """Return a copy in which each character has its mean variance in every direction."""
    variance = chars.moments[:, :2].mean(1)
    return replace(chars, moments=np.column_stack([variance, variance, np.zeros(len(chars))]))


def measure_components(maps: Maps, points: Array, group: Array, region: Array) -> Characters:
    """Build one candidate per group of pixels.

    Args:
        maps: The network's maps.
        points: (p, 2) pixel centers.
        group: (p,) sorted candidate index of each pixel.
        region: (p,) region index of each pixel.
    """
    center = compute_group_means(points, group)
    x, y = (points - center[group]).T
    products = np.stack([x * x + PIXEL_VARIANCE, y * y + PIXEL_VARIANCE, x * y], axis=1)
    doubled_angle = maps.sample_doubled_angle(points) if "cos" in maps else np.zeros_like(points)
    return Characters(
        center=center,
        moments=compute_group_means(products, group),
        region=region[find_group_starts(group)],
        score=compute_group_means(maps.sample_layer("region", points), group),
        doubled_angle=compute_group_means(doubled_angle, group),
    )


def find_characters(
    maps: Maps, mask: Array, region_indices: Array, min_area: int, split_merged: bool = True
) -> Characters:
    """Find the connected components of `mask` that lie in a region.

    Their size is doubled, because the training targets have half the size of a character.

    Args:
        maps: The network's maps.
        mask: (H, W) thresholded character map.
        region_indices: (H, W) region index of each pixel, or -1 on the background.
        min_area: The minimum area of a component, in pixels.
        split_merged: Whether a component that is elongated along the predicted orientation is
            split into cells of a typical character's width.
    """
    group, pixels = find_components(mask & (region_indices >= 0), max(min_area, 1))
    points = compute_pixel_centers(pixels, mask.shape[1])
    region = region_indices.ravel()[pixels]
    components = measure_components(maps, points, group, region)
    theta = compute_directions(components.doubled_angle) / 2
    length = components.compute_extent(theta)
    height = components.compute_extent(theta + np.pi / 2)
    has_orientation = compute_norms(components.doubled_angle) > 0
    is_merged = (length > MERGED_ASPECT * height) & has_orientation & bool(split_merged)

    # Assign each pixel to a cell. A single character has one cell.
    cell_counts = np.where(is_merged, np.maximum(length / height / CELL_ASPECT, 2), 1).astype(int)
    offset = project_points(points - components.center[group], group, theta)[:, 0]
    length_fraction = offset / length[group] + 0.5
    local_cell = (length_fraction * cell_counts[group]).clip(0, cell_counts[group] - 1).astype(int)
    cell = (cell_counts.cumsum() - cell_counts)[group] + local_cell
    order = np.argsort(cell, kind="stable")
    component_index = group[order][find_group_starts(cell[order])]
    char_index = np.unique(cell[order], return_inverse=True)[1]
    chars = measure_components(maps, points[order], char_index, region[order])

    # Cells already touch, so they are lengthened only enough to cover the end characters.
    theta = compute_directions(chars.doubled_angle) / 2
    cell_height = 2 * chars.compute_extent(theta + np.pi / 2)
    cell_length = chars.compute_extent(theta) + CELL_EXTENSION * cell_height
    cell_moments = compute_rectangle_moments(theta, cell_length, cell_height)
    chars.moments = np.where(is_merged[component_index, None], cell_moments, 4 * chars.moments)
    return chars[np.argsort(chars.region, kind="stable")]
