"""The readers of PaddleOCR, LabelMe and COCO labels."""

import csv
import io
import json

import numpy as np

from tests.support.label_formats import (
    QUAD,
    list_labels,
    parse_samples,
)


def test_paddle_reader_parses_placeholders_and_ignore_flags():
    entries = [
        dict(points=QUAD, transcription="你好, 1"),
        dict(points=QUAD, transcription="TEMPORARY", difficult=True),
        dict(points=QUAD, transcription="*"),
    ]
    first, second = parse_samples(
        "paddle", f"my photos/a [1].jpg\t{json.dumps(entries)}\r\nb.jpg  []"
    )
    assert (first.image_name, second.image_name, second.labels) == (
        "my photos/a [1].jpg",
        "b.jpg",
        [],
    )
    assert list_labels(first) == [(QUAD, "你好, 1", False), (QUAD, None, True), (QUAD, "*", True)]


def test_paddle_reader_parses_spreadsheet_export():
    row = ["a.jpg", json.dumps([dict(points=QUAD, transcription="a")])]
    csv.writer(file := io.StringIO(), delimiter="\t").writerow(row)
    assert list_labels(parse_samples("paddle", file.getvalue())[0]) == [(QUAD, "a", False)]


def test_labelme_reader_handles_each_shape_type():
    shapes = [
        dict(label="text", shape_type="rectangle", points=[[50, 30], [10, 20]]),
        dict(label="text", description="typed", points=QUAD, flags=dict(ignore=True)),
        dict(label="word", shape_type="polygon", points=[*QUAD, QUAD[0]]),
        dict(label="word", shape_type="mask", points=QUAD[::2]),
        dict(label="word", shape_type="linestrip", points=QUAD),
        dict(label="word", shape_type="circle", points=[[10, 10], [13, 14]]),
        dict(label="word", shape_type="point", points=QUAD[:1]),
    ]
    (sample,) = parse_samples("labelme", dict(shapes=shapes, imagePath="a.jpg"))
    assert list_labels(sample) == [
        (QUAD, None, False),
        (QUAD, "typed", True),
        *[(QUAD, "word", False)] * 2,
        (QUAD, None, True),
        ([[5, 5], [15, 5], [15, 15], [5, 15]], None, True),
    ]
    assert sample.notes[-1] == ("skipped: shapes of type 'point'", f"{sample.label_path}: shape 7")


def test_coco_reader_parses_polygons_masks_and_rotated_boxes():
    annotations = [
        dict(segmentation=[np.ravel(QUAD).tolist()], text="a", iscrowd="0"),
        dict(segmentation=dict(counts="x"), bbox=[10, 20, 40, 10], iscrowd=1),
        dict(segmentation=[], bbox=[25, 5, 10, 40], attributes=dict(text="b", rotation=90)),
    ]
    images = [dict(id=3, file_name="a.jpg"), dict(id=4, file_name="b.jpg")]
    annotations = [dict(annotation, image_id=3) for annotation in annotations]
    first, second = parse_samples("coco", dict(images=images, annotations=annotations))
    assert list_labels(first) == [
        (QUAD, "a", False),
        (QUAD, None, True),
        ([*QUAD[1:], QUAD[0]], "b", False),
    ]
    assert len(first.notes) == 1 and second.labels == []
