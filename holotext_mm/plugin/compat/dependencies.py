"""Patches that make MMOCR importable with mmcv-lite and NumPy 2."""

import importlib.util
import sys
import types
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from holotext_mm.errors import InputError


class _CompiledOpsStub(types.ModuleType):
    """Stub for `mmcv._ext`, which MMOCR imports whether or not a model calls it."""

    def __getattr__(self, name: str) -> Callable[..., None]:
        if name.startswith("__"):
            raise AttributeError(name)

        def raise_missing_operator(*args: Any, **kwargs: Any) -> None:
            raise InputError(
                f"this model calls mmcv's compiled operator {name!r}, which mmcv-lite lacks. "
                "Use an environment with the full mmcv."
            )

        return raise_missing_operator


def _install_operators() -> None:
    """Import `mmcv.ops` on the stub, with our replacements for the detectors' operators."""
    from holotext_mm.plugin.compat import operators

    stub = sys.modules["mmcv._ext"] = _CompiledOpsStub("mmcv._ext")
    vars(stub).update(pixel_group=operators.pixel_group, contour_expand=operators.contour_expand)
    ops = importlib.import_module("mmcv.ops")
    del sys.modules["mmcv._ext"]  # mmengine must still detect that the operators are missing.
    # The convolutions are replaced one level higher, so that torchvision supplies the gradients.
    for module, function in (
        (ops.deform_conv, operators.deform_conv2d),
        (ops.modulated_deform_conv, operators.modulated_deform_conv2d),
    ):
        setattr(module, function.__name__, function)
        setattr(ops, function.__name__, function)


if importlib.util.find_spec("mmcv._ext") is None:
    _install_operators()

# NumPy 2 removed these. imgaug reads `sctypes`; FCENet and TextDetRandomCropFlip read `int0`.
vars(np).setdefault(
    "sctypes",
    {
        "int": [np.int8, np.int16, np.int32, np.int64],
        "uint": [np.uint8, np.uint16, np.uint32, np.uint64],
        "float": [np.float16, np.float32, np.float64],
    },
)
vars(np).setdefault("int0", np.intp)

# mmengine reloads pkg_resources for every `mmocr::` base config, which repeats this warning.
# setup.py already has the setuptools pin that the warning recommends.
warnings.filterwarnings("ignore", "pkg_resources is deprecated")
