# The lite network. All configs in this directory share its crops, optimizer, time and test size.
_base_ = "../_base_/lite.py"

model = dict(
    det_head=dict(postprocessor=dict(word_thr=0.5, word_score=0.7, plain_score=0.7, grow=1.2)),
    scales=dict(_delete_=True, type="FixedScales", longest_sides=[1280]),
)
# max_minutes ends the run, which then validates once.
train_cfg = dict(max_minutes=40, max_iters=1_000_000, val_interval=1_000_000)
