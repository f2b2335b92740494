# The lite model. This config trains it from ImageNet weights, on labels alone.
_base_ = ["_base_/lite.py", "_base_/datasets/mixed.py"]

loss_weights = dict(char=2, margin=0.8, direction=0.4)
model = dict(
    # On a GPU, each iteration samples 80 crops from a replay buffer to which the loader adds 10.
    data_preprocessor=dict(type="ReplayPreprocessor", batch_size=80, capacity=3000),
    det_head=dict(module_loss=dict(focus=2, rotated_weight=4, weights=loss_weights)),
)

train_dataloader = dict(
    batch_size=10,
    num_workers=4,
    collate_fn=dict(type="stack_crops"),
    dataset=dict(_delete_=True, type="ConcatDataset", datasets=_base_.standard_datasets),
)
val_dataloader = dict(dataset=dict(sets=["icdar2015", "totaltext", "pages_web"]))
test_evaluator = [_base_.hmean, dict(type="ProtocolMetric", protocol="deteval")]
train_cfg = dict(max_iters=20000, val_interval=20000)
optim_wrapper = dict(optimizer=dict(lr=2e-3))
auto_scale_lr = dict(base_batch_size=10)
