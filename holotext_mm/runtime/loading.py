"""Loading a model from an ONNX export, or from a config and a torch checkpoint."""

import os
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from holotext_mm.errors import InputError
from holotext_mm.paths import resolve_model_path
from holotext_mm.runtime.model import ExportedModel

_Instance = TypeVar("_Instance")


class CheckpointSource(NamedTuple):
    """The arguments of `from_checkpoint` that select a model."""

    config: str | os.PathLike[str]
    checkpoint: str | os.PathLike[str]


ModelSource = str | os.PathLike[str] | CheckpointSource | None


class ModelSession(Protocol):
    """The members of `runtime.session.Session` that schedule work on the CPU cores."""

    core_count: int

    def track_active_thread(self) -> AbstractContextManager[None]: ...


class Model(Protocol):
    """The interface that `ExportedModel` and `plugin.deploy.torch_model.TorchModel` share."""

    pipeline: Any
    output_names: list[str]

    @property
    def session(self) -> ModelSession: ...

    def run_network(self, image: np.ndarray) -> dict[str, np.ndarray]: ...


def load_model(model: ModelSource, device: str, threads: int | None) -> Model:
    """Load an export into ONNX Runtime, or a `CheckpointSource` into torch.

    Raises:
        InputError: A file is invalid, or a checkpoint was given without the `train` extra.
    """
    if not isinstance(model, CheckpointSource):
        return ExportedModel(resolve_model_path(model), device, threads)
    try:
        # The only import of the plugin from below it. An export needs neither it nor torch.
        from holotext_mm.plugin.deploy.torch_model import TorchModel
    except ModuleNotFoundError as error:
        raise InputError(
            f"running a checkpoint needs {error.name}. Install the training dependencies: "
            'pip install ".[train]"'
        ) from error
    return TorchModel(os.fspath(model.config), os.fspath(model.checkpoint), device, threads)


class FromCheckpointMixin:
    """Adds `from_checkpoint` to a class whose first constructor parameter is a `ModelSource`."""

    @classmethod
    def from_checkpoint(
        cls: type[_Instance],
        config: str | os.PathLike[str],
        checkpoint: str | os.PathLike[str],
        **options: Any,
    ) -> _Instance:
        """Create an instance that runs a checkpoint through torch. It needs the `train` extra.

        Args:
            config: The path of a config, a bundled name such as "holotext_icdar15", or "mmocr::"
                and a path within MMOCR's configs. A config is Python code, which is executed.
            checkpoint: The path or URL of the weights.
            **options: The other parameters of the constructor. `device` is any torch device, and
                `threads` sets torch's thread count for the whole process.
        """
        constructor: Any = cls
        return constructor(CheckpointSource(config, checkpoint), **options)
