"""`holotext train --amp` on a CPU."""

import pytest
import torch

from holotext_mm.cli import main
from tests.support.training_runs import (
    one_weight_config,  # noqa: F401
    read_weights,
    requires_cpu,
    run_training,
)

pytestmark = [pytest.mark.slow, requires_cpu, pytest.mark.usefixtures("one_weight_config")]


def test_amp_computes_in_bfloat16_and_stores_float32_weights():
    target = 1 + 2**-10  # bfloat16 rounds it to 1.
    assert run_training(f"model.target={target}", flags="--amp", max_iters=1) == 0
    assert run_training(f"model.target={target}", work_dir="float32", max_iters=1) == 0
    assert read_weights("run") == dict(iter_1=0.5)
    assert read_weights("float32") == dict(iter_1=target / 2)
    assert torch.load("run/iter_1.pth")["state_dict"]["weight"].dtype == torch.float32


@pytest.mark.parametrize("config", ["finetune", "holotext_toy"])
def test_bundled_configs_train_with_amp(config, data_root):
    command = ["train", config, "--amp", "--data", str(data_root / "mine"), "--work-dir", "run"]
    options = ["train_cfg.max_iters=2", "train_dataloader.batch_size=2", "train_cfg.val_begin=9"]
    assert main([*command, "--cfg-options", *options]) == 0
    checkpoint = torch.load("run/iter_2.pth")
    assert all(tensor.isfinite().all() for tensor in checkpoint["state_dict"].values())
    assert any(state["mean"].any() for state in checkpoint["optimizer"]["state"].values())
