"""MMOCR's inferencers reject weights that do not fit a config of this plugin."""

import pytest
import torch
from mmengine.config import Config

from holotext_mm import config_path, weights_path
from holotext_mm.errors import InputError
from tests.support.tiny_detectors import make_model_config

from mmocr.apis import MMOCRInferencer, TextDetInferencer  # isort: skip  # After the plugin.


def make_inferencer_config(model_cfg, **entries):
    pipeline = [dict(type="LoadImageFromFile"), dict(type="PackTextDetInputs")]
    test_dataloader = dict(dataset=dict(pipeline=pipeline))
    return Config(dict(model=model_cfg, test_dataloader=test_dataloader, **entries))


@pytest.fixture
def unrelated_checkpoint(tmp_path):
    torch.save(dict(state_dict={"fc.weight": torch.zeros(1)}), tmp_path / "unrelated.pth")
    return str(tmp_path / "unrelated.pth")


@pytest.mark.parametrize(("config", "weights"), [("base", "lite"), ("lite", "base")])
def test_weights_of_other_bundled_model_are_rejected(config, weights):
    with pytest.raises(InputError, match=rf"{weights}\.pth does not fit this config"):
        TextDetInferencer(config_path(config), weights_path(model=weights))


def test_mmocr_inferencer_rejects_mismatched_detector_weights():
    with pytest.raises(InputError, match=r"lite\.pth does not fit this config"):
        MMOCRInferencer(det=config_path("base"), det_weights=weights_path(model="lite"))


def test_default_config_and_default_weights_detect_words(sign):
    inferencer = TextDetInferencer(config_path(), weights_path())
    (prediction,) = inferencer(sign[0][..., ::-1].copy(), progress_bar=False)["predictions"]
    assert len(prediction["polygons"]) == 4


@pytest.mark.parametrize(
    ("postprocessor", "entries"),
    [("GraphPartition", {}), ("DB", dict(custom_imports=dict(imports=["holotext_mm.plugin"])))],
    ids=["plugin_component", "plugin_import"],
)
def test_mmocr_detector_that_uses_plugin_is_validated(postprocessor, entries, unrelated_checkpoint):
    cfg = make_inferencer_config(make_model_config("DBHead", postprocessor, "DBNet"), **entries)
    with pytest.raises(InputError, match=r"unrelated\.pth does not fit this config"):
        TextDetInferencer(cfg, unrelated_checkpoint)


def test_config_without_plugin_keeps_non_strict_loading(unrelated_checkpoint):
    cfg = make_inferencer_config(make_model_config("DBHead", "DB", "DBNet"))
    assert type(TextDetInferencer(cfg, unrelated_checkpoint).model).__name__ == "DBNet"
