"""The transform for images without labels."""

import numpy as np
from mmcv.transforms import BaseTransform
from mmocr.registry import TRANSFORMS

from holotext_mm.plugin.data.instances import Results


@TRANSFORMS.register_module()
class MarkUnlabeled(BaseTransform):
    """Zeroes the loss weights that CoreTargets generated, so only a teacher supervises the crop.

    It goes between CoreTargets and PackTextTargets, in a config that trains a Distiller.
    """

    def transform(self, results: Results) -> Results:
        maps = results["gt_maps"]
        weights = {name: np.zeros_like(maps[name]) for name in maps if name.endswith("_weight")}
        return results | dict(gt_maps=maps | weights)
