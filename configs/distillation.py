# Continues both bundled models together, on labels and on the maps of large.py's checkpoint.
# The run writes base_iter_N.pth and lite_iter_N.pth into its work directory.
_base_ = "large.py"

detectors = {
    name: __import__("mmengine").Config.fromfile(__import__("holotext_mm").config_path(name)).model
    for name in ("large", "base", "lite")
}
model = dict(
    _delete_=True,
    type="Distiller",
    data_preprocessor=dict(_base_.model.data_preprocessor, batch_size=128, capacity=6000),
    teacher=detectors["large"],
    students=dict(base=detectors["base"], lite=detectors["lite"]),
)
del detectors
for student in model["students"].values():
    student["backbone"]["pretrained"] = False  # The hook below loads their weights.

# Each entry is a dataset without labels, the longest side to which its images are scaled, and its
# repeat count. Only the teacher supervises these.
unlabeled_repeat_counts = [
    ("pool_vietnamese", 560, 4),
    ("pool_kannada", 560, 4),
    ("pool_coco", 560, 2),
    ("pool_memes", 560, 4),
    ("pool_covers", 560, 2),
    ("pool_posters", 560, 2),
    ("pool_books", 560, 4),
    ("pool_scans", 1000, 8),
]
unlabeled_datasets = [
    dict(
        type="RepeatDataset",
        times=times,
        dataset=dict(
            _base_.training_split,
            sets=[name],
            pipeline=[
                _base_.load,
                _base_.labels,
                dict(_base_.photo_crop, longest_side=longest_side),
                _base_.look,
                dict(type="CoreTargets"),
                dict(type="MarkUnlabeled"),
                dict(type="PackTextTargets"),
            ],
        ),
    )
    for name, longest_side, times in unlabeled_repeat_counts
]
train_dataloader = dict(
    batch_size=32,
    num_workers=14,
    dataset=dict(datasets=[*_base_.train_dataloader.dataset.datasets, *unlabeled_datasets]),
)

val_cfg = val_dataloader = val_evaluator = None
test_cfg = test_dataloader = test_evaluator = None
initial_weights = dict(
    type="StudentCheckpointHook",
    teacher="work_dirs/large/iter_20000.pth",
    students={
        name: __import__("holotext_mm").weights_path(model=name) for name in ("base", "lite")
    },
)
custom_hooks = [initial_weights, *_base_.custom_hooks]
optim_wrapper = dict(
    optimizer=dict(lr=8e-4, muon_ratio=4),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.7))),
)
auto_scale_lr = dict(base_batch_size=32)
