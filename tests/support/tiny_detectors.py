"""Tiny detectors with random weights, for any combination of head and postprocessor."""

import torch
from mmengine.registry import init_default_scope
from mmocr.registry import MODELS
from mmocr.structures import TextDetDataSample

import holotext_mm.plugin  # noqa: F401

FPNC = dict(type="FPNC", lateral_channels=8, out_channels=2)
FPN_UNET = dict(type="FPN_UNet", out_channels=8)
FPN = dict(type="mmdet.FPN", out_channels=8, start_level=1, num_outs=3)
HEADS = dict(  # The default neck of each head, and the head's options on that neck.
    SideOutputHead=(FPNC, dict(in_channels=[8])),
    CoreHead=(FPNC, dict(in_channels=[8])),
    DBHead=(FPNC, dict(in_channels=8)),
    TextSnakeHead=(FPN_UNET, dict(in_channels=8)),
    FCEHead=(FPN, dict(in_channels=8)),
    PANHead=(FPNC, dict(in_channels=[8], hidden_dim=8, out_channel=6)),
    PSEHead=(FPNC, dict(in_channels=[8], hidden_dim=8, out_channel=7)),
)
FIXED_SCALES = dict(type="FixedScales", longest_sides=[64, 96])


def make_model_config(
    head, postprocessor, detector="HolisticTextDetector", neck=None, loss=None, **overrides
):
    """Return a model config, and seed torch. `postprocessor` omits the suffix "Postprocessor"."""
    init_default_scope("mmocr")
    torch.manual_seed(0)
    default_neck, head_options = HEADS[head]
    postprocessor_cfg = dict(type=f"{postprocessor}Postprocessor")
    if postprocessor == "FCE":
        postprocessor_cfg |= dict(fourier_degree=5, num_reconstr_points=50)
    head_cfg = dict(type=head, postprocessor=postprocessor_cfg, **({} if neck else head_options))
    if loss:
        head_cfg["module_loss"] = dict(type=loss)
    model_cfg = dict(
        type=detector,
        backbone=dict(type="mmdet.ResNet", depth=18, stem_channels=4, base_channels=4),
        neck=dict(neck or default_neck, in_channels=[4, 8, 16, 32]),
        det_head=head_cfg,
        data_preprocessor=dict(type="TextDetDataPreprocessor", mean=[0] * 3, std=[255] * 3),
    )
    return model_cfg | overrides


def build_detector(*args, **kwargs):
    """Build the model of `make_model_config` in evaluation mode."""
    return MODELS.build(make_model_config(*args, **kwargs)).eval()


@torch.no_grad()
def predict_instances(model, image, **metainfo):
    """Return the `pred_instances` for a (3, H, W) uint8 tensor."""
    size = tuple(image.shape[1:])
    sample = TextDetDataSample(metainfo=dict(img_shape=size, ori_shape=size, **metainfo))
    return model.test_step(dict(inputs=[image], data_samples=[sample]))[0].pred_instances


def predict_on_blank_image(model, size=(64, 96), **metainfo):
    """Return the `pred_instances` for a black image of `size` (H, W)."""
    return predict_instances(model, torch.zeros(3, *size, dtype=torch.uint8), **metainfo)
