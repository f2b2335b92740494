"""Assignment of words to lines, and their reading order."""

from holotext_mm.method.geometry.polygons import EMPTY_QUADS
from holotext_mm.method.layout.reading_order import arrange_layout
from holotext_mm.method.structures import Layout, TextInstance
from tests.support.shapes import make_box


def make_instance(center, length, height):
    return TextInstance(make_box(*center, length, height), 0.9, EMPTY_QUADS)


def compute_centers(instances):
    return [tuple(text.polygon.mean(0).round().astype(int).tolist()) for text in instances]


def test_arrange_layout_orders_prose_by_column():
    body_centers = [(x, y) for x in (150, 450) for y in (60, 80, 100)]
    title = make_instance((300, 20), 500, 20)
    instances = [title, *(make_instance(center, 250, 14) for center in body_centers)]
    _, lines, _ = arrange_layout(Layout(instances, instances[::-1]))
    assert compute_centers(lines) == [(300, 20), *body_centers]


def test_arrange_layout_orders_receipt_by_row():
    centers = [(x, y) for y in (60, 80, 100) for x in (60, 300)]
    instances = [make_instance(center, 60, 14) for center in centers[::-1]]
    _, lines, _ = arrange_layout(Layout(instances, instances))
    assert compute_centers(lines) == centers


def test_arrange_layout_assigns_words_to_lines_and_creates_line_for_isolated_word():
    words = [make_instance(center, 40, 20) for center in ((80, 20), (50, 90), (30, 20))]
    lines = [make_instance(center, 90, 20) for center in ((55, 20), (200, 200))]
    words, lines, line_indices = arrange_layout(Layout(words, lines))
    assert compute_centers(words) == [(30, 20), (80, 20), (50, 90)]
    assert compute_centers(lines) == [(55, 20), (50, 90)]
    assert line_indices == [0, 0, 1]
