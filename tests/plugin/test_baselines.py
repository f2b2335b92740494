"""The baseline configs, and MMOCR's models in this environment."""

from pathlib import Path

import numpy as np
import pytest
import torch
from mmengine.structures import InstanceData

import holotext_mm.plugin  # noqa: F401
from holotext_mm.cli.experiment import read_config
from holotext_mm.scoring import match_image

# isort: split
from mmocr.models.textdet import TextSnakeModuleLoss, TextSnakePostprocessor
from mmocr.structures import TextDetDataSample


@pytest.mark.parametrize(
    ("name", "mmocr_name"),
    [
        ("dbnet_r18", "dbnet/dbnet_resnet18_fpnc_1200e_icdar2015.py"),
        ("fcenet", "fcenet/fcenet_resnet50_fpn_1500e_icdar2015.py"),
        ("textsnake", "textsnake/textsnake_resnet50_fpn-unet_1200e_ctw1500.py"),
    ],
)
def test_baseline_equals_mmocr_config_except_loader_and_initial_weights(name, mmocr_name, tmp_path):
    mmocr_path = Path(tmp_path, "mmocr_config.py")
    mmocr_path.write_text(f'_base_ = "mmocr::textdet/{mmocr_name}"')
    actual, expected = read_config(f"baselines/{name}", data=tmp_path), read_config(str(mmocr_path))
    assert actual.model.backbone.init_cfg.checkpoint.startswith("timm://")
    actual.model.backbone.init_cfg = expected.model.backbone.init_cfg
    assert actual.model == expected.model
    assert actual.optim_wrapper.optimizer == expected.optim_wrapper.optimizer
    assert actual.train_dataloader.batch_size == expected.train_dataloader.batch_size
    assert actual.train_dataloader.dataset.pipeline[1:] == expected.train_pipeline[1:]
    assert actual.test_dataloader.dataset.pipeline[1:] == expected.test_pipeline[1:]


def test_textsnake_decodes_its_targets_and_terminates_on_zero_radius():
    sample = TextDetDataSample(metainfo=dict(img_shape=(128, 128), scale_factor=(1, 1)))
    polygon = np.array([22, 10, 102, 70, 90, 86, 10, 26], np.float32)  # 100 by 20, slope 3/4.
    sample.gt_instances = InstanceData(polygons=[polygon], ignored=torch.tensor([False]))
    text, _, center, radius, sin, cos = TextSnakeModuleLoss()._get_target_single(sample)
    center_values = [abs(target[48, 56]) for target in (radius, sin, cos)]
    assert center_values == pytest.approx([10, 0.6, 0.8], abs=1e-3)

    def decode_polygons(radius_map):
        maps = torch.tensor(np.stack([text * 20.0 - 10, center * 20.0 - 10, sin, cos, radius_map]))
        return TextSnakePostprocessor()(maps[None], [sample])[0].pred_instances.polygons

    assert match_image([dict(polygon=polygon)], decode_polygons(radius)).counts()["hits"] == 1
    assert decode_polygons(radius * 0) == []
