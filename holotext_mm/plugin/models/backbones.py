"""Backbones. Each downloads its ImageNet weights when training starts, never when it is built."""

import logging
from collections.abc import Sequence
from typing import Any

import torch
from mmengine.logging import print_log
from mmengine.model import BaseModule
from mmocr.registry import MODELS
from torch import Tensor, nn

from holotext_mm.errors import InputError
from holotext_mm.plugin.models.depthwise import replace_depthwise_convs
from holotext_mm.plugin.models.probing import probe_module
from holotext_mm.plugin.models.winograd import WinogradConv


def create_timm_model(model_name: str, **options: Any) -> nn.Module:
    """Call `timm.create_model`, or raise InputError if timm or that model does not exist."""
    try:
        import timm  # An existing MMOCR environment may lack it.
    except ModuleNotFoundError:
        raise InputError("this backbone needs timm: pip install timm") from None
    # A name with a source prefix, such as "hf-hub:", is not in timm's registry.
    if ":" not in model_name and not timm.is_model(model_name):
        raise InputError(f"timm has no model {model_name!r}. timm.list_models() lists them")
    model = timm.create_model(model_name, **options)
    if options.get("pretrained"):
        print_log(f"Loaded the pretrained weights of timm's {model_name}", "current")
    return model


class MaxPool2x2(nn.Module):
    """2x2 max pooling. On a CPU, torch's is ten times slower because it records the indices."""

    def forward(self, x: Tensor) -> Tensor:
        if x.requires_grad or x.is_cuda or torch.jit.is_tracing():
            return nn.functional.max_pool2d(x, 2)
        x = torch.maximum(x[..., :-1:2, :], x[..., 1::2, :])
        return torch.maximum(x[..., :-1:2], x[..., 1::2])


@MODELS.register_module()
class VGG16(BaseModule):
    """The five convolutional stages of VGG-16, at strides 1, 2, 4, 8 and 16.

    Args:
        out_indices: Indices of the stages whose features are returned, from 0 to 4.
        frozen_stages: Number of leading stages whose weights are not trained.
        pretrained: Whether to load ImageNet weights when training starts.
    """

    STAGES = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))  # Channels, convolution count.

    def __init__(
        self,
        out_indices: Sequence[int] = (0, 1, 2, 3, 4),
        frozen_stages: int = 0,
        pretrained: bool = True,
    ) -> None:
        super().__init__()
        self.out_indices, self.pretrained = out_indices, pretrained
        self.stages = nn.ModuleList()
        in_channels = 3
        for index, (out_channels, conv_count) in enumerate(self.STAGES):
            layers: list[nn.Module] = [MaxPool2x2()] if index else []
            for _ in range(conv_count):
                conv_type = nn.Conv2d if in_channels == 3 else WinogradConv
                layers.append(conv_type(in_channels, out_channels, 3, padding=1))
                layers.append(nn.ReLU(inplace=True))
                in_channels = out_channels
            self.stages.append(nn.Sequential(*layers).requires_grad_(index >= frozen_stages))

    def init_weights(self) -> None:
        if self.pretrained:
            weights = create_timm_model("vgg16.tv_in1k", pretrained=True).features.parameters()
            self.load_state_dict(dict(zip(self.state_dict(), weights, strict=True)))

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        memory_format = torch.channels_last if x.is_cuda else torch.contiguous_format
        x = x.contiguous(memory_format=memory_format)
        features = []
        for stage in self.stages:
            x = stage(x)
            features.append(x)
        return tuple(features[index] for index in self.out_indices)


@MODELS.register_module()
class TimmBackbone(BaseModule):
    """Any timm model that supports `features_only`.

    An unknown name in `remove` or `freeze` is only a warning, because a config that swaps the
    backbone inherits both lists from the previous one.

    Args:
        model_name: The model's name in timm, optionally with a tag for its pretrained weights.
        out_indices: Indices of the feature levels to return. None selects timm's default.
        remove: Names of submodules to replace with the identity.
        freeze: Names of submodules whose weights and batch norm statistics are not trained.
        pretrained: Whether to load ImageNet weights when training starts. None means true unless
            `model_name` equals `checkpoint_model_name`.
        checkpoint_model_name: The timm model whose weights the config's `load_from` contains, so
            that ImageNet weights are downloaded only for a different backbone.
    """

    def __init__(
        self,
        model_name: str,
        out_indices: Sequence[int] | None = None,
        remove: Sequence[str] = (),
        freeze: Sequence[str] = (),
        pretrained: bool | None = None,
        checkpoint_model_name: str | None = None,
    ) -> None:
        super().__init__()
        self.model_name = model_name
        self.pretrained = model_name != checkpoint_model_name if pretrained is None else pretrained
        self.timm_options = dict(features_only=True, out_indices=out_indices and tuple(out_indices))
        self.model = create_timm_model(model_name, **self.timm_options)
        remove, freeze = self._filter_submodule_names(remove), self._filter_submodule_names(freeze)
        for name in remove:
            parent_name, _, child_name = name.rpartition(".")
            setattr(self.model.get_submodule(parent_name), child_name, nn.Identity())
        self.frozen_modules = [
            self.model.get_submodule(name).requires_grad_(False) for name in freeze
        ]
        replace_depthwise_convs(self.model)
        self.model.to(memory_format=torch.channels_last)
        if remove:
            try:
                probe_module(self)
            except RuntimeError as error:
                raise InputError(
                    f"{model_name} does not run without {remove}. Set model.backbone.remove=[]"
                ) from error

    def _filter_submodule_names(self, names: Sequence[str]) -> list[str]:
        """Return the `names` that the model has, and log a warning for each other one."""
        submodules = dict(self.model.named_modules())
        for name in names:
            if name not in submodules:
                message = f"{self.model_name} has no submodule {name!r} to remove or freeze"
                print_log(message, "current", logging.WARNING)
        return [name for name in names if name in submodules]

    def train(self, mode: bool = True) -> "TimmBackbone":
        super().train(mode)
        for module in self.frozen_modules:
            module.eval()
        return self

    def init_weights(self) -> None:
        if self.pretrained:
            pretrained_model = create_timm_model(
                self.model_name, pretrained=True, **self.timm_options
            )
            weights = pretrained_model.state_dict()
            self.model.load_state_dict({key: weights[key] for key in self.model.state_dict()})

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.model(x.contiguous(memory_format=torch.channels_last)))
