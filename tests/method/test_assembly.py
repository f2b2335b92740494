"""Reading direction and containment of words in lines."""

import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from holotext_mm.method.geometry.polygons import (
    build_shapes,
    compute_angles,
    cut_equal_cells,
    reverse_polygon,
)
from holotext_mm.method.layout.assembly import assemble_layout
from holotext_mm.method.structures import Layout, TextInstance
from tests.support.shapes import make_arc, make_box


def make_instance(polygon, direction_logit=0.0):
    return TextInstance(polygon, 0.9, cut_equal_cells(polygon, 3), direction_logit)


def compute_assembled_angles(*lines):
    """Assemble one-word lines, assert that words and lines agree, and return their angles."""
    layout = assemble_layout(Layout(list(lines), list(lines)))
    line_angles = compute_angles([line.polygon for line in layout.lines])
    assert compute_angles([word.polygon for word in layout.words]) == pytest.approx(line_angles)
    return line_angles.round().tolist()


def test_negative_direction_logit_reverses_polygon_and_characters():
    [word] = assemble_layout(Layout([make_instance(make_box(100, 50, 90, 20), -4)], [])).words
    assert word.polygon[0] == pytest.approx((145, 60))
    assert word.chars[0] == pytest.approx(reverse_polygon(make_box(130, 50, 30, 20)))


def test_weak_direction_logit_reverses_vertical_but_not_horizontal_text():
    assert compute_assembled_angles(make_instance(make_box(100, 50, 40, 20), -0.8)) == [0]
    assert compute_assembled_angles(make_instance(make_box(100, 50, 40, 20, 90), -0.8)) == [-90]


def test_parallel_lines_override_only_low_confidence_direction():
    lines = [make_instance(make_box(50 * index, 200, 300, 20, 90), -3) for index in range(1, 5)]
    low_confidence = make_instance(make_box(300, 200, 40, 20, 90), 1)
    high_confidence = make_instance(make_box(400, 200, 300, 20, 90), 5)
    assert compute_assembled_angles(*lines, low_confidence, high_confidence) == [-90] * 5 + [90]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.floats(-89, 89), st.floats(-6, 6), st.floats(-15, 15), st.booleans())
def test_assembled_line_contains_its_words(degrees, shift, tilt, is_curved):
    if is_curved:
        polygon = make_arc(200, 200, 120, 20, 220, 320)
    else:
        polygon = make_box(200, 200, 200, 20, degrees)
    cells = cut_equal_cells(polygon, 4)
    words = [
        make_instance(make_box(*cell.mean(0) + shift, 56, 24, angle + tilt))
        for cell, angle in zip(cells, compute_angles(cells))
    ]
    [line] = assemble_layout(Layout(words, [make_instance(polygon)])).lines
    line_shape = shapely.Polygon(line.polygon).buffer(0.5 if is_curved else 1e-6)
    assert shapely.contains(line_shape, build_shapes([word.polygon for word in words])).all()
    assert line_shape.area < 3.5 * shapely.Polygon(polygon).area
