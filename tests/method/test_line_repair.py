"""Corrections of detected lines: drop caps, stacked rows, merged columns and comb boxes."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from holotext_mm import Result
from holotext_mm.method.layout.assembly import assemble_layout
from holotext_mm.method.structures import Layout, TextInstance
from tests.support.layouts import BLANK_IMAGE, build_result, make_line, make_paragraph

INDENTED_LINES = [make_line(72, y, 328) for y in (30, 50, 70)] + make_paragraph(20, 90, 380, 3)


def make_instance(quad, score=1):
    return TextInstance(quad, score, quad[None])


def draw_initial(letter):
    """Return a page with a letter, or for None a square image, beside the first three rows."""
    page = Image.new("RGB", (420, 160), "white")
    draw = ImageDraw.Draw(page)
    if letter is None:
        draw.rectangle((22, 25, 66, 75), "gray")
    else:
        draw.text((18, 75), letter, "black", ImageFont.load_default(70), "ls")
    return np.asarray(page)


def test_detected_drop_cap_starts_its_paragraph():
    result = build_result([make_line(20, 50, 48, 56), *INDENTED_LINES])
    [block] = result.blocks
    assert [line.score for line in block.lines] == list(range(7))
    assert [line.is_drop_cap for line in block.lines] == [True] + [False] * 6


@pytest.mark.parametrize("letter", "HRT")
def test_undetected_drop_cap_is_recovered(letter):
    image = draw_initial(letter)
    [block] = build_result(INDENTED_LINES, image, split_words=True).blocks
    y, x = np.nonzero(image[..., 0] < 128)
    assert block.lines[0].is_drop_cap
    expected_corners = np.array([[x.min(), y.min()], [x.max(), y.max()]])
    assert block.lines[0].polygon[[0, 2]] == pytest.approx(expected_corners, abs=5)


def test_image_in_indent_is_not_a_drop_cap():
    assert len(build_result(INDENTED_LINES, draw_initial(None), split_words=True).lines) == 6


def test_drop_cap_is_split_from_word_that_contains_it():
    words = [make_line(20, 50, 110, 56), make_line(135, 30, 265), *INDENTED_LINES[1:]]
    instances = [make_instance(quad) for quad in words]
    initial, first_line, *_ = Result(draw_initial("H"), Layout(instances, instances)).lines
    assert initial.is_drop_cap and len(first_line.words) == 2
    assert first_line.polygon[[0, 2]] == pytest.approx(np.array([[68, 23], [400, 37]]), abs=4)


def test_line_that_contains_several_rows_is_split():
    words = [make_instance(make_line(x, y, 90)) for y in (30, 50, 70) for x in (20, 120, 220)]
    layout = assemble_layout(Layout(words, [make_instance(make_line(20, 50, 290, 60))]))
    lines = Result(BLANK_IMAGE, layout).lines
    assert [(round(line.polygon[:, 1].mean()), len(line.words)) for line in lines] == [
        (30, 3),
        (50, 3),
        (70, 3),
    ]


def test_line_across_gutter_is_split():
    columns = [make_line(x, 20 * row, 300) for x in (0, 320) for row in range(9)]
    words = [make_instance(quad, index) for index, quad in enumerate(columns)]
    lines = [word for word in words if word.score % 9 != 4] + [make_instance(make_line(0, 80, 620))]
    result = Result(BLANK_IMAGE, Layout(words, lines))
    assert [word.score for word in result.words] == list(range(18))


@pytest.mark.parametrize(("gap", "has_top"), [(0, True), (5, True), (0, False)])
def test_characters_in_comb_boxes_form_words(gap, has_top):
    page = Image.new("RGB", (480, 90), "white")
    draw, quads = ImageDraw.Draw(page), [make_line(10, 45, 70, 20)]
    for index, char in enumerate("4071 958  "):
        left = 110 + index * (28 + gap)
        outline = [(left, 28), (left, 62), (left + 28, 62), (left + 28, 28), (left, 28)]
        draw.line(outline if has_top else outline[:-1], "gray")
        draw.text((left + 14, 45), char, "black", ImageFont.load_default(22), "mm")
        if char not in " 1":  # The detector misses the 1.
            quads.append(make_line(left + 6, 45, 16, 20))
    result = build_result(quads, np.asarray(page))
    assert [(word.is_comb, len(word.chars)) for word in result.lines[1].words] == [
        (True, 4),
        (True, 3),
    ]
    for index, char in zip([0, 1, 2, 3, 5, 6, 7], result.lines[1].chars, strict=True):
        offsets = char.polygon[:, 0] - 110 - index * (28 + gap)
        assert 1 < offsets.min() < 14 < offsets.max() < 28
    assert [word.is_comb for word in result.rearrange()[0].words] == [False, True, True]


def test_grid_of_single_digits_is_a_table():
    page = Image.new("RGB", (200, 160), "white")
    draw, quads = ImageDraw.Draw(page), []
    for row, column in np.ndindex(4, 5):
        left, top = 20 + 30 * column, 20 + 30 * row
        draw.rectangle((left, top, left + 30, top + 30), outline="black")
        draw.text((left + 15, top + 15), "8", "black", ImageFont.load_default(20), "mm")
        quads.append(make_line(left + 8, top + 15, 14, 18))
    [table] = build_result(quads, np.asarray(page)).tables
    assert (table.row_count, table.column_count) == (4, 5)


@pytest.mark.parametrize("text", ["I I I I I I I", "lull hill fill", "LUHU ULLU"])
def test_letter_stems_are_not_comb_borders(text):
    page = Image.new("RGB", (300, 90), "white")
    ImageDraw.Draw(page).text((60, 45), text, "black", ImageFont.load_default(24), "lm")
    quads = [make_line(60 + 18 * index, 45, 16, 20) for index in range(6)]
    assert not any(word.is_comb for word in build_result(quads, np.asarray(page)).words)
