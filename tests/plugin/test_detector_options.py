"""Options of HolisticTextDetector, its data preprocessor and TimmBackbone."""

import numpy as np
import pytest
import torch
from mmengine.config import Config
from mmengine.registry import init_default_scope
from mmocr.registry import MODELS

from holotext_mm.cli.experiment import read_config
from holotext_mm.errors import InputError
from holotext_mm.plugin.deploy.export import export_onnx
from holotext_mm.plugin.deploy.quantization import fold_normalization
from tests.support.shapes import compute_iou, make_box
from tests.support.tiny_detectors import (
    FIXED_SCALES,
    build_detector,
    make_model_config,
    predict_instances,
)

NO_NORMALIZATION = dict(type="TextDetDataPreprocessor", mean=None, std=None)


@pytest.fixture(autouse=True)
def mmocr_scope():
    init_default_scope("mmocr")


@pytest.mark.parametrize("norm_eval", [False, True])
def test_norm_eval_freezes_statistics_but_not_affine_weights(norm_eval):
    model = MODELS.build(read_config("lite", {"model.norm_eval": norm_eval}).model).train()
    model(torch.rand(2, 3, 64, 64))["word"].square().sum().backward()
    batch_norm = model.neck.mixers[0][1]
    assert bool(batch_norm.running_mean.any()) != norm_eval
    assert batch_norm.weight.grad.any()


def test_prediction_without_normalization_passes_raw_pixels_to_network():
    scales = dict(type="FixedScales", longest_sides=96)
    model = build_detector(
        "DBHead", "GraphPartition", scales=scales, data_preprocessor=NO_NORMALIZATION
    )
    # Replace the network with one that classifies exactly the pixel value 200 as text.
    model.extract_feat = lambda x: x
    model.det_head.forward = lambda x, *args, **kwargs: (x == 200).all(1).float()
    image = torch.zeros(3, 64, 96, dtype=torch.uint8)
    image[:, 24:40, 16:80] = 200
    (polygon,) = predict_instances(model, image).polygons
    assert compute_iou(polygon, make_box(48, 32, 64, 16)) > 0.75


def test_model_without_normalization_exports_and_folds(tmp_path):
    model_cfg = make_model_config(
        "CoreHead", "Core", scales=FIXED_SCALES, data_preprocessor=NO_NORMALIZATION
    )
    model = MODELS.build(model_cfg).eval()
    torch.save(model.state_dict(), tmp_path / "model.pth")
    cfg = Config(dict(model=model_cfg))
    assert export_onnx(cfg, str(tmp_path / "model.pth"), tmp_path / "model.onnx") < 1e-3
    image = np.full((32, 32, 3), 100, np.uint8)
    folded_map = fold_normalization(model).run_network(image)["word"]
    assert np.array_equal(folded_map, model.run_network(image)["word"])


def test_timm_backbone_handles_submodule_names_of_another_model():
    cfg = dict(type="TimmBackbone", pretrained=False, remove=["blocks.4"], freeze=["conv_stem"])
    backbone = MODELS.build(dict(cfg, model_name="resnet10t"))
    assert all(parameter.requires_grad for parameter in backbone.parameters())
    with pytest.raises(InputError, match=r"remove=\[\]"):
        MODELS.build(dict(cfg, model_name="mobilenetv3_small_050"))


def test_finetune_config_loads_imagenet_weights_only_for_another_backbone():
    backbone_cfg = read_config("finetune").model.backbone
    assert not MODELS.build(backbone_cfg).pretrained
    assert MODELS.build(dict(backbone_cfg, model_name="resnet10t")).pretrained
    assert MODELS.build(dict(backbone_cfg, pretrained=True)).pretrained
