"""Loss values and gradients on targets from the training pipeline."""

import numpy as np
import pytest
import torch

from holotext_mm.plugin.models.heads import CoreHead, SideOutputHead
from holotext_mm.plugin.models.kernel_loss import CoreLoss
from holotext_mm.plugin.models.losses import HolisticLoss
from tests.support.shapes import make_box
from tests.support.training_samples import build_training_sample

DEGENERATE_LABELS = dict(
    empty=[],
    ignored=[dict(polygon=make_box(64, 64, 200, 200).ravel(), ignore=True)],
    one_pixel=[dict(polygon=make_box(9, 9, 1, 1).ravel(), ignore=False, text="abc")],
    self_intersecting=[dict(polygon=[10, 10, 90, 40, 90, 10, 10, 40], ignore=False, text="ab")],
    too_few_points=[dict(polygon=points, ignore=False) for points in ([], [5, 5], [5, 5, 50, 50])],
    all_text=[dict(polygon=make_box(64, 64, 400, 200).ravel(), ignore=False)],
)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("case", DEGENERATE_LABELS)
def test_losses_and_gradients_are_finite_for_degenerate_labels(case, dtype):
    torch.manual_seed(0)
    for targets, head, loss in (
        ("HolisticTargets", SideOutputHead([8]), HolisticLoss(side_weight=1)),
        ("CoreTargets", CoreHead([8]), CoreLoss()),
    ):
        _, sample = build_training_sample(DEGENERATE_LABELS[case], targets=targets)
        maps = head.to(dtype)([30 * torch.randn(1, 8, 32, 32).to(dtype)])
        total_loss = sum(loss(maps, [sample]).values())
        total_loss.backward()
        assert total_loss.isfinite()
        assert all(parameter.grad.isfinite().all() for parameter in head.parameters())


def test_holistic_loss_matches_equations_8_and_9_on_constant_maps():
    instance = dict(polygon=make_box(64, 64, 72, 20).ravel(), ignore=False)
    _, sample = build_training_sample([instance])

    def compute_unweighted_losses(orientation_error):
        orientation = torch.full((1, 128, 128), 0.5 + orientation_error)
        maps = dict(region=torch.zeros(1, 128, 128), orientation=orientation)
        return {name: 3 * float(loss) for name, loss in HolisticLoss()(maps, [sample]).items()}

    assert compute_unweighted_losses(0)["loss_region"] == pytest.approx(np.log(2))
    losses = [compute_unweighted_losses(error)["loss_orientation"] for error in (0, 0.5, 1)]
    assert losses == pytest.approx([0, 1, 0], abs=1e-5)


def test_word_weight_per_pixel_is_higher_for_short_words():
    words = [make_box(64, 30, 100, 20), make_box(64, 90, 24, 20)]
    instances = [dict(polygon=word.ravel(), ignore=False, text="ab") for word in words]
    _, sample = build_training_sample(instances, targets="CoreTargets")
    weight = sample.gt_maps["word_weight"]
    assert weight[45, 32] / weight[15, 32] == pytest.approx(2, abs=0.1)


def test_region_loss_has_gradient_for_background_only_crop():
    logits = torch.zeros(1, 128, 128, requires_grad=True)
    _, sample = build_training_sample([])
    HolisticLoss()(dict(region=logits), [sample])["loss_region"].backward()
    assert (logits.grad > 0).all()
