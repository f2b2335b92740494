"""Wang et al.'s background ring, and Eq. 2 to 4."""

import numpy as np
import pytest

from holotext_mm.method.suppression.patches import patches
from holotext_mm.method.suppression.saliency import connectivity, contrast

PATH_COLORS = np.array([0.0, 1, 2, 3, 43, 3])[:, None] * [1, 0, 0]
PATH_EDGES = np.column_stack([np.arange(5), np.arange(1, 6)])


def test_contrast_sums_distances_to_background():
    colors = np.array([[0.0, 0, 0], [3, 4, 0], [6, 8, 0]])
    assert contrast(colors, np.array([0])) == pytest.approx([0, 0.5, 1])


def test_connectivity_ignores_edge_weights_below_tau():
    values = connectivity(PATH_COLORS, PATH_EDGES, np.array([0]))
    assert values == pytest.approx([0, 0, 0, 0, 0.5, 1], abs=1e-6)


def test_unnormalized_connectivity_sums_path_lengths():
    # The two large steps weigh 1 each. Node 0 represents 3 ring pixels, and node 5 for 1.
    background, pixel_counts = np.array([0, 5]), np.array([3, 1])
    values = connectivity(PATH_COLORS, PATH_EDGES, background, pixel_counts, normalize=False)
    assert values == pytest.approx([2, 2, 2, 2, 4, 6], abs=1e-6)


def test_pixel_counts_are_equivalent_to_repeated_background_indices():
    repeated, counted = np.array([0, 0, 0, 4]), (np.array([0, 4]), np.array([3, 1]))
    assert contrast(PATH_COLORS, *counted) == pytest.approx(contrast(PATH_COLORS, repeated))
    expected = connectivity(PATH_COLORS, PATH_EDGES, repeated)
    assert connectivity(PATH_COLORS, PATH_EDGES, *counted) == pytest.approx(expected)


def test_ring_surrounds_region_and_excludes_other_regions():
    mask = np.zeros((40, 60), bool)
    mask[10:20, 10:50] = mask[21:25, 10:50] = True
    patch = next(patches(mask, 0.2, 250, 6))
    assert patch.ring.sum() == 14 * 44 - 10 * 40 - 40
    assert not (patch.ring & mask[patch.box]).any()
