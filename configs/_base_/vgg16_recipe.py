# The training recipe of both papers' VGG16 networks.
_base_ = "holotext.py"

# On a GPU, each iteration samples 32 crops from a replay buffer to which the loader adds 8.
# On a CPU, it trains on the loader's 8.
model = dict(
    data_preprocessor=dict(type="ReplayPreprocessor", batch_size=32, capacity=2000),
    det_head=dict(module_loss=dict(max_beta=0.6)),
)
train_dataloader = dict(batch_size=8, num_workers=6, collate_fn=dict(type="stack_crops"))

optim_wrapper = dict(optimizer=dict(lr=6e-4, muon_ratio=3, weight_decay=0.03))
param_scheduler = [
    dict(type="WarmupHoldDecayLR", warmup_ratio=0.02, decay_ratio=0.8, by_epoch=False)
]
