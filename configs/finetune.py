# Fine-tunes the bundled lite model on your own labels: holotext train finetune --data DIRECTORY
_base_ = "_base_/lite.py"

load_from = __import__("holotext_mm").weights_path(model="lite")
model = dict(backbone=dict(checkpoint_model_name=_base_.model.backbone.model_name))

# Few crops are rotated, because a short run gains more from the dataset's own orientations.
train_pipeline = [
    dict(step, rotation_prob=0.1) if step["type"] == "RandomTextCrop" else step
    for step in _base_.train_pipeline
]
train_dataloader = dict(dataset=dict(sets=["mine"], pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(sets=["mine"]))
test_dataloader = dict(dataset=dict(sets=["mine"]))

train_cfg = dict(max_iters=400, val_interval=400)
optim_wrapper = dict(optimizer=dict(lr=8e-4))
param_scheduler = [
    dict(type="WarmupHoldDecayLR", warmup_ratio=0.05, decay_ratio=0.8, by_epoch=False)
]
