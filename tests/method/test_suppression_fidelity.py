"""The options that restore Wang et al.'s decoding as published."""

import math

import cv2
import numpy as np
import pytest

from holotext_mm.method.maps import Maps
from holotext_mm.method.multiscale.windows import SlidingWindows
from holotext_mm.method.pipeline import DetectionPipeline
from holotext_mm.method.suppression.lines import LineFormation
from holotext_mm.method.suppression.refiner import BackgroundSuppression
from tests.support.ink import (
    TWO_LINES,
    compute_mask_iou,
    draw_letters,
    make_ink_maps,
    make_region_map,
    render_ink,
)

PAPER_REFINER_OPTIONS = dict(
    mode="replace",
    slic_iterations=10,
    ring_samples=0,
    normalize_connectivity=False,
    upscale_patches=True,
    exclude_text_from_ring=False,
    refine_colors=False,
    aspect=1e6,
    min_thickness=0,
    max_patches=1_000_000,
    min_area=0,
    max_edge=1,
)
PAPER_DECODER_OPTIONS = dict(
    assemble_lines=False,
    bare_regions=False,
    shared_triangulation=False,
    main_direction="edge_histogram",
    cut_offset_edges=False,
    relink_chains=False,
    merge_stacked_chars=False,
    min_share=0,
    margin=0,
    peak_ratio=0,
    min_region=0,
    min_char=0,
    min_score=0,
)
SHORT_LINE = draw_letters((80, 160), [28], range(30, 120, 22))


def make_candidate_maps(rectangles):
    """Return one region with a half-size candidate for each (left, top, width, height)."""
    char_map = np.zeros((200, 300), np.float32)
    for left, top, width, height in rectangles:
        char_map[top : top + height, left : left + width] = 1
    layers = dict(region=np.ones_like(char_map), char=char_map)
    return Maps(np.zeros((200, 300, 3), np.uint8), layers)


def count_chars_per_line(maps, **options):
    return sorted(len(line.chars) for line in LineFormation(**options)(maps).lines)


def compute_saliency(image, ink, **options):
    ((_, saliency),) = BackgroundSuppression(**options).stages(image, make_region_map(ink) > 0)
    return saliency


def add_noise(image, amplitude):
    noise = np.random.default_rng(0).integers(-amplitude, amplitude + 1, image.shape)
    return (image + noise).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    "refiner_options",
    [{}, pytest.param(PAPER_REFINER_OPTIONS, marks=pytest.mark.slow)],
    ids=["default", "paper"],
)
@pytest.mark.parametrize("noise", [0, 4])
@pytest.mark.parametrize("gray_level", [0, 128, 255])
def test_bare_regions_false_rejects_region_on_blank_image(refiner_options, noise, gray_level):
    image = add_noise(np.full((128, 256, 3), gray_level), noise)
    region = np.zeros((128, 256), np.float32)
    region[40:80, 40:200] = 0.91

    def detect_text(bare_regions):
        decoder = LineFormation(bare_regions=bare_regions)
        refiner = BackgroundSuppression(**refiner_options)
        pipeline = DetectionPipeline(SlidingWindows(longest_sides=256), decoder, refiner)
        return pipeline(image, lambda window: dict(region=region))

    assert [line.score for line in detect_text(bare_regions=True).lines] == [pytest.approx(0.91)]
    layout = detect_text(bare_regions=False)
    assert layout.words == layout.lines == []


def test_slic_iterations_change_superpixels():
    image = add_noise(render_ink(SHORT_LINE), 10)
    default, two, ten = (
        compute_saliency(image, SHORT_LINE, **options).superpixels
        for options in ({}, dict(slic_iterations=2), dict(slic_iterations=10))
    )
    assert np.array_equal(default, two) and not np.array_equal(two, ten)


def test_normalize_connectivity_false_keeps_background_offset_of_eq_4():
    # With two background colors, every superpixel has a long path to half of the ring.
    image = render_ink(SHORT_LINE)
    image[:, 80:][~SHORT_LINE[:, 80:]] = (120, 200, 120)
    normalized, summed = (
        compute_saliency(image, SHORT_LINE, normalize_connectivity=value).confidence[5:9, 10:-10]
        for value in (True, False)
    )
    assert normalized.min() == pytest.approx(0, abs=1e-6) and summed.min() > 0.01


def test_ring_samples_0_uses_every_ring_pixel():
    image = add_noise(render_ink(SHORT_LINE), 20)
    ((patch, _),) = BackgroundSuppression().stages(image, make_region_map(SHORT_LINE) > 0)
    exact, dense, sparse = (
        compute_saliency(image, SHORT_LINE, ring_samples=count).confidence
        for count in (0, int(patch.ring.sum()), 24)
    )
    assert np.abs(exact - dense).max() < 1e-3 < np.abs(exact - sparse).max()


