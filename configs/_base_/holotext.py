# Yao et al.'s detector on ICDAR 2015, with the postprocessor's default thresholds.
_base_ = ["models/holotext.py", "datasets/icdar2015.py", "schedules/muon.py", "default_runtime.py"]

# The transforms have names, so that a derived config can replace one of them.
load = dict(type="LoadTrainingImage", cache_dir="work_dirs/decoded")
labels = dict(type="LoadTextLabels")
crop = dict(
    type="RandomTextCrop",
    size=416,
    longest_side=1024,
    on_text_prob=0.6,
    text_height=32,
    scale_jitter=0.4,
    aspect_jitter=0.1,
    rotation_prob=0.15,
    rotation_steps=36,
    max_tilt=12,
)
# Photometric augmentation. The color jitter is weak, because ReplayPreprocessor adds more.
look = dict(
    type="RandomLook", strength=0.3, invert_prob=0, blur_prob=0.15, haze_prob=0.15, jpeg_prob=0.25
)
finish = [dict(type="HolisticTargets"), dict(type="PackTextTargets")]
train_dataloader = dict(dataset=dict(pipeline=[load, labels, crop, look, *finish]))
