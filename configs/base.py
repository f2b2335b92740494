# The default model: the lite network with a wider and deeper neck. This config trains it from
# ImageNet weights, on labels alone.
_base_ = ["lite.py", "_base_/models/base_overrides.py"]

model = dict(neck=_base_.neck, det_head=_base_.det_head)
