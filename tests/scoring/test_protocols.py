"""The matching protocols, on shapes with known results."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holotext_mm.errors import InputError
from holotext_mm.scoring import PROTOCOLS, Outcome, match_image, summarize
from tests.support.scoring import compute_precision_recall, make_box, make_label

HIT, MISS, FALSE_POSITIVE, SPLIT, MERGE, IGNORED = Outcome


@pytest.mark.parametrize(
    ("protocol", "right", "expected"),
    [
        *[("iou", 50, 0), ("iou", 51, 1), ("td500", 50, 0), ("td500", 51, 1)],
        *[("cocotext", 49, 0), ("cocotext", 50, 1)],
        *[("deteval", 79, 0), ("deteval", 80, 1), ("deteval", 250, 1), ("deteval", 251, 0)],
    ],
)
def test_match_image_applies_overlap_thresholds(protocol, right, expected):
    scores = compute_precision_recall([make_label(0, 100)], [make_box(0, right)], protocol)
    assert scores == (expected, expected)


@pytest.mark.parametrize("protocol", ["iou", "td500", "cocotext"])
def test_duplicate_detection_is_false_positive(protocol):
    detections = [make_box(0, 100), make_box(0, 90)]
    assert compute_precision_recall([make_label(0, 100)], detections, protocol) == (0.5, 1)


@pytest.mark.parametrize(("protocol", "percent"), [("iou", 50), ("deteval", 40)])
def test_detection_inside_ignored_label_is_ignored(protocol, percent):
    labels = [make_label(0, percent + 1, ignore=True), make_label(200, 200 + percent, ignore=True)]
    match = match_image(labels, [make_box(0, 100), make_box(200, 300)], protocol)
    assert match.detections.tolist() == [IGNORED, FALSE_POSITIVE]
    assert match.num_labels == 0


@pytest.mark.parametrize(
    ("protocol", "split_credit", "merge_credit"), [("deteval", 0.8, 1), ("iou", 0, 0)]
)
def test_match_image_marks_and_credits_splits_and_merges(protocol, split_credit, merge_credit):
    line, words = [make_box(0, 100)], [make_box(0, 45), make_box(55, 100)]
    for label_polygons, detections, outcome, credit in (
        (line, words, SPLIT, split_credit),
        (words, line, MERGE, merge_credit),
    ):
        labels = [{"polygon": polygon} for polygon in label_polygons]
        match = match_image(labels, detections, protocol)
        assert {*match.labels, *match.detections} == {outcome}
        assert compute_precision_recall(labels, detections, protocol) == (credit, credit)


@pytest.mark.parametrize(
    ("intervals", "expected"),
    [
        pytest.param([(0, 85), (88, 100)], (0.8, 0.8), id="inside"),
        pytest.param([(0, 85), (95, 200)], (0.5, 1), id="mostly outside"),
        pytest.param([(0, 100), (100, 110)], (0.5, 1), id="adjacent"),
    ],
)
def test_deteval_prefers_split_only_if_second_detection_is_inside_label(intervals, expected):
    detections = [make_box(*interval) for interval in intervals]
    assert compute_precision_recall([make_label(0, 100)], detections, "deteval") == expected


@pytest.mark.parametrize("label_angle", [0, 35, 44, 80, 135])
@pytest.mark.parametrize(("offset", "expected"), [(22, 1), (-22, 1), (23, 0), (-23, 0), (90, 0)])
def test_td500_checks_angle_and_compares_axis_aligned_boxes(label_angle, offset, expected):
    labels = [make_label(0, 300, degrees=label_angle)]
    detections = [make_box(0, 300, degrees=label_angle + offset)]
    assert compute_precision_recall(labels, detections, "td500") == (expected, expected)
    assert compute_precision_recall(labels, detections, "iou") == (0, 0)


def test_td500_matches_near_squares_with_perpendicular_long_sides():
    labels, detections = [make_label(0, 21)], [make_box(0, 20, 0, 21)]
    assert compute_precision_recall(labels, detections, "td500") == (1, 1)


def test_td500_counts_difficult_labels_only_when_detected():
    labels = [make_label(0, 100), *(make_label(x, x + 100, ignore=True) for x in (200, 400))]
    assert compute_precision_recall(labels, [make_box(0, 100)], "td500") == (1, 1)
    detections = [make_box(200, 300), make_box(400, 420)]
    assert compute_precision_recall(labels, detections, "td500") == (0.5, 0.5)


def test_cocotext_reports_recall_by_category():
    cases = [
        ("legible", "machine printed", True),
        ("legible", "machine printed", False),
        ("legible", "handwritten", True),
        ("illegible", "machine printed", False),
        ("illegible", "handwritten", True),
        ("legible", "others", True),
        ("legible", "others", False),
    ]
    labels, detections = [], []
    for index, (legibility, text_class, is_detected) in enumerate(cases):
        label = make_label(50 * index, 50 * index + 40, ignore=legibility == "illegible")
        labels.append(label | {"legibility": legibility, "class": text_class})
        if is_detected:
            detections.append(label["polygon"])
    match = match_image(labels, [*detections, make_box(900, 950)], "cocotext")
    assert summarize([match]) == pytest.approx(
        {
            **dict.fromkeys(["precision", "recall", "hmean"], 4 / 5),
            "recall_legible": 2 / 3,
            "recall_legible_printed": 1 / 2,
            "recall_legible_handwritten": 1,
            "recall_illegible": 1 / 2,
            "recall_illegible_printed": 0,
            "recall_illegible_handwritten": 1,
        }
    )


def test_cocotext_selects_best_detection_and_iou_selects_first():
    labels, detections = [make_label(0, 100)], [make_box(0, 70), make_box(0, 95)]
    assert match_image(labels, detections, "cocotext").detections.tolist() == [FALSE_POSITIVE, HIT]
    assert match_image(labels, detections, "iou").detections.tolist() == [HIT, FALSE_POSITIVE]


def test_cocotext_compares_bounding_boxes():
    labels, detections = [make_label(0, 100, degrees=45)], [make_box(0, 100, degrees=-45)]
    assert compute_precision_recall(labels, detections, "cocotext") == (1, 1)


def test_cocotext_prefers_label_bbox_to_polygon():
    labels = [dict(polygon=make_box(10, 90, 10, 40), bbox=[10, 10, 90, 100])]
    detections = [[10, 10, 90, 10, 90, 100, 10, 100]]
    assert match_image(labels, detections, "cocotext").labels.tolist() == [HIT]
    assert match_image(labels, detections, "iou").labels.tolist() == [MISS]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_summarize_pools_empty_and_non_empty_images(protocol):
    labels, detections = [make_label(0, 9)], [make_box(0, 9)]
    images = [([], []), (labels, []), ([], detections), (labels, detections)]
    matches = [match_image(*image, protocol) for image in images]
    assert summarize(matches) == dict(precision=0.5, recall=0.5, hmean=0.5)
    assert summarize(matches[:1]) == summarize([]) == dict(precision=0, recall=0, hmean=0)


def test_unknown_protocol_error_lists_valid_protocols():
    with pytest.raises(InputError, match="'iou', 'deteval', 'td500', 'cocotext', got 'icdar'"):
        match_image([], [], "icdar")


@pytest.mark.parametrize("protocol", PROTOCOLS)
@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.tuples(st.integers(5, 99), st.floats(-180, 180)), min_size=1), st.randoms())
def test_match_image_is_invariant_to_instance_and_vertex_order(protocol, words, random):
    polygons = [
        make_box(200 * index, 200 * index + width, degrees=degrees)
        for index, (width, degrees) in enumerate(words)
    ]
    detections = [
        np.roll(polygon, random.randrange(4), 0)[:: random.choice([1, -1])] for polygon in polygons
    ]
    random.shuffle(detections)
    labels = [{"polygon": polygon} for polygon in polygons]
    assert compute_precision_recall(labels, detections, protocol) == (1, 1)
