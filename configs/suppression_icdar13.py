_base_ = "_base_/suppression.py"

# The thresholds were tuned for checkpoints/suppression_vgg16.pth.
thresholds = dict(region_thr=0.35, outline_thr=0.25, short_doubt=2, min_score=0.67)
model = dict(
    refiner=dict(region_thr=thresholds["region_thr"]),
    det_head=dict(postprocessor=dict(thresholds, word_gap=0.6, word_dip=0.15)),
)

# ICDAR 2003 has mostly the same training images, and is the fallback if ICDAR 2013 is absent.
train_dataloader = dict(dataset=dict(sets=[("icdar2013", "icdar2003")]))
val_dataloader = dict(dataset=dict(sets=[("icdar2013", "icdar2003")]))
# icdar2013_full is read if it exists: it names the whole test split beside a partial copy.
test_dataloader = dict(dataset=dict(sets=[("icdar2013_full", "icdar2013")]))
val_evaluator = test_evaluator = [_base_.hmean, dict(type="ProtocolMetric", protocol="deteval")]
