"""The reader of ICDAR text files and CSV tables."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.label_formats import (
    DETERMINISTIC_SETTINGS,
    QUAD,
    QUAD_CSV,
    list_labels,
    parse_samples,
)


@pytest.mark.parametrize(
    ("line", "text", "ignore"),
    [
        (f"\ufeff{QUAD_CSV},36,000,000\r\n\r\n", "36,000,000", False),
        (f'{QUAD_CSV},"SCAN"', "SCAN", False),
        (f'{QUAD_CSV},"a, ""b"""', 'a, "b"', False),
        (f'"{QUAD_CSV},5"" nail",,', '5" nail', False),
        (f"{QUAD_CSV},word,,", "word", False),
        (f'{QUAD_CSV},0,"a, b"', "a, b", False),
        (f"{QUAD_CSV},a\xa0b\0", "a b", False),
        ("sep=;\n10,0;20;50;20,0;50;30;10;30;1,50", "1,50", False),
        ("Signs,,\ntext,Y max,x_min,y_min,xmax,by\na,30,10,20,50,me", "a", False),
        ("x;y;w;h;text\n10,0;20;40;10;###", "###", True),
        ("x1,x2,x3,x4,y1,y2,y3,y4\n10,50,50,10,20,20,30,30", None, False),
        ('10,20,50,30," ""word"""', "word", False),
        (f"{QUAD_CSV},Latin,###", "###", True),
        (QUAD_CSV, None, False),
        (f"{QUAD_CSV},###,\n,,,,,,,,,", "###", True),
        (f"{QUAD_CSV},cafe\u0301", "caf\xe9", False),
        ("10.0, 20, 5e1, 20, 50, 30, 10, 30, a b", "a b", False),
        ("10 20 50 20 50 30 10 30\t###", "###", True),
        ("10,20,10,30,50,30,50,20,counterclockwise", "counterclockwise", False),
        ("10,30,50,30,50,20,10,20,reversed", "reversed", False),
        ("10,20,50,20,10,30,50,30,zigzag", "zigzag", False),
        (r'10, 20, 50, 30, "5\" nail, 2"', '5" nail, 2', False),
        ('10 20 50 30 "word"', "word", False),
    ],
)
def test_icdar_reader_parses_line_variant(line, text, ignore):
    (sample,) = parse_samples("icdar", line)
    assert sample.image_name == "a"
    assert list_labels(sample) == [(QUAD, text, ignore)]


def test_icdar_reader_keeps_commas_and_quotes_in_transcripts():
    texts = ['"SCAN"', "B1,", "###", '"We', "1,000"]
    (sample,) = parse_samples("icdar", "\n".join(f"{QUAD_CSV},{text}" for text in texts))
    assert [label.text for label in sample.labels] == texts
    assert parse_samples("icdar", f"{QUAD_CSV},B1,", literal=True)[0].labels[0].text == "B1,"


@DETERMINISTIC_SETTINGS
@given(
    texts=st.lists(st.from_regex(r'[a-c][a-c,;" ]{0,5}[a-c]', fullmatch=True), min_size=1),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC, csv.QUOTE_ALL]),
    padding=st.integers(0, 2),
)
def test_icdar_reader_parses_spreadsheet_export(texts, delimiter, quoting, padding):
    rows = [[*np.ravel(QUAD).tolist(), text] for text in texts]
    line_ending = delimiter * padding + "\r\n"
    csv.writer(
        file := io.StringIO(), delimiter=delimiter, quoting=quoting, lineterminator="\n"
    ).writerows(rows)
    (sample,) = parse_samples("icdar", file.getvalue().replace("\n", line_ending))
    assert list_labels(sample) == [(QUAD, text, False) for text in texts]


def test_icdar_polygon_reader_parses_more_than_four_points():
    (sample,) = parse_samples("icdar-polygon", "0,0,5,1,9,0,9,4,5,5,0,4,2024")
    assert list_labels(sample) == [
        ([[0, 0], [5, 1], [9, 0], [9, 4], [5, 5], [0, 4]], "2024", False)
    ]


def test_zero_area_label_is_skipped_with_note():
    (sample,) = parse_samples("icdar", f"{QUAD_CSV},a\n1,1,2,2,3,3,4,4,flat")
    assert list_labels(sample) == [(QUAD, "a", False)]
    assert sample.notes == [("skipped: labels with zero area", f"{sample.label_path}:2")]
