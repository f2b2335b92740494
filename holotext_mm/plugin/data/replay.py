"""A replay buffer of crops on the GPU, for data loaders that are slower than the training step."""

import inspect
from dataclasses import replace
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from mmengine.logging import print_log
from mmocr.models.textdet.data_preprocessors import TextDetDataPreprocessor
from mmocr.registry import MODELS
from torch import Tensor

from holotext_mm.method.labels import Label
from holotext_mm.plugin.compat.detectors import register_preprocessor_config_filter
from holotext_mm.plugin.data.augmentation import sample_color_matrices
from holotext_mm.plugin.data.collation import StackableSamples
from holotext_mm.plugin.models.loss_terms import StackedTargets

REQUIRED_OPTIONS = {"batch_size", "capacity"}


@MODELS.register_module()
class ReplayPreprocessor(TextDetDataPreprocessor):
    """Stores training crops in a ring buffer on the device, and samples larger batches from it.

    Each sample gets a new shift, new colors and new noise. On a CPU, where the network is
    slower than the data loader, nothing is stored: the loader's batch is augmented and used once.

    The loss then receives stacked target maps instead of data samples. This class behaves as
    MMOCR's `TextDetDataPreprocessor` outside training, with a loss other than HolisticLoss or
    CoreLoss, with `batch_augments`, and for batches that `collate_fn=stack_crops` has not stacked.

    Args:
        batch_size: Crops sampled from the buffer per training step. Its ratio to the data loader's
            batch size is the mean number of times that a crop is used.
        capacity: Number of most recent crops that the buffer holds.
        max_shift: Largest random shift, in pixels. The output is this much smaller than the stored
            crops in width and height.
        max_noise_std: Largest standard deviation of the Gaussian noise, in gray levels.
        replay_on_cpu: Use the buffer on a CPU too.
        **kwargs: Options of `TextDetDataPreprocessor`, such as `mean` and `std`.
    """

    def __init__(
        self,
        batch_size: int,
        capacity: int,
        max_shift: int = 32,
        max_noise_std: float = 8.0,
        replay_on_cpu: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.batch_size = batch_size
        self.capacity = capacity
        self.max_shift = max_shift
        self.max_noise_std = max_noise_std
        self.replay_on_cpu = replay_on_cpu
        self.ring_buffers: list[Tensor] = []  # Images and targets, allocated on the first batch.
        self.received_count = 0
        self.outputs_stacked_targets = False  # Set by a model whose loss accepts them.
        self._has_logged_bypass = False

    def forward(self, data: dict[str, Any], training: bool = False) -> dict[str, Any]:
        if not training:
            return super().forward(data, training)
        samples = data.get("data_samples")
        accepts_targets = self.outputs_stacked_targets and self.batch_augments is None
        if not (accepts_targets and isinstance(samples, StackableSamples)):
            self._log_bypass_once()
            return super().forward(data, training)

        tensors = [data["inputs"], samples.targets]
        uses_buffer = self.device.type != "cpu" or self.replay_on_cpu
        if uses_buffer:
            self._store_batch(tensors)
            tensors, stored_count = self.ring_buffers, min(self.received_count, self.capacity)
            indices = torch.randint(stored_count, (self.batch_size,), device=self.device)
        else:
            indices = torch.arange(len(data["inputs"]))
        bgr_images, maps, offset = self._gather_shifted_crops(tensors, indices)
        inputs = self._augment_colors(bgr_images.flip(1))
        if not self._channel_conversion:
            inputs = inputs.flip(1)
        if self._enable_normalize:
            inputs = (inputs - self.mean) / self.std
        inputs, maps = self._pad_to_size_divisor(inputs, maps.float().contiguous())

        targets = StackedTargets(zip(samples.map_dtypes, maps.unbind(1)))
        targets.stride = inputs.shape[2] // maps.shape[2]
        if not uses_buffer:  # The buffer stores only tensors.
            targets.transcribed = [
                _crop_labels(sample.get("transcribed", []), offset, bgr_images.shape[:1:-1])
                for sample in samples
            ]
        return dict(inputs=inputs, data_samples=targets)

    def _log_bypass_once(self) -> None:
        if not self._has_logged_bypass:
            self._has_logged_bypass = True
            print_log(
                "ReplayPreprocessor passes the data loader's batch on without replay or "
                "augmentation, which need HolisticLoss or CoreLoss and collate_fn=stack_crops",
                "current",
            )

    def _store_batch(self, tensors: list[Tensor]) -> None:
        """Add images and targets to the ring buffers, which are reset if the crop size changes."""
        if not self.ring_buffers or self.ring_buffers[0].shape[1:] != tensors[0].shape[1:]:
            self.received_count = 0
            self.ring_buffers = [
                tensor.new_empty((self.capacity, *tensor.shape[1:]), device=self.device)
                for tensor in tensors
            ]
        crop_count = len(tensors[0])
        slots = (self.received_count + torch.arange(crop_count, device=self.device)) % self.capacity
        for buffer, tensor in zip(self.ring_buffers, tensors):
            buffer[slots] = tensor.to(self.device, non_blocking=True)
        self.received_count += crop_count

    def _gather_shifted_crops(
        self, tensors: list[Tensor], indices: Tensor
    ) -> tuple[Tensor, Tensor, np.ndarray]:
        """Index images and targets, all shifted by one random multiple of the target stride.

        Returns:
            The images, the targets, and the (x, y) shift in pixels.
        """
        images, targets = tensors
        target_stride = images.shape[2] // targets.shape[2]
        shift = np.random.randint(self.max_shift // target_stride + 1, size=2) * target_stride
        batch = []
        for tensor, stride in ((images, 1), (targets, target_stride)):
            top, left = shift // stride
            height, width = (side - self.max_shift // stride for side in tensor.shape[2:])
            batch.append(tensor[indices, :, top : top + height, left : left + width])
        return batch[0], batch[1], shift[::-1]

    def _pad_to_size_divisor(self, inputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Pad the bottom and right edges. Targets get zeros, which have no weight in the loss."""
        bottom, right = (-side % self.pad_size_divisor for side in inputs.shape[2:])
        if not (bottom or right):
            return inputs, targets
        target_stride = inputs.shape[2] // targets.shape[2]
        inputs = F.pad(inputs, (0, right, 0, bottom), value=self.pad_value)
        bottom, right = (
            input_side // target_stride - target_side
            for input_side, target_side in zip(inputs.shape[2:], targets.shape[2:])
        )
        return inputs, F.pad(targets, (0, right, 0, bottom))

    def _augment_colors(self, images: Tensor) -> Tensor:
        """Apply color jitter and noise to (N, 3, H, W) uint8 images. Returns floats in [0, 255]."""
        image_count = len(images)
        matrices = torch.from_numpy(sample_color_matrices(image_count)).float().to(self.device)
        pixels = torch.baddbmm(matrices[..., 3:], matrices[..., :3], images.flatten(2).float())
        noise_std = self.max_noise_std * torch.rand(image_count, 1, 1, device=self.device) ** 3
        pixels = pixels.addcmul(torch.randn_like(pixels[:, :1]), noise_std.to(pixels.dtype))
        return pixels.clamp(0, 255).view(images.shape)


def _crop_labels(labels: list[Label], offset: np.ndarray, size: tuple[int, ...]) -> list[Label]:
    """Return the labels inside the window at (x, y) `offset` of (width, height) `size`, shifted."""
    shifted = (
        replace(label, polygon=label.polygon - offset, chars=label.chars - offset)
        for label in labels
    )
    return [label for label in shifted if ((label.polygon >= 0) & (label.polygon <= size)).all()]


def _remove_inherited_options(config: dict[str, Any]) -> dict[str, Any]:
    """Remove ReplayPreprocessor's options from the config of a type that does not take them.

    mmengine keeps the keys of a base config when a derived config changes only `type`.
    """
    if not config.keys() >= REQUIRED_OPTIONS:
        return config
    name = config.get("type")
    classes = getattr(MODELS.get(name) if isinstance(name, str) else name, "__mro__", ())
    accepted_options = {
        key for cls in classes for key in inspect.signature(cls.__init__).parameters
    }
    unused_options = inspect.signature(ReplayPreprocessor).parameters.keys() - accepted_options
    return {key: value for key, value in config.items() if key not in unused_options}


register_preprocessor_config_filter(_remove_inherited_options)
