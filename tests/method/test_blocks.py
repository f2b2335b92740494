"""Blocks, reading order and rotation, on layouts whose lines are listed in the expected order."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from holotext_mm import Result
from holotext_mm.method.geometry.polygons import (
    EMPTY_QUADS,
    compute_signed_area,
    compute_unit_vectors,
    cut_equal_cells,
    reverse_polygon,
)
from holotext_mm.method.structures import Layout, TextInstance
from tests.support.layouts import (
    BLANK_IMAGE,
    assert_blocks_equal,
    build_result,
    get_line_ids,
    make_line,
    make_paragraph,
    make_table,
)
from tests.support.shapes import make_arc, make_box

quick = settings(max_examples=6, derandomize=True, deadline=None, database=None)

TWO_COLUMNS = [
    *(make_paragraph(0, 100, 300, 5), make_paragraph(0, 220, 300, 6)),
    *(make_paragraph(330, 100, 300, 5), make_paragraph(330, 220, 300, 4)),
]
PAGES = {
    "two columns": TWO_COLUMNS,
    "title and footnote": [
        [make_line(100, 70, 430, 26)],
        *TWO_COLUMNS,
        make_paragraph(0, 355, 630, 2),
    ],
    "running head": [
        [make_line(0, 20, 120)],
        [make_line(600, 20, 30)],
        *TWO_COLUMNS,
        [make_line(0, 420, 40)],
    ],
    "columns above and below a caption": [
        *TWO_COLUMNS,
        [make_line(40, 360, 550)],
        *(make_paragraph(x, 400, 300, 4) for x in (0, 330)),
    ],
    "three columns": [make_paragraph(x, 0, 190, 8) for x in (0, 210, 420)],
    "menu on the left": [
        [make_line(0, 28 * i, width) for i, width in enumerate([60, 90, 45, 80, 70, 55, 85])],
        *(make_paragraph(140, y, 480, 5) for y in (0, 120)),
    ],
    "sidebar on the body's baselines": [
        make_paragraph(0, 0, 420, 14),
        [make_line(460, 100 + 20 * i, width) for i, width in enumerate([90, 70, 100, 60])],
    ],
    "sidebar that starts lower": [
        [make_line(0, 0, 600, 26)],
        make_paragraph(0, 130, 130, 6, pitch=15, height=11),
        make_paragraph(170, 40, 430, 12),
    ],
    "indents": [make_paragraph(0, 80 * i, 400, 4, indent=24) for i in range(3)],
    "hanging indent": [[make_line(0, 0, 400), make_line(24, 20, 376), make_line(24, 40, 200)]],
    "centered": [
        [make_box(200, 20 * i, width, 14) for i, width in enumerate([300, 200, 380, 120])]
    ],
    "receipt": make_table(0, 9, [(0, [150, 90, 210, 120]), (300, [45, 35])]),
    "long items with amounts": make_table(0, 6, [(0, [380, 360, 400]), (480, [60, 50])]),
    "ledger with empty cells": make_table(
        0, 9, [(0, [70]), (100, [200, 90, 140]), (340, [50, 0, 0]), (420, [0, 50, 40])]
    ),
    "cell of two lines": [
        [make_line(0, 6, 80)],
        [make_line(124, 2, 70, 12), make_line(120, 12, 90, 12)],
        [make_line(260, 7, 50)],
    ],
    "heading and one line": [
        make_paragraph(0, 0, 400, 6, 17),
        [make_line(0, 130, 90)],
        [make_line(0, 157, 300)],
    ],
    "numbered list": make_table(0, 5, [(0, [14]), (40, [400, 380])]),
    "table between paragraphs": [
        make_paragraph(0, 0, 600, 3),
        *make_table(80, 4, [(0, [80, 60]), (200, [90, 120]), (480, [50])]),
        make_paragraph(0, 190, 600, 3),
    ],
    "table in a column": [
        make_paragraph(0, 0, 300, 6),
        *make_table(140, 3, [(0, [80]), (200, [60])]),
        make_paragraph(0, 220, 300, 6),
        make_paragraph(330, 0, 300, 17),
    ],
    "note up the margin": [*TWO_COLUMNS, [make_box(-40, 200, 220, 18, -90)]],
    "line broken at a wide space": [
        [
            make_line(0, 0, 400),
            make_line(0, 20, 190),
            make_line(202, 20, 198),
            make_line(0, 40, 400),
            make_line(0, 60, 90),
        ]
    ],
}


@pytest.mark.parametrize("name", PAGES)
@quick
@given(
    rotation=st.sampled_from([0, 90, 180, 270]),
    skew=st.floats(-30, 30),
    scale=st.floats(0.5, 8),
    seed=st.integers(0, 1000),
)
def test_blocks_are_invariant_to_rotation_and_scale(name, rotation, skew, scale, seed):
    rng = np.random.default_rng(seed)
    matrix = scale * compute_unit_vectors(np.radians(rotation + skew + np.r_[0, 90]))
    lines = [line for block in PAGES[name] for line in block]
    result = build_result([(line + rng.uniform(-0.8, 0.8, 2)) @ matrix for line in lines])
    assert_blocks_equal(PAGES[name], result)
    assert result.rotation == result.to_dict().get("rotation", 0) == rotation
    assert abs((result.blocks[0].angle - rotation - skew + 180) % 360 - 180) < 0.1


@settings(quick, max_examples=40)
@given(st.integers(0, 60), st.sampled_from([0, 3, 180]), st.integers(0, 10**6))
def test_every_line_is_in_one_block_that_encloses_it(count, max_angle, seed):
    rng = np.random.default_rng(seed)
    values = rng.uniform([0, 0, 5, 5, -max_angle], [400, 400, 200, 30, max_angle], (count, 5))
    polygons = [make_arc(900, 900, 90, 20, 200, 340), *(make_box(*row) for row in values)]
    image = np.full((400, 400, 3), 255, np.uint8)
    image[rng.integers(400, size=12)] = image[:, rng.integers(400, size=12)] = 0
    result = build_result(polygons, image)
    assert [line for block in result.blocks for line in block.lines] == result.lines
    assert [word for block in result.blocks for word in block.words] == result.words
    assert {word.score for word in result.words} >= set(range(count + 1))
    cell_blocks = [block for block in result.blocks if block.role == "cell"]
    assert [block for table in result.tables for block in table.blocks] == cell_blocks
    for line, record in zip(result.lines, result.to_dict("line")["instances"]):
        block = result.blocks[record["block"]]
        assert line in block.lines and compute_signed_area(block.polygon) > 0
        assert shapely.Polygon(block.polygon).buffer(0.01).contains(shapely.Polygon(line.polygon))
    assert sorted(result.rearrange(right_to_left=True)[1]) == list(range(len(result.lines)))


def test_five_thousand_lines_are_ordered():
    blocks = [make_paragraph(330 * x, 120 * y, 300, 5) for x in range(5) for y in range(100)]
    blocks += make_table(12100, 250, [(160 * x, [70, 50]) for x in range(10)])
    assert_blocks_equal(blocks, build_result([line for block in blocks for line in block]))


def test_blocks_have_role_region_and_column():
    page = [*PAGES["running head"][:2], [make_line(0, 75, 630, 22)], *PAGES["running head"][2:]]
    blocks = build_result([line for block in page for line in block]).blocks
    assert [(block.role, block.region, block.text_column) for block in blocks] == [
        *[("header", 0, 0)] * 2,
        ("heading", 1, 0),
        *[("paragraph", 2, 0)] * 2,
        *[("paragraph", 2, 1)] * 2,
        ("footer", 3, 0),
    ]


@pytest.mark.parametrize("width", [125, 160, 300])
@pytest.mark.parametrize("column_count", [2, 3])
def test_prose_columns_are_not_a_table(width, column_count):
    blocks = [make_paragraph((width + 20) * x, 0, width, 9) for x in range(column_count)]
    result = build_result([line for block in blocks for line in block], split_words=True)
    assert_blocks_equal(blocks, result)
    assert result.tables == []


def test_justified_lines_with_wide_spaces_are_not_a_table():
    lines = make_paragraph(0, 0, 300, 8)
    lines[3:5] = [
        make_line(*box) for box in [(0, 60, 90), (125, 60, 175), (0, 80, 110), (140, 80, 160)]
    ]
    assert_blocks_equal([lines], build_result(lines, split_words=True))


def test_quotation_on_gutter_follows_both_columns():
    indents = [60 * (4 <= row < 9) for row in range(13)]
    left = [make_line(0, 20 * row, 300 - indent) for row, indent in enumerate(indents)]
    right = [make_line(330 + indent, 20 * row, 300 - indent) for row, indent in enumerate(indents)]
    quotation = [
        make_box(315, 95 + 26 * row, width, 18) for row, width in enumerate([120, 130, 90])
    ]
    result = build_result([*left, *right, *quotation], split_words=True)
    assert_blocks_equal([left, right, quotation], result)
    assert result.blocks[-1].role == "inset"


def test_full_width_rule_ends_columns():
    blocks = [make_paragraph(x, y, 300, 9) for y in (20, 230) for x in (10, 340)]
    image = np.full((420, 660, 3), 255, np.uint8)
    image[205, 10:640] = 0
    assert_blocks_equal(blocks, build_result([line for block in blocks for line in block], image))


@pytest.mark.parametrize("step", [1, 5])
def test_line_numbers_follow_their_paragraph(step):
    paragraph = make_paragraph(40, 0, 400, 16)
    numbers = [make_line(0, 20 * row, 14) for row in range(0, 16, step)]
    result = build_result([*paragraph, *numbers], split_words=True)
    assert_blocks_equal([paragraph, numbers], result)
    assert [block.role for block in result.blocks] == ["paragraph", "line_number"]


def test_list_markers_precede_their_items():
    blocks = [
        block
        for y in (0, 60, 120)
        for block in ([make_line(0, y, 14)], make_paragraph(30, y, 400, 3))
    ]
    result = build_result([line for block in blocks for line in block], split_words=True)
    assert_blocks_equal(blocks, result)
    assert [block.role for block in result.blocks] == ["list_marker", "paragraph"] * 3


def test_rearrange_orders_columns_right_to_left():
    result = build_result([*make_paragraph(0, 0, 300, 4), *make_paragraph(330, 0, 300, 4)])
    rearranged, line_order = result.rearrange(right_to_left=True)
    assert line_order == [4, 5, 6, 7, 0, 1, 2, 3]
    assert get_line_ids(rearranged) == [[4, 5, 6, 7], [0, 1, 2, 3]]
    assert rearranged.right_to_left and not result.right_to_left


def test_rearrange_reverses_lines_and_updates_rotation():
    result = build_result([reverse_polygon(line) for line in make_paragraph(0, 0, 300, 4)])
    rearranged, line_order = result.rearrange(reversed_lines=range(4))
    assert (result.rotation, rearranged.rotation, line_order) == (180, 0, [3, 2, 1, 0])


def test_vertical_columns_are_ordered_right_to_left():
    columns = [make_box(200 - 30 * index, 200, 400, 20, 90) for index in range(5)]
    result = build_result(columns)
    assert_blocks_equal([columns], result)
    assert result.rotation == 90


def test_slanted_stamp_and_reversed_line_do_not_rotate_page():
    cells = [line for (line,) in PAGES["receipt"]]
    result = build_result([reverse_polygon(cells[0]), *cells[1:], make_box(200, 400, 400, 30, 35)])
    assert result.rotation == 0
    assert [line.score for line in result.lines] == list(range(len(cells) + 1))


def test_words_follow_direction_of_reversed_line():
    quads = [make_box(x, 20, 40, 20, 180) for x in (30, 130, 80)]
    words = [TextInstance(quad, 1, quad[None]) for quad in quads]
    line = TextInstance(make_box(80, 20, 140, 20, 180), 1, EMPTY_QUADS)
    result = Result(BLANK_IMAGE, Layout(words, [line]))
    assert [round(word.polygon[:, 0].mean()) for word in result.words] == [130, 80, 30]


def test_empty_page_has_no_blocks_and_no_rotation():
    result = build_result([])
    assert (result.blocks, result.tables, result.rotation) == ([], [], 0)
    assert result.rearrange(right_to_left=True)[1] == []


@pytest.mark.parametrize(("degrees", "text"), [(-179.98, "180.0"), (-90, "-90.0"), (-0.01, "0.0")])
def test_rounding_keeps_angle_in_range(degrees, text):
    [word] = build_result([make_box(0, 0, 100, 20, degrees)]).to_dict()["instances"]
    assert str(word["angle"]) == text


def test_tall_narrow_lines_beside_text_are_kept():
    numbers = [make_line(0, y, 60, 100) for y in (0, 8)]
    lines = [*make_paragraph(100, -45, 400, 2, pitch=90), *make_paragraph(100, 100, 400, 3)]
    assert len(build_result([*numbers, *lines]).lines) == 7


def test_line_that_extends_past_its_words_does_not_close_the_gutter():
    polygons = [line for block in TWO_COLUMNS for line in block]
    words = [
        TextInstance(polygon, index, cut_equal_cells(polygon, 2))
        for index, polygon in enumerate(polygons)
    ]
    lines = list(words)
    lines[12] = replace(lines[12], polygon=make_line(295, 120, 335))
    assert_blocks_equal(TWO_COLUMNS, Result(BLANK_IMAGE, Layout(words, lines)))
    trimmed_line = Result(BLANK_IMAGE, Layout(words, lines)).lines[12]
    assert trimmed_line.polygon[:, 0].min() == pytest.approx(330)


@pytest.mark.parametrize("right_line_count", [6, 5])
def test_signature_follows_balanced_columns(right_line_count):
    blocks = [
        make_paragraph(0, 100, 300, 6),
        make_paragraph(330, 100, 300, right_line_count),
        [make_line(0, 240, 120), make_line(0, 260, 100)],
    ]
    assert_blocks_equal(blocks, build_result([line for block in blocks for line in block]))


def test_heading_without_descenders_is_split_from_a_single_line():
    blocks = [
        [make_line(0, 20, 200, 20)],
        [make_line(0, 60, 300, 17)],
        *(make_paragraph(0, y, 300, 1) for y in (120, 180, 240)),
    ]
    result = build_result([line for block in blocks for line in block])
    assert_blocks_equal(blocks, result)
    assert result.blocks[0].role == "heading"
