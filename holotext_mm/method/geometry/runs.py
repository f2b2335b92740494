"""Connected components as horizontal runs of pixels, whose shape is measured without the pixels."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from holotext_mm.method.geometry.fitting import (
    compute_covariance_axes,
    estimate_filled_height,
    unproject_points,
)
from holotext_mm.method.geometry.groups import find_group_starts
from holotext_mm.method.geometry.polygons import Array


@dataclass
class ComponentRuns:
    """The n components of a mask, which together have r runs. Coordinates are in mask pixels.

    Attributes:
        group: (r,) sorted component index of each run.
        rows, columns: (r,) indices of each run's first pixel.
        lengths: (r,) pixel count of each run.
    """

    group: Array
    rows: Array
    columns: Array
    lengths: Array

    @classmethod
    def from_mask(cls, mask: Array, min_area: int = 1) -> "ComponentRuns":
        """Find the 4-connected components of an (H, W) boolean mask that have `min_area` pixels."""
        padded = cv2.copyMakeBorder(mask.view(np.uint8), 0, 0, 1, 1, cv2.BORDER_CONSTANT).ravel()
        edges = (padded[1:] != padded[:-1]).nonzero()[0]
        rows, columns = np.divmod(edges[::2], mask.shape[1] + 2)
        lengths = edges[1::2] - edges[::2]
        if not len(edges):
            return cls(edges, rows, columns, lengths)
        labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)[1][rows, columns]
        is_label_kept = np.bincount(labels, lengths) >= max(min_area, 1)
        order = labels.argsort(kind="stable")
        order = order[is_label_kept[labels[order]]]
        group = (is_label_kept.cumsum() - 1)[labels[order]]
        return cls(group, rows[order], columns[order], lengths[order])

    @cached_property
    def first_runs(self) -> Array:
        """The (n,) index of each component's first run."""
        return find_group_starts(self.group)

    @cached_property
    def areas(self) -> Array:
        """The (n,) pixel counts."""
        return np.add.reduceat(self.lengths, self.first_runs)

    @cached_property
    def moments(self) -> tuple[Array, Array, Array, Array, Array]:
        """The (n,) mean x and y of the pixel centers, and their covariances xx, yy and xy."""

        def average_runs(values: Array) -> Array:
            return np.add.reduceat(values * self.lengths, self.first_runs) / self.areas

        x, y = self.columns + self.lengths / 2, self.rows + 0.5
        mean_x, mean_y = average_runs(x), average_runs(y)
        x, y = x - mean_x[self.group], y - mean_y[self.group]
        xx = average_runs(x * x + (self.lengths**2 - 1) / 12)  # Adds the variance within each run.
        return mean_x, mean_y, xx, average_runs(y * y), average_runs(x * y)

    @cached_property
    def _pixel_columns(self) -> Array:
        offsets = (self.columns + self.lengths - self.lengths.cumsum()).repeat(self.lengths)
        return offsets + np.arange(len(offsets))

    def compute_pixel_indices(self, width: int, zoom: float = 1) -> Array:
        """Return, sorted by component, the flat index of each pixel's center in another map.

        Args:
            width: The width of that map.
            zoom: Its resolution relative to the mask's.
        """
        rows, columns = ((self.rows + 0.5) * zoom).astype(np.intp), self._pixel_columns
        if zoom != 1:
            columns = ((np.arange(int(width / zoom) + 1) + 0.5) * zoom).astype(np.intp)[columns]
        return (rows * width).repeat(self.lengths) + columns

    def average_pixels(self, values: Array) -> Array:
        """Return the (n,) means of one value per pixel, in the order of `compute_pixel_indices`."""
        return np.add.reduceat(values, self.areas.cumsum() - self.areas) / self.areas

    def compute_pixel_centers(self, index: int) -> Array:
        """Return the (area, 2) pixel centers of one component."""
        runs = slice(*self.group.searchsorted([index, index + 1]))
        start = self.areas[:index].sum()
        columns = self._pixel_columns[start : start + self.areas[index]]
        return np.column_stack([columns, self.rows[runs].repeat(self.lengths[runs])]) + 0.5

    def compute_bounds(self) -> Array:
        """Return the (n, 4) left, top, right and bottom edges."""
        starts = np.column_stack([self.columns, self.rows])
        stops = np.column_stack([self.columns + self.lengths, self.rows + 1])
        low = np.minimum.reduceat(starts, self.first_runs)
        return np.hstack([low, np.maximum.reduceat(stops, self.first_runs)])

    def compute_principal_axes(self) -> tuple[Array, Array]:
        """Return the result of `fitting.compute_principal_axes` for the pixel centers."""
        return compute_covariance_axes(*self.moments[2:])

    def fit_filled_rectangles(self, theta: Array) -> tuple[Array, Array, Array]:
        """Return the result of `fitting.fit_filled_rectangles` for the pixel centers."""
        mean_x, mean_y, xx, yy, xy = self.moments
        cos, sin = np.cos(theta), np.sin(theta)
        run_cos = cos[self.group]
        first_u = (self.columns + 0.5) * run_cos + (self.rows + 0.5) * sin[self.group]
        last_u = first_u + (self.lengths - 1) * run_cos
        u_min = np.minimum.reduceat(np.minimum(first_u, last_u), self.first_runs)
        u_max = np.maximum.reduceat(np.maximum(first_u, last_u), self.first_runs)
        local_centers = np.column_stack([(u_min + u_max) / 2, mean_y * cos - mean_x * sin])
        heights = estimate_filled_height(xx * sin**2 + yy * cos**2 - 2 * xy * sin * cos)
        return unproject_points(local_centers, theta), u_max - u_min + 1, heights
