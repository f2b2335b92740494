# For testing on COCO-Text. As in the paper, the model trains on the union of three other datasets.
_base_ = "holotext_union.py"

model = dict(scales=dict(longest_sides=[480, 960], large=28))

test_dataloader = dict(dataset=dict(sets=["cocotext"]))
test_evaluator = [_base_.hmean, dict(type="ProtocolMetric", protocol="cocotext")]
