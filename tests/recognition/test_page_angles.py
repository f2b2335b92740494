"""The orientation and skew of a page, for OCRmyPDF."""

import pytest

from holotext_mm.recognition.page_angles import estimate_orientation, estimate_skew
from tests.support.readings import make_reading


@pytest.mark.parametrize(("degrees", "expected"), [(3, 3), (-92, -2), (179, -1), (0.01, 0)])
def test_skew_is_measured_from_the_nearest_axis(degrees, expected):
    assert estimate_skew(make_reading("A long line of text", degrees=degrees)) == pytest.approx(
        expected
    )


def test_page_without_long_lines_has_no_skew():
    assert estimate_skew(make_reading()) == estimate_skew(make_reading("ab", degrees=9)) == 0


@pytest.mark.parametrize(("text", "expected"), [("縦書きの文章 A", 0), ("Rotated text 字", 90)])
def test_vertical_cjk_text_is_not_a_rotated_page(text, expected):
    reading = make_reading(text, degrees=90)
    reading.rotation = 90
    assert estimate_orientation(reading)[0] == expected
