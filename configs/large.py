# The teacher of distillation.py: ConvNeXt tiny with a wide neck, from ImageNet weights.
_base_ = "lite.py"

model = dict(
    data_preprocessor=dict(batch_size=64, capacity=4000),
    backbone=dict(
        model_name="convnext_tiny.fb_in22k", out_indices=(0, 1, 2, 3), remove=[], freeze=[]
    ),
    neck=dict(widths=[96, 128, 192, 256], blocks=[[96], [128], [192] * 2, [384] * 2]),
)
train_dataloader = dict(
    batch_size=24,
    num_workers=12,
    dataset=dict(datasets=[*_base_.standard_datasets, *_base_.extra_datasets]),
)
train_cfg = dict(max_iters=20000, val_interval=20000)
optim_wrapper = dict(
    optimizer=dict(lr=8e-4, muon_ratio=5, weight_decay=0.03),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.3))),
)
param_scheduler = [
    dict(type="WarmupHoldDecayLR", warmup_ratio=0.03, decay_ratio=0.8, by_epoch=False)
]
auto_scale_lr = dict(base_batch_size=24)
