"""Yao et al.'s decoder, on ideal maps."""

from unittest import mock

import numpy as np
import pytest

from holotext_mm.method.geometry.polygons import EMPTY_QUADS, compute_angles, compute_unit_vectors
from holotext_mm.method.holistic.decoder import GraphPartition
from holotext_mm.method.labels import Label
from holotext_mm.visualization.stages import draw_stage_panels
from tests.support.shapes import (
    compute_best_ious,
    make_arc,
    make_box,
    make_holistic_maps,
    make_label,
)


def make_word_maps(polygons, char_count=5):
    return make_holistic_maps([make_label(polygon, char_count) for polygon in polygons])


@pytest.mark.parametrize(("degrees", "expected"), [(89, 89), (91, -89)])
def test_line_angle_wraps_at_90_degrees(degrees, expected):
    (line,) = GraphPartition()(make_word_maps([make_box(128, 128, 200, 24, degrees)], 10)).lines
    assert compute_angles([line.polygon])[0] == pytest.approx(expected, abs=0.5)


def test_isolated_character_and_region_without_characters_are_detected():
    letter, region = make_box(40, 40, 16, 24), make_box(128, 128, 90, 20, 30)
    region_label = Label(region, EMPTY_QUADS)
    layout = GraphPartition()(make_holistic_maps([make_label(letter, 1), region_label]))
    assert min(compute_best_ious([letter], layout.words)) > 0.9
    layout = GraphPartition(bare_regions=True)(make_holistic_maps([region_label]))
    assert compute_best_ious([region], layout.words)[0] > 0.9


@pytest.mark.parametrize("degrees", [0, 35, 90])
def test_touching_lines_are_separated(degrees):
    normal = compute_unit_vectors(np.radians(degrees + 90))
    expected = [make_box(*(128 + normal * 20 * row), 160, 20, degrees) for row in (-1, 0, 1)]
    maps = make_word_maps(expected, 10)
    lines = GraphPartition()(maps).lines
    assert len(lines) == 3 and min(compute_best_ious(expected, lines)) > 0.85
    assert len(GraphPartition(use_chars=False)(maps).lines) == 1


def test_eq_5_splits_arc_when_tau_is_1():
    maps = make_word_maps([make_arc(128, 128, 90, 24, 180, 360, point_count=15)], 15)
    assert len(GraphPartition(tau=1)(maps).lines) > 1


def test_word_partition_splits_at_wide_gap():
    words = [make_box(60, 50, 80, 20), make_box(152, 50, 80, 20)]
    maps = make_word_maps(words)
    maps.layers["region"][40:60, 20:192] = maps.layers["cos"][40:60, 20:192] = 1
    layout = GraphPartition()(maps)
    assert len(layout.lines) == 1
    assert len(layout.words) == 2 and min(compute_best_ious(words, layout.words)) > 0.9


def test_word_dip_splits_touching_words_at_region_probability_minimum():
    words = [make_box(60, 50, 80, 20), make_box(140, 50, 80, 20)]
    maps = make_word_maps(words)
    maps.layers["region"][40:60, 98:102] = 0.8
    assert len(GraphPartition()(maps).words) == 1
    layout = GraphPartition(word_dip=0.2)(maps)
    assert len(layout.lines) == 1 and min(compute_best_ious(words, layout.words)) > 0.9


@pytest.mark.parametrize(("bridge", "line_count"), [(0, 3), (4, 3), (8, 2)])
def test_bridge_joins_adjacent_words_but_not_stacked_lines(bridge, line_count):
    words = [make_box(60, 50, 80, 20), make_box(146, 50, 80, 20), make_box(60, 76, 80, 20)]
    layout = GraphPartition(bridge=bridge)(make_word_maps(words))
    assert len(layout.lines) == line_count and len(layout.words) == 3
    expected = words if line_count == 3 else [make_box(103, 50, 166, 20), words[2]]
    assert min(compute_best_ious(expected, layout.lines)) > 0.9


@pytest.mark.parametrize(("bridge", "merges_regions"), [(4, False), (8, True)])
def test_bridge_relinks_and_is_drawn_only_if_it_merges_regions(bridge, merges_regions):
    maps = make_word_maps([make_box(x, 50, 80, 20) for x in (60, 146)])
    decoder = GraphPartition(bridge=bridge)
    with mock.patch.object(decoder, "link", wraps=decoder.link) as link:
        decoder(maps)
    assert link.call_count == (2 if merges_regions else 1)
    gap_pixels = draw_stage_panels(maps, decoder)["kept and cut edges"][45:55, 103]
    assert gap_pixels.any() == merges_regions


def test_grow_scales_word_height_but_not_length():
    maps = make_word_maps([make_box(128, 128, 150, 20)], 10)
    original, scaled = (GraphPartition(grow=grow)(maps).words[0].polygon for grow in (1, 1.5))
    assert np.ptp(scaled, axis=0) == pytest.approx(np.ptp(original, axis=0) * [1, 1.5])
    assert scaled.mean(0) == pytest.approx([128, 128], abs=1)


def test_short_doubt_drops_isolated_character_but_not_word_of_equal_probability():
    word = make_box(128, 60, 160, 20)
    maps = make_holistic_maps([make_label(word, 8), make_label(make_box(128, 160, 20, 20), 1)])
    maps.layers["region"] *= 0.9
    assert len(GraphPartition(min_score=0.8)(maps).words) == 2
    layout = GraphPartition(min_score=0.8, short_doubt=4)(maps)
    scores = [instance.score for instance in layout.words + layout.lines]
    assert scores == pytest.approx([0.9**1.5] * 2)
    assert compute_best_ious([word], layout.words)[0] > 0.9


def test_word_is_recovered_from_merged_characters():
    word = make_box(128, 128, 150, 24)
    maps = make_word_maps([word], 10)
    maps.layers["char"][122:134, 57:199] = 1
    assert compute_best_ious([word], GraphPartition()(maps).words)[0] > 0.9
