"""Our components in MMOCR's detectors, and MMOCR's components in ours."""

import numpy as np
import pytest
import torch
from mmengine.config import Config
from mmocr.registry import MODELS

from holotext_mm.errors import InputError
from holotext_mm.method.geometry.rasterization import fill_quads
from holotext_mm.plugin.deploy.export import export_onnx
from holotext_mm.runtime.model import ExportedModel
from tests.support.shapes import compute_iou, make_box
from tests.support.tiny_detectors import (
    FIXED_SCALES,
    FPN,
    FPN_UNET,
    FPNC,
    build_detector,
    make_model_config,
    predict_instances,
    predict_on_blank_image,
)


@pytest.mark.parametrize("detector", ["HolisticTextDetector", "DBNet"])
@pytest.mark.parametrize(
    "head", ["SideOutputHead", "DBHead", "TextSnakeHead", "PSEHead", "FCEHead"]
)
def test_text_map_of_any_head_decodes_to_original_coordinates(head, detector):
    text_mask = torch.from_numpy(fill_quads(make_box(48, 32, 64, 16)[None], 1, (64, 96)))[None]
    logits = 20 * text_mask - 10
    fcenet_levels = (logits, torch.full_like(logits, -10))
    outputs = dict(
        SideOutputHead=dict(region=logits[:, ::2, ::2]),
        DBHead=text_mask,
        TextSnakeHead=torch.stack([logits, -logits], 1),
        PSEHead=torch.stack([logits, -logits], 1)[..., ::4, ::4],
        FCEHead=[dict(cls_res=torch.stack([-level, level], 1)) for level in fcenet_levels],
    )
    model = build_detector(head, "GraphPartition", detector)
    model.det_head.forward = lambda *args, **kwargs: outputs[head]
    (polygon,) = predict_on_blank_image(model, scale_factor=(2, 2)).polygons
    assert compute_iou(polygon, make_box(24, 16, 32, 8)) > 0.75


@pytest.mark.parametrize("scales", [None, "FixedScales", "AdaptiveScales", "SlidingWindows"])
def test_db_postprocessor_detects_word_with_any_scales(scales):
    model = build_detector("DBHead", "DB", scales=scales and dict(type=scales))
    # Replace the network with one that classifies white pixels as text.
    model.extract_feat = lambda x: x
    model.det_head.forward = lambda x, *args, **kwargs: (50 * (x.amin(1) - 0.75)).sigmoid()
    image = 255 * fill_quads(make_box(160, 96, 120, 30)[None], 1, (192, 320)).astype(np.uint8)
    (polygon,) = predict_instances(model, torch.from_numpy(image).expand(3, -1, -1)).polygons
    # DBPostprocessor unclips by 1.5 * area / perimeter = 18 pixels on each side.
    assert compute_iou(polygon, make_box(160, 96, 120 + 36, 30 + 36)) > 0.85


@pytest.mark.parametrize(
    "neck",
    [FPNC, FPN_UNET, FPN, dict(type="FPNF"), dict(type="FPEM_FFM", conv_out=8)],
    ids=lambda neck: neck["type"],
)
def test_map_resolution_is_independent_of_neck(neck):
    image = np.zeros((64, 96, 3), np.uint8)
    kernel_maps = build_detector("CoreHead", "Core", neck=neck).run_network(image)
    assert (kernel_maps["word"].shape, kernel_maps["region"].shape) == ((32, 48), (16, 24))
    holistic_maps = build_detector("SideOutputHead", "DB", neck=neck).run_network(image)
    assert holistic_maps["char"].shape == (64, 96)


@pytest.mark.parametrize(
    ("components", "options", "message"),
    [
        (("DBHead", "Core", "DBNet"), {}, "CorePostprocessor needs .* DBHead .* word, line"),
        (("CoreHead", "DRRG", "DBNet"), {}, "DRRGPostprocessor needs .* graph, which CoreHead"),
        (
            ("DBHead", "DB"),
            dict(neck=FPN_UNET),
            r"DBHead .* strides \[4\], but FPN_UNet outputs \[1\]",
        ),
        (("SideOutputHead", "DB"), dict(loss="CoreLoss"), "CoreLoss .* SideOutputHead .* word"),
        (("CoreHead", "Core"), dict(loss="DBModuleLoss"), "DBModuleLoss .* CoreHead"),
        (("DBHead", "DB", "DBNet"), dict(loss="HolisticLoss"), "HolisticLoss .* DBHead .* region"),
        (("DBHead", "DB"), dict(refiner=dict(type="BackgroundSuppression")), "needs model.scales"),
        (
            ("CoreHead", "Core"),
            dict(neck=dict(type="TaperedPyramid", widths=[8, 8])),
            r"TaperedPyramid cannot take .* ResNet, .* strides \[4, 8, 16, 32\]",
        ),
    ],
)
def test_incompatibility_error_names_both_components(components, options, message):
    with pytest.raises(InputError, match=message):
        build_detector(*components, **options)


@pytest.mark.parametrize(("head", "neck"), [("DBHead", FPNC), ("CoreHead", FPN_UNET)])
def test_model_with_swapped_components_exports(head, neck, tmp_path):
    cfg = Config(
        dict(model=make_model_config(head, "LineFormation", neck=neck, scales=FIXED_SCALES))
    )
    model = MODELS.build(cfg.model)
    torch.save(model.state_dict(), tmp_path / "model.pth")
    assert export_onnx(cfg, str(tmp_path / "model.pth"), tmp_path / "model.onnx") < 1e-3
    assert ExportedModel(tmp_path / "model.onnx", "cpu", None).pipeline == model.pipeline
