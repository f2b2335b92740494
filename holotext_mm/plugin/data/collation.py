"""A collate function whose batches pass quickly from a loader process to the training process."""

import copy
import functools
import pickle
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from mmengine.dataset import pseudo_collate
from mmengine.registry import FUNCTIONS
from mmocr.structures import TextDetDataSample
from torch import Tensor
from torch.utils.data import default_collate


class StackableSamples(Sequence[TextDetDataSample]):
    """Data samples whose `gt_maps` have the same names and the same (h, w) shape.

    Between processes, the maps pass as one shared tensor and the rest as one byte string, which is
    unpickled only if a sample is accessed. ReplayPreprocessor needs only the tensor. To any other
    consumer this is an ordinary sequence of samples.

    Args:
        samples: The data samples.
    """

    _pickled_samples: bytes

    def __init__(self, samples: Iterable[TextDetDataSample]) -> None:
        self._samples = list(samples)

    def __len__(self) -> int:
        return len(self._samples)

    def __getitem__(self, index: Any) -> Any:
        return self._samples[index]

    @functools.cached_property
    def map_dtypes(self) -> dict[str, np.dtype]:
        """The original dtype of each target map by name, in the channel order of `targets`."""
        return {name: target.dtype for name, target in sorted(self[0].gt_maps.items())}

    @functools.cached_property
    def targets(self) -> Tensor:
        """The M target maps of all samples, as (N, M, h, w) float16."""
        maps = [[sample.gt_maps[name] for name in self.map_dtypes] for sample in self]
        # torch.stack rejects float16 under bfloat16 autocast on a CPU, so NumPy stacks the maps.
        return torch.from_numpy(np.array(maps, np.float32)).half()

    def __getstate__(self) -> dict[str, Any]:
        samples = [copy.copy(sample) for sample in self]
        for sample in samples:
            sample.gt_maps = {}
        return dict(
            map_dtypes=self.map_dtypes, targets=self.targets, _pickled_samples=pickle.dumps(samples)
        )

    @functools.cached_property
    def _samples(self) -> list[TextDetDataSample]:
        """Restore the samples of an unpickled instance. `__init__` sets them directly."""
        samples = pickle.loads(self._pickled_samples)
        for sample, maps in zip(samples, self.targets.numpy()):
            sample.gt_maps = {
                name: target.astype(dtype)
                for (name, dtype), target in zip(self.map_dtypes.items(), maps)
            }
        return samples


def _are_maps_stackable(samples: Sequence[Any]) -> bool:
    sample_maps = [sample.get("gt_maps") for sample in samples]
    if not all(
        isinstance(maps, dict) and maps.keys() == sample_maps[0].keys() for maps in sample_maps
    ):
        return False
    targets = [target for maps in sample_maps for target in maps.values()]
    are_images = all(isinstance(target, np.ndarray) and target.ndim == 2 for target in targets)
    return are_images and len({target.shape for target in targets}) == 1


@FUNCTIONS.register_module()
def stack_crops(batch: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Collate crops so that they pass between processes as two tensors, which is much faster.

    Every data preprocessor accepts the result, and ReplayPreprocessor needs it in order to replay.

    Args:
        batch: Outputs of `PackTextTargets`.

    Returns:
        `inputs`, (N, 3, H, W) BGR uint8, and `data_samples`, whose target maps pass between
        processes in float16. If the crops have no target maps or differ in size, the output of
        mmengine's `pseudo_collate` instead.
    """
    collated = pseudo_collate(batch)
    images, samples = collated["inputs"], collated["data_samples"]
    if not _are_maps_stackable(samples) or len({image.shape for image in images}) > 1:
        return collated
    return collated | dict(inputs=default_collate(images), data_samples=StackableSamples(samples))
