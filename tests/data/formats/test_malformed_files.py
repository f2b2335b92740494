"""Errors of the label readers on malformed files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holotext_mm.data.formats import READERS
from holotext_mm.errors import InputError
from tests.support.label_formats import (
    DETERMINISTIC_SETTINGS,
    QUAD_CSV,
    parse_samples,
)

LABEL_KEYS = "shapes points images annotations id image_id file_name bbox segmentation data_list"
JSON_VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(LABEL_KEYS.split()), inner),
    max_leaves=12,
)


@pytest.mark.parametrize(
    ("label_format", "contents", "message"),
    [
        ("icdar", f"{QUAD_CSV},a\n\n1,2,3,4,5,6,b", ":3: expected x1"),
        ("icdar", f"{QUAD_CSV},a\n1,2,3,4", ":2: expected x1"),
        ("icdar", "1,5;2,5;9,5;2,5;9,5;8,5;1,5;8,5;a", ":1: expected x1"),
        ("icdar", "10;20;1.150;20;1.150;30;10;30;a", ":1: 1.150 may be thousands"),
        ("icdar", "x,y,w,h,text\n1,2,3,4,a,b", ":2: more cells"),
        ("labelme", {"shapes": [{"shape_type": "star"}]}, ": shape 1: shape_type must be one of"),
        (
            "alto",
            "<alto><MeasurementUnit>mm10</MeasurementUnit></alto>",
            ": MeasurementUnit must be",
        ),
        (
            "page",
            "<PcGts><Page><TextLine><Coords points='1,2 3'/></TextLine></Page></PcGts>",
            ": line 1: expected pairs",
        ),
        ("icdar", f"1e999{QUAD_CSV[2:]},a", ":1: expected pairs"),
        ("icdar", f"{QUAD_CSV},a\n{QUAD_CSV},café".encode("cp1252"), ":2: not UTF-8"),
        ("paddle", 'a.jpg\t[]\nb.jpg\t[{"points": [[1, 2]', ":2: invalid JSON at column"),
        ("paddle", 'a.jpg\t[{"transcription": "a"}]', ":1: 'points' is missing"),
        ("labelme", '{\n"shapes": [,]}', ":2: invalid JSON"),
        ("labelme", {"shapes": [{"points": [[1, 2], [3]]}]}, ": shape 1: expected pairs"),
        ("coco", {"images": [], "annotations": [{"image_id": 7}]}, ": annotation 1: no image"),
        ("td500", "0 0 1 2 3 4", ":1: expected index"),
        ("totaltext", "\nx: [[1 2 3]], y: [[1 2]], ornt: [], transcriptions: []", ":2: expected"),
        ("icdar2003", "<tagset>\n<image></tagset>", ":2: invalid XML"),
        ("synthtext", "", ": "),
    ],
)
def test_error_names_file_and_location(label_format, contents, message):
    with pytest.raises(InputError, match=f"gt_a.txt{message}"):
        parse_samples(label_format, contents)


@DETERMINISTIC_SETTINGS
@given(JSON_VALUES | st.binary() | st.text('0123456789,.-e \t\n"[]{}xy;'))
def test_readers_raise_only_input_error_on_arbitrary_content(contents):
    for label_format in READERS.keys() - {"synthtext", "cocotext"}:
        try:
            parse_samples(label_format, contents)
        except InputError as error:
            assert "gt_a.txt" in str(error)
