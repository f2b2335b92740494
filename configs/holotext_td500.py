_base_ = "_base_/holotext_vgg16.py"

thresholds = dict(region_thr=0.2, outline_thr=0.5, short_doubt=3, min_score=0.8)
model = dict(det_head=dict(postprocessor=dict(thresholds, level="line")))

train_dataloader = dict(dataset=dict(sets=["msra_td500"]))
val_dataloader = dict(dataset=dict(sets=["msra_td500"]))
test_dataloader = dict(dataset=dict(sets=["msra_td500"]))
val_evaluator = test_evaluator = [_base_.hmean, dict(type="ProtocolMetric", protocol="td500")]
train_cfg = dict(max_iters=20000)
