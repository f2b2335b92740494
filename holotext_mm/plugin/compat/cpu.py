"""Patches for distributed and mixed-precision training without a GPU."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from mmengine.device import get_device
from mmengine.dist import utils as dist_utils
from mmengine.model import MMDistributedDataParallel
from mmengine.optim import OptimWrapper
from mmengine.registry import MODEL_WRAPPERS
from mmocr.registry import OPTIM_WRAPPERS


def _destroy_gloo_group() -> None:
    """Join gloo's threads. One that frees a tensor during Python's shutdown aborts the process."""
    gc.collect()  # The runner is cyclic garbage, and its model keeps the process group alive.
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


def _init_gloo_group(backend: str, init_backend: str = "torch", **kwargs: Any) -> None:
    torch.distributed.init_process_group(backend="gloo", **kwargs)
    atexit.register(_destroy_gloo_group)


# mmengine selects a CUDA device for every backend, and passes its index to the model wrapper.
if not (
    dist_utils.is_mlu_available() or dist_utils.is_npu_available() or torch.cuda.is_available()
):
    dist_utils._init_dist_pytorch = _init_gloo_group


@MODEL_WRAPPERS.register_module()
class AnyDeviceDataParallel(MMDistributedDataParallel):
    """MMDistributedDataParallel that also accepts a model on the CPU.

    Args:
        module: The model to wrap. The runner supplies it.
        device_ids: GPU indices, which the runner supplies. Ignored for a model on the CPU.
        **kwargs: Options of MMDistributedDataParallel.
    """

    def __init__(self, module: torch.nn.Module, device_ids: list[int], **kwargs: Any) -> None:
        is_on_cpu = next(module.parameters()).device.type == "cpu"
        super().__init__(module=module, device_ids=None if is_on_cpu else device_ids, **kwargs)


class CpuAmpOptimWrapper(OptimWrapper):
    """Mixed-precision training in bfloat16. Registered as AmpOptimWrapper when there is no GPU.

    Args:
        loss_scale: Ignored: bfloat16 has the range of float32, so the loss needs no scaling.
        dtype: Ignored: the reduced precision is always bfloat16.
        **kwargs: Options of OptimWrapper.
    """

    def __init__(self, loss_scale: Any = None, dtype: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)

    @contextmanager
    def optim_context(self, model: torch.nn.Module) -> Iterator[None]:
        with super().optim_context(model), torch.autocast("cpu", torch.bfloat16):
            yield


# mmengine's AmpOptimWrapper rejects a CPU. Reusing its name also covers MMOCR's tools and configs.
if get_device() == "cpu":
    OPTIM_WRAPPERS.register_module("AmpOptimWrapper", module=CpuAmpOptimWrapper)
