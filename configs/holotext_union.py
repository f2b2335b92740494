# Yao et al.'s protocol: one network on the union of three datasets, here with rendered text.
# Test its checkpoint with the config of each dataset.
_base_ = "holotext_icdar15.py"

# Each entry is a dataset and its repeat count. Of a tuple, the first dataset that exists is read.
# `holotext label_chars` creates the datasets that end in _chars.
repeat_counts = [
    (("icdar2013", "icdar2003"), 12),
    (("icdar2015_chars", "icdar2015"), 5),
    (("msra_td500_chars", "msra_td500"), 10),
]
real_datasets = [
    dict(
        type="RepeatDataset",
        times=times,
        dataset=dict(_base_.train_dataloader.dataset, sets=[names]),
    )
    for names, times in repeat_counts
]
rendered_dataset = dict(
    type="RenderedScenes",
    length=3500,
    renderer=dict(
        size=(416, 416),
        kinds=dict(scene=0.64, advert=0.1, page=0.03, lone=0.06, huge=0.1, clutter=0.07),
        scripts=dict(latin=0.85, chinese=0.15),
    ),
    background_datasets=["icdar2015", "msra_td500"],
    pipeline=[_base_.labels, _base_.look, *_base_.finish],
)
train_dataloader = dict(
    dataset=dict(_delete_=True, type="ConcatDataset", datasets=[*real_datasets, rendered_dataset])
)
train_cfg = dict(max_iters=60000)
