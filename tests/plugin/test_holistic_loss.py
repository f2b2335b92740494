"""HolisticLoss against values computed by hand from the papers' equations."""

from math import log, pi, sin

import pytest
import torch

from holotext_mm.errors import InputError
from holotext_mm.plugin.models.losses import HolisticLoss
from tests.support.striped_maps import LOGIT_3_4, convert_losses_to_floats, make_striped_map


@pytest.mark.parametrize(("max_beta", "beta"), [(1, 3 / 4), (0.6, 0.6)])
def test_eq_8_weights_text_by_background_fraction(max_beta, beta):
    targets = dict(
        region=make_striped_map(1, 0, 0, 0, 0),
        char=make_striped_map(0, 1, 0, 0, 0),
        valid=make_striped_map(1, 1, 1, 1, 0),
    )
    logits = make_striped_map(*[LOGIT_3_4] * 4, 9)
    losses = HolisticLoss(dict(char=2), max_beta)(dict(region=logits, char=logits), targets)
    expected = -(beta * log(3 / 4) + 3 * (1 - beta) * log(1 / 4)) / (beta + 3 * (1 - beta))
    assert convert_losses_to_floats(losses) == pytest.approx(
        dict(region=expected / 3, char=2 * expected)
    )


def test_eq_9_is_sine_of_orientation_error_within_text():
    targets = dict(
        region=make_striped_map(1, 1, 0),
        orientation=make_striped_map(0.5, 0.9, 0),
        valid=make_striped_map(1, 1, 1),
    )
    maps = dict(
        region=make_striped_map(0, 0, 0), orientation=make_striped_map(0.5 + 1 / 6, 0.15, 0.5)
    )
    losses = convert_losses_to_floats(HolisticLoss()(maps, targets))
    assert losses["orientation"] == pytest.approx((sin(pi / 6) + sin(0.75 * pi)) / 2 / 3)


def test_side_weight_adds_loss_of_every_side_output():
    correct_side = make_striped_map(LOGIT_3_4, -LOGIT_3_4)
    side_outputs = torch.stack([correct_side, -correct_side], 1)
    maps = dict(region=make_striped_map(0, 0), region_sides=side_outputs)
    targets = dict(region=make_striped_map(1, 0), valid=make_striped_map(1, 1))
    losses = HolisticLoss(dict(region=1), side_weight=0.5)(maps, targets)
    expected = log(2) - 0.5 * (log(3 / 4) + log(1 / 4))
    assert convert_losses_to_floats(losses) == pytest.approx(dict(region=expected))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (dict(max_beta=0.4), r"max_beta must be a number in \[0.5, 1\], got 0.4"),
        (dict(side_weight=-1), "side_weight must be a number >= 0, got -1"),
    ],
)
def test_invalid_option_error_names_parameter_range_and_value(options, message):
    with pytest.raises(InputError, match=message):
        HolisticLoss(**options)
