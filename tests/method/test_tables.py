"""The rows, columns and cells of tables, on constructed lines and drawn rulings."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holotext_mm import Result
from holotext_mm.method.structures import Layout, TextInstance
from tests.support.layouts import BLANK_IMAGE, build_result, make_line, make_paragraph, make_table

quick = settings(max_examples=25, derandomize=True, deadline=None, database=None)


def get_cell_ids(result):
    """Return the scores of the lines in each cell of the only table."""
    [table] = result.tables
    return [[[line.score for line in cell.lines] for cell in row] for row in table.rows]


def draw_rulings(xs, ys, gray_level=0):
    image = np.full((ys[-1] + 40, 700, 3), 255, np.uint8)
    image[ys, xs[0] : xs[-1]] = gray_level
    image[ys[0] : ys[-1], xs] = gray_level
    return image


@quick
@given(st.integers(0, 10**6), st.sampled_from([0, 0.5]))
def test_wrapped_and_empty_cells_keep_their_row_and_column(seed, vertical_alignment):
    rng = np.random.default_rng(seed)
    lines, expected, top = [], [], 0
    for row in range(8):
        line_counts = [1, *rng.integers([0, 0], [4, 2]), 1] if row else [1] * 4
        expected.append([])
        for x, width, count in zip([0, 90, 260, 340], [50, 130, 45, 40], line_counts):
            y = top + 16 * vertical_alignment * (max(line_counts) - count)
            expected[-1].append(list(range(len(lines), len(lines) + count)))
            lines += [make_line(x, y + 16 * index, width) for index in range(count)]
        top += 16 * max(line_counts) + 9
    assert get_cell_ids(build_result(lines, split_words=True)) == expected


@quick
@given(st.floats(-0.1, 0.1), st.floats(-0.1, 0.1), st.floats(-12, 12))
def test_amounts_stay_in_their_row_under_perspective_and_curl(shear, convergence, curl):
    def warp_line(line):
        x, y = (line - (200, 130)).T
        return np.stack([x, y * (1 + convergence * x / 200) + shear * x + curl * (x / 200) ** 2], 1)

    cells = make_table(0, 13, [(0, [150, 90, 210, 120]), (355, [45])])
    result = build_result([warp_line(line) for (line,) in cells])
    assert get_cell_ids(result) == [[[2 * row], [2 * row + 1]] for row in range(13)]


@pytest.mark.parametrize("gray_level", [0, 210])
def test_rulings_separate_cells_of_prose(gray_level):
    cells = [make_paragraph(x, y, 290, 3) for y in (35, 100, 165) for x in (30, 350)]
    image = draw_rulings([20, 335, 650], [22, 88, 153, 220], gray_level)
    result = build_result([line for cell in cells for line in cell], image, split_words=True)
    assert get_cell_ids(result) == np.arange(18).reshape(3, 2, 3).tolist()


def test_ruling_splits_line_that_crosses_cells():
    quads = [make_line(x, y, 70) for y in (35, 60, 85) for x in (30, 112)]
    words = [TextInstance(quad, index, quad[None]) for index, quad in enumerate(quads)]
    lines = [TextInstance(make_line(30, y, 152), 1, quads[0][None]) for y in (35, 60, 85)]
    [table] = Result(draw_rulings([24, 106, 188], [22, 47, 72, 97]), Layout(words, lines)).tables
    assert [[word.score for word in block.words] for block in table.blocks] == [
        [i] for i in range(6)
    ]
    assert (table.row_count, table.column_count) == (3, 2)


def test_cells_span_rows_and_columns():
    lines = [make_line(30, 35, 60), make_line(170, 35, 170), make_line(30, 65, 60)]
    lines += [make_line(x, y, 60) for y in (65, 95) for x in (160, 290)]
    lines += [make_line(x, 125, 60) for x in (30, 160, 290)]
    image = draw_rulings([20, 140, 270, 400], [20, 50, 80, 110, 140])
    image[21:50, 270] = image[80, 21:140] = 255
    result = build_result(lines, image)
    assert get_cell_ids(result) == [
        [[0], [1], []],
        [[2], [3], [4]],
        [[], [5], [6]],
        [[7], [8], [9]],
    ]
    records = result.to_dict("block")["instances"]
    assert (records[1]["column_span"], records[2]["row_span"]) == (2, 2)
    assert [records[4][key] for key in ("role", "table", "row", "column")] == ["cell", 0, 1, 2]


def test_table_below_columns_is_not_split_at_their_gutter():
    columns = [*make_paragraph(0, 0, 300, 8), *make_paragraph(330, 0, 300, 8)]
    cells = make_table(200, 4, [(x, [70, 50]) for x in (0, 160, 340, 500)])
    result = build_result([*columns, *(line for (line,) in cells)], split_words=True)
    assert get_cell_ids(result) == np.arange(16, 32).reshape(4, 4, 1).tolist()


def test_right_to_left_table_starts_at_right_column():
    result = build_result([line for (line,) in make_table(0, 3, [(0, [60]), (200, [60])])])
    assert get_cell_ids(result.rearrange(right_to_left=True)[0]) == [
        [[1], [0]],
        [[3], [2]],
        [[5], [4]],
    ]


@pytest.mark.parametrize(
    ("width", "thickness", "is_dash"), [(6, 1, True), (2, 2, False), (60, 1, False)]
)
def test_dash_in_empty_cell_becomes_word(width, thickness, is_dash):
    cells = make_table(20, 3, [(20, [60]), (120, [60, 0, 60]), (220, [60])])
    image = np.full((100, 300, 3), 255, np.uint8)
    image[42 : 42 + thickness, 122 : 122 + width] = 0
    [table] = build_result([line for (line,) in cells], image).tables
    centers = [line.polygon.mean(0).round().tolist() for line in table.rows[1][1].lines]
    assert centers == [[125, 42]] * is_dash


def test_aligned_word_gaps_split_column():
    quads = [make_line(x, y, 60) for y in (0, 22, 44) for x in (0, 200, 272)]
    words = [TextInstance(quad, index, quad[None]) for index, quad in enumerate(quads)]
    lines = words[::3] + [
        TextInstance(make_line(200, y, 132), 1, quads[0][None]) for y in (0, 22, 44)
    ]
    [table] = Result(BLANK_IMAGE, Layout(words, lines)).tables
    assert [[cell.block.words[0].score for cell in row] for row in table.rows] == np.arange(
        9
    ).reshape(3, 3).tolist()
