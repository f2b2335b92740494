"""Helpers that train any config for one step on the test datasets."""

from pathlib import Path

import numpy as np
import pytest
from mmengine.runner import Runner

from tests.support.shrinking import shrink_config

ROOT = Path(__file__).parents[2]
SMALL_RUN_OPTIONS = ["train_dataloader.batch_size=2", "val_dataloader.dataset.indices=1"]


@pytest.fixture
def run_environment(tmp_path, monkeypatch, data_root):
    """Change to a temporary directory, and use the test datasets as the data root."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOLOTEXT_DATA", str(data_root))


def train_one_step(cfg):
    """Train for one step, check the gradients and the test loop, and return the model."""
    shrink_config(cfg._cfg_dict)
    cfg.model.backbone.pop("init_cfg", None)
    cfg.train_dataloader.update(batch_size=2, num_workers=0)
    cfg.test_dataloader.dataset.indices = cfg.train_cfg.max_iters = 1
    cfg.update(work_dir="run", val_cfg=None, val_dataloader=None, val_evaluator=None)
    cfg.default_hooks.checkpoint = None
    if str(cfg.get("load_from")).startswith("work_dirs"):  # The output of another config's run.
        cfg.load_from = None
    elif cfg.get("load_from"):
        cfg.load_from = str(ROOT / cfg.load_from)  # Relative paths refer to the repository root.
    runner = Runner.from_cfg(cfg)
    trainable = [parameter for parameter in runner.model.parameters() if parameter.requires_grad]
    finite_flags = []
    for parameter in trainable:
        parameter.register_hook(lambda grad: finite_flags.append(bool(grad.isfinite().all())))
    runner.train()
    assert len(finite_flags) == len(trainable) and all(finite_flags)
    assert 0 < runner.message_hub.get_scalar("train/loss").current() < np.inf
    assert 0 <= runner.test()["icdar/hmean"] <= 1
    return runner.model