def test_upscale_patches_resizes_small_patch_to_side():
    image = render_ink(SHORT_LINE)
    assert max(compute_saliency(image, SHORT_LINE).confidence.shape) < 160
    assert max(compute_saliency(image, SHORT_LINE, upscale_patches=True).confidence.shape) == 250


@pytest.mark.parametrize(("aspect", "patch_count"), [(6, 3), (1e6, 1), (math.inf, 1)])
def test_large_aspect_keeps_long_region_in_one_patch(aspect, patch_count):
    mask = np.zeros((40, 640), bool)
    mask[10:30, 20:620] = True
    stages = BackgroundSuppression(aspect=aspect).stages(render_ink(mask), mask)
    assert len(list(stages)) == patch_count


@pytest.mark.parametrize("exclude", [True, False])
def test_ring_overlaps_adjacent_region_unless_text_is_excluded(exclude):
    mask = np.zeros((40, 60), bool)
    mask[10:20, 10:50] = mask[21:25, 10:50] = True
    refiner = BackgroundSuppression(exclude_text_from_ring=exclude)
    patch, _ = next(refiner.stages(render_ink(mask), mask))
    assert (patch.ring & mask[patch.box]).sum() == (0 if exclude else 40)


def test_refine_colors_false_returns_eq_5_as_stroke_confidence():
    maps, refiner = make_ink_maps(SHORT_LINE), BackgroundSuppression(refine_colors=False)
    ((patch, saliency),) = refiner.stages(maps.image, refiner.compute_region_mask(maps))
    strokes = refiner(maps).layers["strokes"]
    assert np.array_equal(strokes[patch.box], saliency.confidence * patch.region)
    assert (strokes[SHORT_LINE] > 0.5).mean() > 0.9


def test_min_share_0_keeps_small_lines():
    maps = make_candidate_maps([*((x, 40, 8, 14) for x in range(20, 220, 20)), (100, 120, 4, 4)])
    assert count_chars_per_line(maps) == [10]
    assert count_chars_per_line(maps, min_share=0) == [1, 10]


def test_edge_histogram_ignores_candidate_shapes():
    # Three wide candidates above each other: only their shapes show that they are three lines.
    maps = make_candidate_maps([(100, y, 40, 6) for y in (60, 76, 92)])
    assert count_chars_per_line(maps) == [1, 1, 1]
    assert len(LineFormation(main_direction="edge_histogram")(maps).lines) == 1


def test_cut_offset_edges_false_tests_only_edge_angle():
    # The middle chain is one character height above the others, and its edges rise by 15 degrees.
    middle_chain = [(x, 60, 6, 8) for x in range(100, 180, 16)]
    outer_chains = [(x, 76, 6, 8) for x in (10, 26, 42, 222, 238, 254)]
    maps = make_candidate_maps(middle_chain + outer_chains)
    assert count_chars_per_line(maps) == [5, 6]
    assert count_chars_per_line(maps, cut_offset_edges=False) == [11]


def test_relink_chains_false_relinks_only_single_candidates():
    line = [(x, 60, 8, 16) for x in range(20, 120, 20)]
    maps = make_candidate_maps([*line, (114, 56, 4, 4), (124, 56, 4, 4)])
    assert count_chars_per_line(maps, min_share=0) == [7]
    assert count_chars_per_line(maps, min_share=0, relink_chains=False) == [2, 5]


def test_merge_stacked_chars_false_keeps_overlapping_candidates_separate():
    line = [(x, 60, 8, 16) for x in range(20, 120, 20)]
    maps = make_candidate_maps([*line, (120, 60, 8, 4), (120, 72, 8, 4)])
    assert count_chars_per_line(maps) == [6]
    assert count_chars_per_line(maps, merge_stacked_chars=False) == [7]


@pytest.mark.parametrize("angle", [0, 30, 90])
def test_paper_options_separate_stacked_lines(angle):
    rotation = cv2.getRotationMatrix2D((160, 160), -angle, 1)
    ink = cv2.warpAffine(TWO_LINES.astype(np.float32), rotation, (320, 320)) > 0.5
    maps = BackgroundSuppression(**PAPER_REFINER_OPTIONS)(make_ink_maps(ink))
    assert compute_mask_iou(maps.layers["strokes"] > 0.5, ink) > 0.5
    assert count_chars_per_line(maps, **PAPER_DECODER_OPTIONS)[-2:] == [10, 10]
