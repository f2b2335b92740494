"""Lines and words from the refiner's character candidates."""

import cv2
import numpy as np
import pytest

from holotext_mm.method.geometry.polygons import compute_angles
from holotext_mm.method.holistic.decoder import GraphPartition
from holotext_mm.method.maps import Maps
from holotext_mm.method.suppression.lines import LineFormation
from holotext_mm.method.suppression.refiner import BackgroundSuppression
from tests.support.ink import TWO_LINES, draw_letters, make_ink_maps, make_region_map
from tests.support.shapes import compute_best_ious


def refine_ink(ink, **layers):
    return BackgroundSuppression()(make_ink_maps(ink, **layers))


@pytest.mark.parametrize("decoder_class", [LineFormation, GraphPartition])
@pytest.mark.parametrize("angle", [0, 30, 90, -50])
def test_stacked_lines_in_one_region_are_separated(decoder_class, angle):
    rotation = cv2.getRotationMatrix2D((160, 160), -angle, 1)
    ink = cv2.warpAffine(TWO_LINES.astype(np.float32), rotation, (320, 320)) > 0.5
    lines = decoder_class()(refine_ink(ink)).lines
    assert [len(line.chars) for line in lines] == [10, 10]
    angle_errors = compute_angles([line.polygon for line in lines]) - angle
    assert np.abs(np.sin(np.radians(angle_errors))).max() < 0.03


def test_tall_column_yields_horizontal_lines():
    ink = draw_letters((1000, 160), range(20, 980, 24), range(20, 140, 12), height=12)
    lines = LineFormation()(refine_ink(ink, region=np.ones(ink.shape, np.float32))).lines
    assert [len(line.chars) for line in lines] == [10] * 40


def test_paragraph_of_merged_characters_yields_horizontal_lines():
    ink = np.zeros((200, 200), bool)
    for row, column in np.ndindex(8, 3):
        ink[40 + 15 * row : 48 + 15 * row, 30 + 48 * column : 70 + 48 * column] = True
    assert [len(line.chars) for line in LineFormation()(refine_ink(ink)).lines] == [3] * 8


@pytest.mark.parametrize("decoder_class", [LineFormation, GraphPartition])
@pytest.mark.parametrize("angle", [0, 30, 90])
def test_outline_thr_divides_region_between_stacked_lines(decoder_class, angle):
    rotation = cv2.getRotationMatrix2D((160, 160), -angle, 1)
    ink, region = (
        cv2.warpAffine(np.float32(layer), rotation, (320, 320))
        for layer in (TWO_LINES, make_region_map(TWO_LINES))
    )
    lines = decoder_class(outline_thr=0.5)(refine_ink(ink > 0.5, region=region)).lines
    boxes = [np.array([[50, y], [284, y], [284, y + 40], [50, y + 40]]) for y in (120, 160)]
    expected = [box @ rotation[:, :2].T + rotation[:, 2] for box in boxes]
    assert len(lines) == 2
    assert min(compute_best_ious(expected, lines)) > 0.93


def test_box_is_unchanged_if_no_pixel_exceeds_outline_thr():
    maps = refine_ink(TWO_LINES, region=0.7 * make_region_map(TWO_LINES))
    original, refitted = (
        [line.polygon for line in LineFormation(outline_thr=threshold)(maps).lines]
        for threshold in (0, 0.8)
    )
    assert len(original) == 2 and np.array_equal(original, refitted)


def test_line_is_split_into_words_at_wide_gap():
    ink = draw_letters((80, 240), [30], [20, 40, 60, 80, 116, 136, 156])
    layout = LineFormation()(refine_ink(ink))
    assert len(layout.lines) == 1 and [len(word.chars) for word in layout.words] == [4, 3]


@pytest.mark.parametrize(("gray_level", "link_count"), [(20, 5), (200, 4)])
def test_single_candidate_is_relinked_only_if_gray_level_matches(gray_level, link_count):
    image, char_map = np.full((80, 200, 3), 20, np.uint8), np.zeros((80, 200), np.float32)
    for x in range(20, 120, 20):
        char_map[34:46, x : x + 8] = 1
    char_map[28:32, 112:116] = 1  # Its edge exceeds `max_turn`, but it lies within `band`.
    image[24:36, 109:120] = gray_level
    maps = Maps(image, dict(region=np.ones_like(char_map), char=char_map))
    decoder = LineFormation()
    assert len(decoder.link(decoder.candidates(maps)[0], maps).kept) == link_count
