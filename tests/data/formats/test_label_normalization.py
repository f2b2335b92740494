"""Normalization of point order and transcripts, which all readers apply."""

import json
import math
import re
from unicodedata import normalize
from xml.sax.saxutils import escape, quoteattr

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from holotext_mm.data.formats.polygons import convert_xywh_to_quad, orient_clockwise
from tests.support.label_formats import (
    DETERMINISTIC_SETTINGS,
    parse_samples,
)


@DETERMINISTIC_SETTINGS
@given(
    xywh=st.tuples(*[st.floats(-50, 2000)] * 2, st.floats(30, 500), st.floats(2, 29)),
    angle=st.floats(-math.pi / 4, math.pi / 4),
    order=st.sampled_from([[0, 1, 2, 3], [0, 3, 2, 1], [3, 2, 1, 0], [0, 1, 3, 2]]),
    text=st.text(st.characters(exclude_categories=["C"]), min_size=1),
    bom=st.sampled_from(["", "\ufeff"]),
    line_ending=st.sampled_from(["", "\n", "\r\n", "\r\n \r\n"]),
)
def test_readers_preserve_any_quad_and_transcript(xywh, angle, order, text, bom, line_ending):
    quad = convert_xywh_to_quad(xywh, angle)
    points = quad[order].tolist()
    point_string = " ".join(f"{x},{y}" for x, y in points)
    files = dict(
        icdar=",".join([*map(str, np.ravel(points)), text]),
        alto=f'<alto><Page><TextLine><Shape><Polygon POINTS="{point_string}"/></Shape>'
        f"<String CONTENT={quoteattr(text)}/></TextLine></Page></alto>",
        page=f'<PcGts><Page><TextLine><Coords points="{point_string}"/><TextEquiv>'
        f"<Unicode>{escape(text)}</Unicode></TextEquiv></TextLine></Page></PcGts>",
        paddle="a.jpg\t" + json.dumps([dict(points=points, transcription=text)]),
        mmocr=json.dumps(
            dict(data_list=[dict(img_path="a", instances=[dict(polygon=points, text=text)])])
        ),
    )
    for label_format, contents in files.items():
        options = dict(literal=True) if label_format == "icdar" else {}
        (label,) = parse_samples(label_format, bom + contents + line_ending, **options)[0].labels
        assert label.points.tolist() == quad.tolist()
        assert label.text == (normalize("NFC", re.sub(r"\s", " ", text).strip()) or None)


@DETERMINISTIC_SETTINGS
@given(st.floats(-math.pi, math.pi))
def test_orient_clockwise_keeps_first_point_of_clockwise_quad(angle):
    quad = convert_xywh_to_quad([0, 0, 40, 10], angle)
    assert (orient_clockwise(quad) == quad).all()
