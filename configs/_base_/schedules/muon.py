train_cfg = dict(type="ResumableTrainLoop", max_iters=40000, val_interval=2000)
val_cfg = dict(type="ValLoop")
test_cfg = dict(type="TestLoop")

optim_wrapper = dict(
    type="OptimWrapper",
    optimizer=dict(type="MuonAdamW", lr=1e-3, muon_ratio=4, weight_decay=0.01),
    clip_grad=dict(max_norm=10),
)
# The warm-up and the decay are fractions of train_cfg.max_iters.
param_scheduler = [
    dict(type="WarmupHoldDecayLR", warmup_ratio=0.02, decay_ratio=0.5, by_epoch=False)
]
auto_scale_lr = dict(base_batch_size=8)
