"""The arguments that `holotext train` and `holotext test` share."""

from pathlib import Path

import pytest
from mmengine.config import Config

from holotext_mm import weights_path
from holotext_mm.cli import main
from holotext_mm.cli.experiment import read_config
from tests.support.config_steps import ROOT, run_environment, train_one_step  # noqa: F401
from tests.support.shrinking import shrink_config

pytestmark = pytest.mark.usefixtures("run_environment")

WANG_CHECKPOINT = str(ROOT / "checkpoints/suppression_vgg16.pth")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["holotext_toy", "lite", "holotext_union", "baselines/dbnet_r18"])
def test_data_argument_replaces_all_datasets(name, data_root, monkeypatch):
    monkeypatch.setenv("HOLOTEXT_DATA", "absent")
    train_one_step(read_config(name, data=data_root / "mine"))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["train", "holotext_nothing"], "holotext_icdar15"),
        (["train", "holotext_icdar15"], "holotext prepare icdar2015"),
        (["train", "holotext_union"], "holotext prepare icdar2013"),
        (["test", "suppression_icdar13", WANG_CHECKPOINT], "holotext prepare icdar2013`"),
        (["test", "holotext_icdar15", WANG_CHECKPOINT], "with the config suppression_union"),
        (["train", "finetune"], "--data"),
        (["train", "lite", "--cfg-options", "modle.refiner=None"], "Did you mean 'model'"),
        (["test", "holotext_toy", weights_path(model="lite")], "does not fit"),
    ],
)
def test_invalid_invocation_prints_actionable_error(command, message, monkeypatch, capsys):
    monkeypatch.setenv("HOLOTEXT_DATA", "absent")
    assert main(command) == 1
    assert message in capsys.readouterr().err.splitlines()[-1]


def test_test_command_keeps_config_saved_by_training():
    saved_config = Path("work_dirs/holotext_toy/holotext_toy.py")
    saved_config.parent.mkdir(parents=True)
    saved_config.write_text("max_iters = 2")
    assert main(["test", "holotext_toy", "absent.pth"]) == 1
    assert saved_config.read_text() == "max_iters = 2"


@pytest.mark.slow
def test_train_and_test_accept_mmocr_config_and_read_data_root(monkeypatch, capsys):
    def read_small_config(path, read_file=Config.fromfile):
        cfg = read_file(path)
        shrink_config(cfg._cfg_dict)
        cfg.model.backbone.update(init_cfg=None, base_channels=4, stem_channels=4)
        cfg.model.neck.update(in_channels=[4, 8, 16, 32], lateral_channels=8)
        for loader in cfg.train_dataloader, cfg.val_dataloader, cfg.test_dataloader:
            loader.update(num_workers=0, persistent_workers=False)
            loader.dataset.indices = 1
        return cfg

    monkeypatch.setattr(Config, "fromfile", read_small_config)
    config = "mmocr::textdet/dbnet/dbnet_resnet18_fpnc_1200e_icdar2015.py"
    assert main(["train", config, "--cfg-options", "train_cfg.max_epochs=1"]) == 0
    checkpoint = "work_dirs/dbnet_resnet18_fpnc_1200e_icdar2015/epoch_1.pth"
    assert main(["test", config, checkpoint]) == 0
    assert "icdar/hmean" in capsys.readouterr().out
