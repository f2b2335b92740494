"""Closed-form eigenvalues of symmetric 2x2 matrices."""

import numpy as np
import pytest

from holotext_mm.method.geometry.eigenvalues import compute_eigenvalues


def test_compute_eigenvalues_matches_numpy_for_arrays_and_floats():
    xx, yy, xy = np.random.default_rng(0).normal(size=(3, 20))
    matrices = np.array([[xx, xy], [xy, yy]]).transpose(2, 0, 1)
    expected = np.linalg.eigvalsh(matrices)[:, ::-1]
    assert np.column_stack(compute_eigenvalues(xx, yy, xy)) == pytest.approx(expected)
    assert compute_eigenvalues(2.0, 2.0, 1.0) == (3, 1)
