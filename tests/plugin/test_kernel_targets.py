"""The training targets of the bundled models."""

import numpy as np
import pytest

from holotext_mm.method.cores.targets import build_kernel_targets
from holotext_mm.plugin.data.augmentation import RandomTextCrop
from holotext_mm.plugin.data.loading import LoadTextLabels
from holotext_mm.plugin.data.targets import CoreTargets
from tests.support.shapes import make_box, make_label


def run_target_pipeline(polygon, *augmentations, exact=True):
    """Return the image and the target maps for one labeled word."""
    image = np.zeros((128, 128, 3), np.uint8)
    image[54:74, 24:34] = 255  # Marks the start of a horizontal word.
    instance = dict(polygon=polygon.ravel(), text="abcd", ignore=False)
    results = dict(img=image, instances=[instance], exact=exact)
    for transform in (LoadTextLabels(with_lines=True), *augmentations, CoreTargets()):
        results = transform(results)
    return results["img"], results["gt_maps"]


@pytest.mark.parametrize("seed", range(6))
def test_direction_target_follows_crop_rotation(seed):
    np.random.seed(seed)
    crop = RandomTextCrop(192, on_text_prob=0)
    image, maps = run_target_pipeline(make_box(64, 64, 80, 20), crop)
    kernel_mask = maps["word"] > 0
    word_start = np.argwhere(image[::2, ::2].min(2) * (maps["region"] > 0) > 200).mean(0)
    dy, dx = np.argwhere(kernel_mask).mean(0) - word_start
    assert np.cos(maps["theta"][kernel_mask] - np.arctan2(dy, dx)).min() > 0.95
    assert maps["directed"][kernel_mask].all()


def test_direction_is_unsupervised_for_mirrored_or_steep_text():
    from mmocr.datasets.transforms import RandomFlip  # Importable only after the plugin.

    _, mirrored_maps = run_target_pipeline(make_box(64, 64, 80, 20), RandomFlip(prob=1.0))
    _, steep_maps = run_target_pipeline(make_box(64, 64, 80, 20, 80), exact=False)
    for maps in (mirrored_maps, steep_maps):
        assert maps["word"].any() and not maps["directed"].any()


@pytest.mark.parametrize(("exact", "expected_area"), [(True, 84 * 24), (False, 80 * 20)])
def test_only_exact_labels_get_a_margin(exact, expected_area):
    _, maps = run_target_pipeline(make_box(64, 64, 80, 20), exact=exact)
    assert 4 * maps["region"].sum() == expected_area


@pytest.mark.parametrize("x", [63.5, 64, 64.5, 65])
def test_narrow_word_has_kernel_at_any_subpixel_position(x):
    _, maps = run_target_pipeline(make_box(x, 64, 1.5, 12))
    kernel_mask = maps["word"] > 0
    assert np.argwhere(kernel_mask).mean(0) * 2 + 1 == pytest.approx((64, x), abs=1)
    assert maps["word_weight"][kernel_mask].min() > 2


def test_background_between_adjacent_words_has_fourfold_weight():
    boxes = [make_box(32, 32, 44, 20), make_box(78, 32, 44, 20)]  # The gap is x = 54 to 56.
    maps = build_kernel_targets([make_label(box, 2) for box in boxes], boxes, [], (64, 64), 2)
    word_weight = 22 / 20 * (3.5 * 20 / 44) ** 0.5
    outside, in_kernel, in_gap = maps["word_weight"][16, [3, 16, 27]]
    assert (outside, in_kernel, in_gap) == pytest.approx((1, word_weight, 4))
    outer_margin, inner_margin = maps["word_weight"][16, [5, 26]]
    assert (outer_margin, inner_margin) == pytest.approx((word_weight, 4 * word_weight))
