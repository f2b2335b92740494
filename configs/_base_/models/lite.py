# The lite network: MobileNetV4 small, a tapered feature pyramid, and word and line kernel maps.
_base_ = "detector.py"

model = dict(
    backbone=dict(
        type="TimmBackbone",
        model_name="mobilenetv4_conv_small.e2400_r224_in1k",
        out_indices=(1, 2, 3, 4),
        remove=["blocks.4"],  # The 960-channel 1x1 block that feeds the classifier.
        freeze=["conv_stem", "bn1"],
    ),
    neck=dict(type="TaperedPyramid", widths=[32, 48, 64, 96]),
    det_head=dict(
        type="CoreHead",
        module_loss=dict(type="CoreLoss"),
        postprocessor=dict(type="CorePostprocessor", level="word"),
    ),
    scales=dict(type="AdaptiveScales"),
)
