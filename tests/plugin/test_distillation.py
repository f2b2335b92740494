"""Distiller, its losses and its hook."""

import numpy as np
import pytest
import torch
from mmengine.registry import init_default_scope
from mmengine.runner import Runner
from mmocr.registry import MODELS

from holotext_mm import InputError, weights_path
from holotext_mm.cli.experiment import read_config
from holotext_mm.plugin.data.unlabeled import MarkUnlabeled
from holotext_mm.plugin.engine.checkpoints import load_weights
from holotext_mm.plugin.models.distillation import Distiller, compute_distillation_losses
from holotext_mm.plugin.models.heads import CoreHead
from tests.support.config_steps import run_environment  # noqa: F401
from tests.support.shrinking import shrink_config


def make_word_maps(left):
    """Return CoreHead outputs for a 64x64 image with one word, `left` cells from the edge."""
    maps = {name: torch.full((1, 32, 32), -8.0) for name in CoreHead.FINE_MAPS}
    maps |= {name: torch.ones(1, 16, 16) for name in CoreHead.COARSE_MAPS + CoreHead.DIRECTION_MAPS}
    maps["word"][0, 12:18, left : left + 8] = 8
    return maps


def test_losses_are_zero_for_equal_maps():
    losses = compute_distillation_losses(make_word_maps(4), make_word_maps(4))
    assert [float(loss) for loss in losses.values()] == [0] * 7


def test_word_loss_moves_student_kernel_to_teacher_position():
    student = make_word_maps(20)
    student["word"].requires_grad_()
    compute_distillation_losses(student, make_word_maps(4))["word"].backward()
    gradient = student["word"].grad[0]
    assert (gradient[12:18, 4:12] < 0).all() and (gradient[12:18, 20:28] > 0).all()
    assert gradient[:10].abs().max() < 1e-8


def test_mark_unlabeled_zeroes_weights_and_keeps_targets():
    maps = dict(word=np.ones((2, 2)), word_weight=np.ones((2, 2)))
    marked = MarkUnlabeled()(dict(gt_maps=maps))["gt_maps"]
    assert marked["word"].all() and not marked["word_weight"].any()


def test_distiller_rejects_detector_without_core_head():
    init_default_scope("mmocr")
    with pytest.raises(InputError, match="toy must be a CoreHead, got SideOutputHead"):
        Distiller(read_config("lite").model, dict(toy=read_config("holotext_toy").model))


@pytest.mark.slow
@pytest.mark.usefixtures("run_environment")
def test_run_saves_updated_students_and_leaves_teacher_unchanged():
    options = {"custom_hooks.0.teacher": weights_path(model="base")}
    cfg = read_config("distillation", options | {"train_cfg.max_iters": 1, "work_dir": "run"})
    cfg.model.teacher = read_config("base").model
    shrink_config(cfg._cfg_dict)
    cfg.train_dataloader.update(batch_size=2, num_workers=0)
    datasets = cfg.train_dataloader.dataset.datasets
    datasets[1:-1] = []  # One labeled and one unlabeled dataset remain.
    teacher = Runner.from_cfg(cfg).train().teacher

    base = MODELS.build(read_config("base").model)
    load_weights(base, weights_path(model="base"))
    initial_weight = base.det_head.coarse.weight.detach().clone()
    assert torch.equal(teacher.det_head.coarse.weight, initial_weight)
    load_weights(base, "run/base_iter_1.pth")
    assert 0 < (base.det_head.coarse.weight - initial_weight).abs().max() < 0.01
    load_weights(MODELS.build(read_config("lite").model), "run/lite_iter_1.pth")
