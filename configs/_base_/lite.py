# The lite network with a training pipeline and a schedule for a single dataset.
_base_ = ["models/lite.py", "datasets/icdar2015.py", "schedules/muon.py", "default_runtime.py"]

train_pipeline = [
    dict(type="LoadTrainingImage", cache_gb=6),
    dict(type="LoadTextLabels", with_lines=True),
    dict(
        type="RandomTextCrop",
        size=256,
        on_text_prob=0.8,
        text_height=24,
        scale_jitter=0.3,
        aspect_jitter=0.15,
        rotation_prob=0.4,
        max_tilt=15,
    ),
    dict(type="RandomLook"),
    dict(type="CoreTargets"),
    dict(type="PackTextTargets"),
]
train_dataloader = dict(batch_size=12, num_workers=0, dataset=dict(pipeline=train_pipeline))

optim_wrapper = dict(
    optimizer=dict(lr=3e-3, muon_ratio=5, weight_decay=0.02),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.55))),
)
param_scheduler = [
    dict(type="WarmupHoldDecayLR", warmup_ratio=0.01, decay_ratio=0.6, by_epoch=False)
]
auto_scale_lr = dict(base_batch_size=12)
