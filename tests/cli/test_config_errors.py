"""The errors and warnings that the commands print for an invalid config."""

import re
from pathlib import Path

import pytest

from holotext_mm.cli import main

SHORT_RUN_OPTIONS = ["train_cfg.max_iters=2", "train_dataloader.batch_size=2"]


@pytest.fixture(autouse=True)
def temporary_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("model.det_head.postprocessor.regoin_thr=0.4", "regoin_thr: .* mean 'region_thr'"),
        ("model.bakbone.pretrained=False", "model.bakbone: .* mean 'backbone'"),
        ("model.det_head.type=CoreHaed", "det_head.type: .* mean 'CoreHead'"),
        ("train_dataloader.batch_sise=2", "batch_sise: .* mean 'batch_size'"),
        ("train_dataloader.dataset.pipeline.2.sise=64", "pipeline.2.sise: .* mean 'size'"),
        ("model.backbone.frozen_stages=2", "no such option. .* add _delete_=True"),
        ("model.backbone.model_name=resnet81", "timm has no model 'resnet81'"),
        ("model.det_head.module_loss.weights.chars=2", "no term 'chars'"),
        ("train_dataloader.dataset.pipeline.3.type=CoreTargets", "ends in HolisticTargets"),
    ],
)
def test_invalid_option_is_reported_in_one_line(option, message, capsys):
    assert main(["train", "holotext_toy", "--cfg-options", *SHORT_RUN_OPTIONS, option]) == 1
    assert re.search(message, capsys.readouterr().err.splitlines()[-1])


def test_misspelled_top_level_key_emits_warning():
    base_line = '_base_ = __import__("holotext_mm").config_path("holotext_toy")\n'
    Path("typo.py").write_text(base_line + "modle = dict(refiner=None)\n")
    with pytest.warns(UserWarning, match="'modle'. Did you mean 'model'"):
        assert main(["browse", "typo.py", "--count", "1"]) == 0
