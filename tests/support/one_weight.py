"""A model with one weight, whose distance to `target` halves at every step, and its config."""

from pathlib import Path

import torch
from mmengine.evaluator import BaseMetric
from mmengine.model import BaseModel
from mmocr.registry import DATASETS, METRICS, MODELS

from holotext_mm import config_path

CONFIG = f"""
_base_ = {str(Path(config_path()).with_name("_base_") / "default_runtime.py")!r}
model = dict(type="OneWeightModel", target=1.0)
train_dataloader = val_dataloader = test_dataloader = dict(
    dataset=dict(type="OnesDataset"),
    sampler=dict(type="DefaultSampler"),
    collate_fn=dict(type="default_collate"),
)
val_evaluator = test_evaluator = dict(type="WeightMetric")
train_cfg = dict(type="ResumableTrainLoop", max_iters=2, val_interval=1)
val_cfg = test_cfg = dict()
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="SGD", lr=0.25))
default_hooks = dict(checkpoint=dict(interval=1))
"""


@MODELS.register_module()
class OneWeightModel(BaseModel):
    def __init__(self, target):
        super().__init__()
        self.target = target
        self.weight = torch.nn.Parameter(torch.zeros(1, 1))

    def forward(self, x, mode):
        output = x @ self.weight
        if mode == "loss":
            return dict(loss=(output - self.target).square().sum())
        return [dict(weight=output.item())]


@MODELS.register_module()
class ExtendedModel(OneWeightModel):
    """Has another parameter before `weight`, which checkpoints of the base class lack."""

    def __init__(self, target):
        super().__init__(target)
        weight = self._parameters.pop("weight")
        self.added = torch.nn.Parameter(torch.zeros(3))
        self.weight = weight

    def _load_from_state_dict(self, state_dict, prefix, *args):
        state_dict.setdefault(f"{prefix}added", torch.zeros(3))
        super()._load_from_state_dict(state_dict, prefix, *args)


@DATASETS.register_module()
class OnesDataset(torch.utils.data.Dataset):
    def __len__(self):
        return 2

    def __getitem__(self, index):
        return dict(x=torch.ones(1))


@METRICS.register_module()
class WeightMetric(BaseMetric):
    default_prefix = "model"

    def process(self, data_batch, data_samples):
        self.results.extend(data_samples)

    def compute_metrics(self, results):
        return results[0]
