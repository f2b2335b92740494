"""CoreLoss against values computed by hand."""

from math import cos, exp, log, pi, sin

import pytest
import torch

from holotext_mm.plugin.models.kernel_loss import CoreLoss, compute_patch_error
from tests.support.striped_maps import LOGIT_3_4, convert_losses_to_floats, make_striped_map


def compute_losses(directed=1, theta=pi / 6, rotated_weight=1, **term_weights):
    """Return the losses for 16x16 maps in which the first of eight stripes is text."""
    text_mask, ones = make_striped_map(1, *[0] * 7, size=16), make_striped_map(1, size=16)
    targets = dict.fromkeys(("region", "word", "line", "char"), text_mask)
    targets |= dict(
        word_weight=ones,
        line_weight=2 * ones,
        char_weight=make_striped_map(1, 0, size=16),
        word_margin=2 * ones,
        line_margin=2 * ones,
        word_margin_weight=text_mask,
        line_margin_weight=text_mask,
        theta=theta * ones,
        directed=directed * ones,
    )
    logits = (LOGIT_3_4, 0, 0, 0, 0, -LOGIT_3_4, -LOGIT_3_4, -LOGIT_3_4)
    maps = {name: make_striped_map(*logits, size=16) for name in ("word", "line", "char")}
    maps["region"] = make_striped_map(*logits)
    values_in_text = dict(word_margin=2.5, line_margin=1.98, cos=0.2, sin=0.7, dx=2, dy=-1)
    maps |= {name: make_striped_map(value, *[9] * 7) for name, value in values_in_text.items()}
    loss = CoreLoss(term_weights, rotated_weight=rotated_weight)
    return convert_losses_to_floats(loss(maps, targets))


def test_loss_terms_match_hand_computed_values():
    # Hard negative mining drops the three easiest background stripes. Dice still counts them.
    cross_entropy = -(log(3 / 4) + 4 * log(1 / 2)) / 5

    def compute_segmentation_loss(stripe_weight):
        intersection = 3 / 4 * stripe_weight
        total_area = (3 / 4 + 4 / 2 + 3 / 4 + 1) * stripe_weight
        return cross_entropy + 1 - (2 * intersection + 1) / (total_area + 1)

    expected = dict(
        region=0.3 * compute_segmentation_loss(8),
        word=compute_segmentation_loss(32),
        line=0.7 * compute_segmentation_loss(64),
        char=-(log(3 / 4) + 3 * log(1 / 2)) / 4,
        # Smooth L1 is |x| - 0.025, or x * x / 0.1 where |x| < 0.05.
        margin=0.6 * (0.5 - 0.025 + 0.02**2 / 0.1),
        angle=0.4 * (cos(pi / 3) - 0.2 + sin(pi / 3) - 0.7 - 2 * 0.025),
        direction=0.15 * log(1 + exp(-(2 * cos(pi / 6) - sin(pi / 6)))),
    )
    assert compute_losses() == pytest.approx(expected, rel=1e-5)
    assert compute_losses(char=2)["char"] == pytest.approx(2 * expected["char"])
    assert compute_losses(directed=0)["direction"] == 0


def test_rotated_weight_scales_direction_loss_of_rotated_text():
    theta = make_striped_map(0, pi, size=16).transpose(1, 2)  # The lower half is rotated 180°.
    loss = compute_losses(theta=theta, rotated_weight=4)["direction"]
    assert loss == pytest.approx(0.15 * (log(1 + exp(-2)) + 4 * log(1 + exp(2))) / 5, rel=1e-5)


def test_patch_error_counts_split_but_not_shifted_boundary():
    target = torch.zeros(1, 12, 24)
    target[:, 4:8, 2:22] = 1
    prediction = target.clone()
    prediction[:, 3, 14:22] = 1  # A boundary that is off by one cell.
    prediction[:, 4:8, 8:10] = 0  # A split.
    error = compute_patch_error(40 * prediction - 20, target)[0].round()
    assert error[4:8, 8:10].all() and error.sum() == 8
