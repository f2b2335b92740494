# Wang et al.'s network on the datasets of holotext_union.py, from Yao et al.'s backbone.
# Test its checkpoint with suppression_td500.py or suppression_icdar13.py.
_base_ = "_base_/suppression.py"

load_from = "checkpoints/holotext_vgg16.pth"
model = dict(backbone=dict(frozen_stages=3, pretrained=False))

# The loss weights text by its area, so most crops are small and rescaled around a word. Otherwise
# letters larger than the receptive field would dominate it.
crop = dict(_base_.crop, size=288, on_text_prob=0.7, text_height=26)
# Each entry is a dataset, its repeat count and the longest side of its images before the crop.
# Of a tuple, the first dataset that exists is read.
dataset_options = [
    (("icdar2013", "icdar2003"), 14, 640),
    ("icdar2015", 2, 1280),
    ("msra_td500", 16, 800),
]
real_datasets = []
for names, times, side in dataset_options:
    pipeline = [_base_.load, _base_.labels, dict(crop, longest_side=side), _base_.look]
    dataset = dict(_base_.train_dataloader.dataset, sets=[names], pipeline=pipeline + _base_.finish)
    real_datasets.append(dict(type="RepeatDataset", times=times, dataset=dataset))
rendered_dataset = dict(
    type="RenderedScenes",
    length=2200,
    renderer=dict(
        size=(288, 288),
        kinds=dict(scene=0.76, advert=0.08, page=0.03, lone=0.06, huge=0.02, clutter=0.05),
        scripts=dict(latin=0.75, chinese=0.25),
    ),
    background_datasets=["icdar2015", "msra_td500"],
    pipeline=[_base_.labels, _base_.look, *_base_.finish],
)
train_dataloader = dict(
    dataset=dict(_delete_=True, type="ConcatDataset", datasets=[*real_datasets, rendered_dataset])
)

# An AdamW step changes a side output by up to lr times the sum of its input features. In that
# backbone the sum is about 200, 800 and 9,000 at stages 3 to 5, so the last two side outputs
# would oscillate at the full learning rate.
lr_multipliers = {"det_head.sides.1": dict(lr_mult=0.2), "det_head.sides.2": dict(lr_mult=0.02)}
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=lr_multipliers))
