_base_ = "_base_/suppression.py"

# The thresholds were tuned for checkpoints/suppression_vgg16.pth.
thresholds = dict(region_thr=0.28, outline_thr=0.45, bridge=8, short_doubt=4, min_score=0.62)
model = dict(
    refiner=dict(region_thr=thresholds["region_thr"]),
    det_head=dict(postprocessor=dict(thresholds, level="line")),
    scales=dict(large=0),
)

train_dataloader = dict(dataset=dict(sets=["msra_td500"]))
val_dataloader = dict(dataset=dict(sets=["msra_td500"]))
test_dataloader = dict(dataset=dict(sets=["msra_td500"]))
val_evaluator = test_evaluator = [_base_.hmean, dict(type="ProtocolMetric", protocol="td500")]
