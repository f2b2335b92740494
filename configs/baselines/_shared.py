# This plugin's runtime, training loop, dataset and metric, with MMOCR's optimizer.
_base_ = [
    "../_base_/default_runtime.py",
    "../_base_/schedules/muon.py",
    "../_base_/datasets/icdar2015.py",
]

# Each MMOCR model defines its own test_pipeline, and mmengine rejects a key that two bases define.
_base_.pop("test_pipeline")

optim_wrapper = dict(
    _delete_=True,
    type="OptimWrapper",
    optimizer=dict(type="SGD", lr=0.007, momentum=0.9, weight_decay=1e-4),
)
# Linear decay. MMOCR's PolyLR (power 0.9) would keep its minimum if a resumed run is extended.
param_scheduler = [
    dict(type="WarmupHoldDecayLR", warmup_ratio=0.0, decay_ratio=1.0, by_epoch=False)
]
