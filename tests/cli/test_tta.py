"""Test-time augmentation: `holotext test --tta`."""

import pytest
import torch
from mmengine.model import BaseTTAModel
from mmengine.registry import init_default_scope
from mmocr.registry import MODELS

from holotext_mm.cli import main
from holotext_mm.cli.experiment import read_config


@pytest.mark.slow
def test_tta_flag_wraps_model_in_configured_tta_model(tmp_path, monkeypatch):
    view_counts = []

    class FirstViewTTAModel(BaseTTAModel):
        def merge_preds(self, samples):
            view_counts.extend(map(len, samples))
            return [views[0] for views in samples]

    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(MODELS.module_dict, "FirstViewTTAModel", FirstViewTTAModel)
    cfg = read_config("holotext_toy", {"test_dataloader.dataset.length": 1})
    *loading_steps, pack_step = cfg.test_pipeline
    cfg.tta_pipeline = [*loading_steps, dict(type="TestTimeAug", transforms=[[pack_step] * 2])]
    cfg.tta_model = dict(type="FirstViewTTAModel")
    cfg.dump("tta.py")
    init_default_scope("mmocr")
    torch.save(MODELS.build(cfg.model).state_dict(), "model.pth")
    assert main(["test", "tta.py", "model.pth", "--tta"]) == 0
    assert view_counts == [2]
