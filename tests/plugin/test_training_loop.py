"""ResumableTrainLoop: resuming and the time limit."""

import itertools
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from mmengine.runner import Runner

from holotext_mm.cli import main
from holotext_mm.cli.experiment import read_config
from holotext_mm.plugin.engine import loop
from holotext_mm.plugin.models.detector import HolisticTextDetector
from tests.support.config_steps import SMALL_RUN_OPTIONS, run_environment  # noqa: F401
from tests.support.shrinking import shrink_config

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("run_environment")]


def test_resumed_run_does_not_repeat_batches(monkeypatch):
    image_paths, compute_loss = [], HolisticTextDetector.loss

    def record_image_path(self, inputs, samples):
        image_paths.append(samples[0].img_path)
        return compute_loss(self, inputs, samples)

    monkeypatch.setattr(HolisticTextDetector, "loss", record_image_path)
    command = ["train", "finetune", "--work-dir", "run", "--resume", "--cfg-options"]
    options = [*SMALL_RUN_OPTIONS, "train_dataloader.batch_size=1"]
    for max_iters in (2, 4):
        assert main([*command, *options, f"train_cfg.max_iters={max_iters}"]) == 0
    assert len(set(image_paths)) == len(image_paths) == 4
    assert torch.load("run/iter_4.pth", weights_only=True)["meta"]["iter"] == 4


def test_max_minutes_shortens_run_and_schedule(monkeypatch):
    timestamps = itertools.count(0, 6)  # Every iteration takes six seconds.
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=lambda: next(timestamps)))
    cfg = read_config("finetune", {"train_cfg.max_minutes": 1, "work_dir": "run"})
    shrink_config(cfg._cfg_dict)
    cfg.update(val_cfg=None, val_dataloader=None, val_evaluator=None)
    runner = Runner.from_cfg(cfg)
    runner.train()
    assert [path.name for path in Path("run").glob("*.pth")] == ["iter_10.pth"]
    assert runner.message_hub.get_scalar("train/base_lr").current() == pytest.approx(8e-4 / 8)
