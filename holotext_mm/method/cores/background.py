"""A test for a uniform background, as on paper or a screen, where false positives are rare."""

import numpy as np

from holotext_mm.method.geometry.polygons import Array, compute_norms, compute_quad_axes
from holotext_mm.method.geometry.rasterization import sample_nearest
from holotext_mm.method.maps import MEAN_RGB

GRID_SIZE = 17  # Sample points per side of a quad.
BORDER_EXPANSION = 0.6  # Text heights added to a quad's length and height to reach the background.
VARIATION_QUANTILE = 0.8


def has_uniform_background(image: Array, quads: Array, max_variation: float) -> Array:
    """Test whether the gray level is uniform on a border around each quad.

    Args:
        image: (H, W, 3) RGB uint8.
        quads: (n, 4, 2) text quads, in pixels.
        max_variation: The limit on the border's deviation from its median gray level, as a fraction
            of the contrast between the text and that median.

    Returns:
        An (n,) boolean mask.
    """
    along, down = compute_quad_axes(quads), compute_quad_axes(quads[:, [0, 3, 2, 1]])
    grid_steps = np.linspace(-0.5, 0.5, GRID_SIZE)
    u, v = (grid.reshape(1, -1, 1) for grid in np.meshgrid(grid_steps, grid_steps))
    expansion = BORDER_EXPANSION * np.maximum(compute_norms(down), 1)[:, None]
    expanded_axes = [
        axis * (1 + expansion / (compute_norms(axis)[:, None] + 1e-6)) for axis in (along, down)
    ]

    def sample_gray_levels(along: Array, down: Array) -> Array:
        points = quads.mean(1)[:, None] + u * along[:, None] + v * down[:, None]
        return sample_nearest(image.transpose(2, 0, 1), points).mean(0)

    is_border = np.maximum(np.abs(u), np.abs(v)).ravel() == 0.5
    border = sample_gray_levels(*expanded_axes)[:, is_border]
    background = np.median(border, axis=1, keepdims=True)
    contrast = np.abs(sample_gray_levels(along, down) - background).max(1)
    is_padding = border == np.mean(MEAN_RGB)
    deviations = np.abs(border - background) * ~is_padding
    return np.quantile(deviations, VARIATION_QUANTILE, axis=1) < max_variation * contrast
