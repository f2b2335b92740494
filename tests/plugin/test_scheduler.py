"""The WarmupHoldDecayLR schedule."""

import pytest
import torch

from holotext_mm.plugin.engine.scheduler import WarmupHoldDecayLR


def build_scheduler(max_iters):
    optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1)
    return WarmupHoldDecayLR(
        optimizer, warmup_ratio=0.2, decay_ratio=0.5, end=max_iters, by_epoch=False
    )


def get_learning_rate(scheduler):
    return scheduler.optimizer.param_groups[0]["lr"]


def test_schedule_warms_up_holds_decays_and_follows_resumed_run_length():
    scheduler, learning_rates = build_scheduler(10), []
    for _ in range(10):
        learning_rates.append(get_learning_rate(scheduler))
        scheduler.optimizer.step()
        scheduler.step()
    assert learning_rates == pytest.approx([0.5, 1, 1, 1, 1, 1, 0.8, 0.6, 0.4, 0.2])
    resumed_scheduler = build_scheduler(16)
    resumed_scheduler.load_state_dict(scheduler.state_dict())
    assert get_learning_rate(resumed_scheduler) == pytest.approx(0.75)
