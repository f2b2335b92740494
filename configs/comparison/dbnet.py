# DBNet-R18, with the layers of MMOCR's own config.
_base_ = "db_head.py"

model = dict(
    backbone=dict(
        _delete_=True,
        type="mmdet.ResNet",
        depth=18,
        norm_eval=False,
        init_cfg=dict(type="Pretrained", checkpoint="timm://resnet18.a1_in1k"),
    ),
    neck=dict(_delete_=True, type="FPNC", lateral_channels=256),
    det_head=dict(postprocessor=dict(mask_thr=0.55, unclip_ratio=2.5)),
)
