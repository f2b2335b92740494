"""Targets, head, loss and decoder agree: a head overfitted to one crop reproduces its labels."""

import numpy as np
import pytest
import torch

from holotext_mm.method.cores.decoder import KernelExpansion
from holotext_mm.method.cores.targets import build_kernel_targets
from holotext_mm.method.geometry.polygons import compute_angles
from holotext_mm.method.holistic.decoder import GraphPartition
from holotext_mm.method.holistic.targets import holistic_targets
from holotext_mm.method.maps import Maps
from holotext_mm.plugin.models.heads import CoreHead, SideOutputHead
from holotext_mm.plugin.models.kernel_loss import CoreLoss
from holotext_mm.plugin.models.losses import HolisticLoss
from tests.support.shapes import compute_best_ious, make_box, make_label

STEP_COUNT = 120


@pytest.mark.slow
@pytest.mark.parametrize("head_type", [SideOutputHead, CoreHead])
def test_overfitted_head_decodes_to_its_labels(head_type):
    torch.manual_seed(0)
    boxes = [make_box(48, 26, 66, 18, 20), make_box(46, 70, 66, 18, -15)]
    labels, size = [make_label(box, 4) for box in boxes], (96, 96)
    if head_type is SideOutputHead:
        head, loss, decoder = SideOutputHead([8]), HolisticLoss(), GraphPartition()
        targets, feature_shape = holistic_targets(labels, [], size), (1, 8, 48, 48)
    else:
        head, loss, decoder = CoreHead([16]), CoreLoss(), KernelExpansion(grow=1)
        targets = build_kernel_targets(labels, boxes, [], (48, 48), 2)
        feature_shape = (1, 16, 24, 24)
    targets = {
        name: torch.tensor(target, dtype=torch.float32)[None] for name, target in targets.items()
    }
    # There is no backbone: the features are trainable parameters.
    features = (0.01 * torch.randn(feature_shape)).requires_grad_()
    optimizer = torch.optim.Adam([features, *head.parameters()], lr=0.05)
    scheduler = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.02, STEP_COUNT)
    for _ in range(STEP_COUNT):
        optimizer.zero_grad()
        sum(loss(head([features]), targets).values()).backward()
        optimizer.step()
        scheduler.step()

    with torch.no_grad():
        layers = head.activate(head.eval()([features]), size)
    layers = {name: layer[0].numpy() for name, layer in layers.items()}
    maps = Maps(np.zeros((*size, 3), np.uint8), layers)
    words = sorted(decoder(maps).words, key=lambda word: word.polygon[:, 1].mean())
    assert [len(word.chars) for word in words] == [4, 4]
    assert min(compute_best_ious(boxes, words)) > 0.75
    assert compute_angles([word.polygon for word in words]) == pytest.approx([20, -15], abs=3)
    cos, sin = maps.sample_doubled_angle(np.mean(boxes, axis=1)).T
    assert np.degrees(np.arctan2(sin, cos)) / 2 == pytest.approx([20, -15], abs=3)
