"""Boxes and labels for tests of the scoring protocols."""

import numpy as np
import pytest

from holotext_mm.scoring import match_image, summarize


def make_box(left, right, top=0, bottom=20, degrees=0):
    """Return the (4, 2) corners of a box, rotated about its center."""
    corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    center = corners.mean(axis=0)
    return (corners - center) @ [[cos, sin], [-sin, cos]] + center


def make_label(*args, ignore=False, **kwargs):
    """Return an MMOCR instance whose polygon is `make_box(*args, **kwargs)`."""
    return {"polygon": make_box(*args, **kwargs).ravel().tolist(), "ignore": ignore}


def compute_precision_recall(labels, polygons, protocol):
    """Return one image's (precision, recall), wrapped in `pytest.approx`."""
    scores = summarize([match_image(labels, polygons, protocol)])
    return pytest.approx((scores["precision"], scores["recall"]))
