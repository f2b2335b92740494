"""Closed-form eigenvalues of symmetric 2x2 matrices, such as the covariance of points."""

import math
from typing import Any, TypeVar

import numpy as np

from holotext_mm.method.geometry.polygons import Array

FloatOrArray = TypeVar("FloatOrArray", float, Array)


def compute_eigenvalues(
    xx: FloatOrArray, yy: FloatOrArray, xy: FloatOrArray
) -> tuple[FloatOrArray, FloatOrArray]:
    """Return the larger and the smaller eigenvalue of [[xx, xy], [xy, yy]], elementwise."""
    # Graph partition calls this on floats in a loop, where a NumPy call would dominate the time.
    hypot: Any = math.hypot if isinstance(xx, float) else np.hypot
    difference = hypot(xx - yy, 2 * xy)
    return (xx + yy + difference) / 2, (xx + yy - difference) / 2
