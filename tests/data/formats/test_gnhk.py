"""Conversion of GNHK's irregular quads to rectangles along their text line."""

import json

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from holotext_mm.data.formats import gnhk
from tests.support.archives import build_keyed_quad

# Centered on the origin, with a bounding box of 40 by 20 and no edge parallel to an axis.
IRREGULAR_QUAD = np.array([[-20, -10], [16, -6], [20, 10], [-16, 6]])
RECTANGLE = np.array([[-20, -10], [20, -10], [20, 10], [-20, 10]])


def read_words(directory, quads, line_indices=None, texts=None):
    words = [
        dict(text=text, polygon=build_keyed_quad(quad), line_idx=line_index, type="H")
        for quad, line_index, text in zip(
            quads, line_indices or [0] * len(quads), texts or ["word"] * len(quads)
        )
    ]
    path = directory / "eng_EU_001.json"
    path.write_text(json.dumps(words))
    (sample,) = gnhk.read_samples(path)
    return sample


def rotate_points(points, theta):
    return points @ np.array([[np.cos(theta), np.sin(theta)], [-np.sin(theta), np.cos(theta)]])


@settings(max_examples=20, deadline=None, derandomize=True)
@given(theta=st.floats(-0.55, 0.55), start_index=st.integers(0, 3), step=st.sampled_from([1, -1]))
def test_words_become_rectangles_along_their_line(tmp_path_factory, theta, start_index, step):
    centers = np.array([[[100, 200]], [[150, 200]], [[200, 200]]])
    quads = rotate_points(centers + np.roll(IRREGULAR_QUAD[::step], start_index, axis=0), theta)
    sample = read_words(tmp_path_factory.getbasetemp(), quads)
    rectangles = [label.points for label in sample.labels]
    assert np.allclose(rectangles, rotate_points(centers + RECTANGLE, theta))
    expected_line = rotate_points(np.array([[80, 190], [220, 190], [220, 210], [80, 210]]), theta)
    assert np.allclose(sample.extra["lines"], [expected_line.ravel()])


def test_single_tall_word_keeps_its_own_direction(tmp_path):
    rectangle = rotate_points(RECTANGLE * [0.2, 2], 0.2) + 100
    (label,) = read_words(tmp_path, [np.roll(rectangle, 1, axis=0)]).labels
    assert np.allclose(label.points, rectangle)


def test_words_stacked_in_one_line_become_axis_aligned(tmp_path):
    sample = read_words(tmp_path, [np.add(IRREGULAR_QUAD, [100, y]) for y in (50, 100, 150)])
    assert np.allclose(sample.labels[0].points, np.add(RECTANGLE, [100, 50]))


def test_lines_split_at_line_index_and_wide_gap_and_exclude_placeholders(tmp_path):
    centers = [[150, 50], [100, 50], [230, 50], [280, 50], [100, 90], [100, 130]]
    sample = read_words(
        tmp_path,
        [RECTANGLE + center for center in centers],
        line_indices=[0, 0, 0, 0, 1, 2],
        texts=["b", "a", "100%", "%math%", "c", "%SC%"],
    )
    assert [label.ignore for label in sample.labels] == [False, False, False, True, False, True]
    bounds = shapely.bounds(shapely.polygons(sample.extra["lines"].reshape(-1, 4, 2)))
    assert bounds == pytest.approx(
        np.array([[80, 40, 170, 60], [210, 40, 250, 60], [80, 80, 120, 100]])
    )
