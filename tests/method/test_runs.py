"""Run-length components, compared with the same measurements on their pixels."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from holotext_mm.method.geometry.fitting import compute_principal_axes, fit_filled_rectangles
from holotext_mm.method.geometry.runs import ComponentRuns


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 10**6), st.floats(0.2, 1), st.integers(1, 3))
def test_measurements_equal_those_of_pixels(seed, density, min_area):
    rng = np.random.default_rng(seed)
    mask = rng.random((12, 16)) < density
    runs = ComponentRuns.from_mask(mask, min_area)
    labels, label_count = ndimage.label(mask)
    components = [np.argwhere(labels == label + 1)[:, ::-1] for label in range(label_count)]
    components = [pixels for pixels in components if len(pixels) >= min_area]
    assert runs.areas.tolist() == [len(pixels) for pixels in components]
    for index, pixels in enumerate(components):
        assert (runs.compute_pixel_centers(index) == pixels + 0.5).all()
        assert runs.compute_bounds()[index].tolist() == [*pixels.min(0), *pixels.max(0) + 1]
    if not components:
        return
    points, group = np.concatenate(components) + 0.5, np.arange(len(components)).repeat(runs.areas)
    assert runs.compute_principal_axes()[1] == pytest.approx(
        compute_principal_axes(points, group)[1]
    )
    theta = rng.uniform(-np.pi, np.pi, len(components))
    expected_rectangles = fit_filled_rectangles(points, group, theta)
    for actual, expected in zip(runs.fit_filled_rectangles(theta), expected_rectangles):
        assert actual == pytest.approx(expected)
    for zoom in 0.5, 1, 2:
        x, y = (points * zoom).astype(int).T
        width = int(16 * zoom)
        assert (runs.compute_pixel_indices(width, zoom) == y * width + x).all()


def test_empty_mask_has_no_components():
    runs = ComponentRuns.from_mask(np.zeros((4, 4), bool))
    assert runs.compute_bounds().shape == (0, 4)
    assert len(runs.average_pixels(runs.compute_pixel_indices(4))) == 0
