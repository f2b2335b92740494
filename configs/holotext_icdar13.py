_base_ = "_base_/holotext_vgg16.py"

thresholds = dict(region_thr=0.4, peak_ratio=0.5, outline_thr=0.38, short_doubt=2, min_score=0.88)
model = dict(
    det_head=dict(postprocessor=dict(thresholds, word_gap=0.8, word_dip=0.27, grow=1.2, bridge=16)),
    scales=dict(longest_sides=[192, 480, 960]),  # Some words fill the whole image.
)

# ICDAR 2003 has mostly the same training images, and is the fallback if ICDAR 2013 is absent.
train_dataloader = dict(dataset=dict(sets=[("icdar2013", "icdar2003")]))
val_dataloader = dict(dataset=dict(sets=[("icdar2013", "icdar2003")]))
# icdar2013_full is read if it exists: it names the whole test split beside a partial copy.
test_dataloader = dict(dataset=dict(sets=[("icdar2013_full", "icdar2013")]))
val_evaluator = test_evaluator = [_base_.hmean, dict(type="ProtocolMetric", protocol="deteval")]
train_cfg = dict(max_iters=20000)
