"""Configs that inherit ReplayPreprocessor and `stack_crops`, and replace other components."""

from pathlib import Path

import pytest

from holotext_mm import config_path
from holotext_mm.cli.experiment import read_config
from tests.support.config_steps import run_environment, train_one_step  # noqa: F401

# isort: split
from mmocr.registry import MODELS

from holotext_mm.plugin.models.heads import SideOutputHead
from holotext_mm.plugin.models.kernel_loss import CoreLoss

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("run_environment")]

BACKBONE = dict(_delete_=True, type="mmdet.ResNet", depth=18, stem_channels=4, base_channels=4)
NECK = dict(type="FPNC", in_channels=[4, 8, 16, 32], lateral_channels=8, out_channels=2)
DB_HEAD = dict(
    type="DBHead",
    in_channels=8,
    module_loss=dict(type="DBModuleLoss"),
    postprocessor=dict(type="DBPostprocessor"),
)
DB_OVERRIDES = dict(neck=NECK, det_head=dict(DB_HEAD, _delete_=True))
MMOCR_PIPELINE = [
    dict(type="LoadImageFromFile"),
    dict(type="LoadOCRAnnotations", with_polygon=True, with_bbox=True, with_label=True),
    dict(type="Resize", scale=(64, 64)),
    dict(type="PackTextDetInputs", meta_keys=("img_path", "img_shape")),
]


@MODELS.register_module()
class SampleReadingHead(SideOutputHead):
    def loss(self, features, data_samples):
        assert all(sample.gt_maps["region"].ndim == 2 for sample in data_samples)
        return super().loss(features, data_samples)


@MODELS.register_module()
class SampleReadingLoss(CoreLoss):
    def forward(self, maps, samples):
        assert all("gt_instances" in sample for sample in samples)
        return super().forward(maps, samples)


@pytest.mark.parametrize(
    ("base", "model", "pipeline"),
    [
        ("holotext_icdar15", dict(det_head=dict(type="SampleReadingHead")), None),
        ("holotext_icdar15", DB_OVERRIDES, MMOCR_PIPELINE),
        ("holotext_icdar15", DB_OVERRIDES, None),
        ("holotext_icdar15", dict(data_preprocessor=dict(type="TextDetDataPreprocessor")), None),
        ("lite", dict(det_head=dict(module_loss=dict(type="SampleReadingLoss"))), None),
        ("lite", dict(DB_OVERRIDES, neck=dict(NECK, _delete_=True)), None),
        ("lite", dict(data_preprocessor=dict(type="mmdet.DetDataPreprocessor")), None),
    ],
)
def test_derived_config_trains(base, model, pipeline, data_root):
    text = f"_base_ = {config_path(base)!r}\nmodel = {dict(model, backbone=BACKBONE)}\n"
    if pipeline:
        text += f"train_dataloader = dict(dataset=dict(pipeline={pipeline}))"
    Path("derived.py").write_text(text)
    train_one_step(read_config("derived.py", data=data_root / "mine"))


@pytest.mark.parametrize("preprocessor_type", ["ReplayPreprocessor", "TextDetDataPreprocessor"])
def test_mmocr_detector_class_trains(preprocessor_type, data_root):
    cfg = read_config("holotext_icdar15", data=data_root / "mine")
    backbone = {key: value for key, value in BACKBONE.items() if key != "_delete_"}
    preprocessor = dict(cfg.model.data_preprocessor, type=preprocessor_type)
    cfg.model = dict(
        type="DBNet", backbone=backbone, neck=NECK, det_head=DB_HEAD, data_preprocessor=preprocessor
    )
    cfg.test_dataloader.dataset.pipeline[1:] = [
        dict(type="Resize", scale=(64, 64)),
        MMOCR_PIPELINE[1],
        dict(type="PackTextDetInputs", meta_keys=("img_path", "ori_shape", "scale_factor")),
    ]
    train_one_step(cfg)
