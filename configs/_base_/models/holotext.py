# Yao et al., "Scene Text Detection via Holistic, Multi-Channel Prediction".
_base_ = "detector.py"

model = dict(
    backbone=dict(type="VGG16"),
    det_head=dict(
        type="SideOutputHead",
        module_loss=dict(type="HolisticLoss"),
        postprocessor=dict(type="GraphPartitionPostprocessor", level="word", text_repr_type="quad"),
    ),
    scales=dict(type="FixedScales", longest_sides=[480, 960]),
)
