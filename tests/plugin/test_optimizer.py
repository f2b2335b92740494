"""The MuonAdamW optimizer."""

import pytest
import torch

from holotext_mm.plugin.engine.optimizer import MuonAdamW


@pytest.mark.parametrize("memory_format", [torch.contiguous_format, torch.channels_last])
def test_muon_update_approximates_orthogonalized_gradient(memory_format):
    torch.manual_seed(0)
    shapes = [(16, 16, 3, 3), (96, 16, 1, 1), (32, 96, 1, 1)]
    weights = [
        torch.ones(shape).to(memory_format=memory_format).requires_grad_() for shape in shapes
    ]
    for gradient_scale, weight in zip((1e-6, 1, 1e3), weights):
        (weight * torch.randn(weight.shape) * gradient_scale).sum().backward()
    MuonAdamW(weights, lr=0.01, muon_ratio=1).step()
    for weight in weights:
        left, _, right = torch.linalg.svd(weight.grad.flatten(1), full_matrices=False)
        update = (1 - weight.detach()).flatten(1)
        assert torch.cosine_similarity(update.flatten(), (left @ right).flatten(), 0) > 0.97
        assert update.square().mean().sqrt() == pytest.approx(0.01, rel=0.25)


def test_muon_scales_update_of_zero_weight_by_default_init_rms():
    torch.manual_seed(0)
    weight = torch.zeros(16, 16, requires_grad=True)
    weight.grad = torch.randn(16, 16)
    MuonAdamW([weight], lr=0.01, muon_ratio=1).step()
    update = weight.detach()
    assert (update * weight.grad).sum() < 0
    assert update.square().mean().sqrt() == pytest.approx(0.01 / (3 * 16) ** 0.5, rel=0.25)


def test_small_weights_are_updated_as_by_torch_adamw():
    actual, expected = (torch.ones(4, 3, requires_grad=True) for _ in range(2))
    for weight, optimizer in (
        (actual, MuonAdamW([actual], lr=0.1, weight_decay=0.1)),
        (expected, torch.optim.AdamW([expected], lr=0.1, betas=(0.9, 0.99), weight_decay=0.1)),
    ):
        for _ in range(5):
            optimizer.zero_grad()
            (weight - torch.arange(12).view(4, 3)).square().sum().backward()
            optimizer.step()
    assert torch.allclose(actual, expected, atol=1e-5)
