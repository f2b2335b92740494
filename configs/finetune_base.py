# Fine-tunes the bundled base model: holotext train finetune_base --data DIRECTORY
_base_ = ["finetune.py", "_base_/models/base_overrides.py"]

load_from = __import__("holotext_mm").weights_path(model="base")
model = dict(neck=_base_.neck, det_head=_base_.det_head)
