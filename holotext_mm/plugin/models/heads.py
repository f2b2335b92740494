"""Heads that convert features to named maps. Each map is (N, h, w), at its own resolution."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from mmocr.models.textdet.heads import BaseTextDetHead
from mmocr.registry import MODELS
from torch import Tensor, nn

from holotext_mm.plugin.models.maps import Features, TensorMaps, get_feature_levels, resize_maps


@MODELS.register_module()
class SideOutputHead(BaseTextDetHead):
    """The head of HED (holistically-nested edge detection), which both papers use.

    A 1x1 convolution per feature level predicts a side output for each map. The side outputs are
    upsampled to the finest level and fused by another 1x1 convolution per map.

    The region and character maps are logits. The orientation map is theta / pi + 0.5, with period
    1. In training, "<map>_sides" holds the side outputs, (N, levels, h, w).

    Args:
        in_channels: Channel count of each feature level, finest first. Inferred by
            HolisticTextDetector.
        maps: The maps to predict, out of "region", "char" and "orientation".
        **kwargs: `module_loss`, `postprocessor` and `init_cfg`, as in MMOCR's BaseTextDetHead.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        maps: Sequence[str] = ("region", "char", "orientation"),
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.maps = maps
        level_count = len(in_channels)
        self.sides = nn.ModuleList(nn.Conv2d(channels, len(maps), 1) for channels in in_channels)
        self.fusions = nn.ModuleDict({name: nn.Conv2d(level_count, 1, 1) for name in maps})
        for side_conv in self.sides:
            nn.init.normal_(side_conv.weight, std=1e-4)
            nn.init.zeros_(side_conv.bias)
        for name, fusion_conv in self.fusions.items():
            # The initial prediction is "no text" and "horizontal". The orientation has a range
            # of 1, whereas logits have a range of about 10.
            gain, bias = (0.1, 0.5) if name == "orientation" else (1, -1.5)
            nn.init.constant_(fusion_conv.weight, gain / level_count)
            nn.init.constant_(fusion_conv.bias, bias)

    def forward(self, features: Features, data_samples: Any = None) -> TensorMaps:
        levels = zip(self.sides, get_feature_levels(features), strict=True)
        finest, *coarser = (side_conv(x) for side_conv, x in levels)
        upsampled = (resize_maps(x, finest.shape[2:]) for x in coarser)
        side_outputs = torch.stack([finest, *upsampled], dim=2)  # (N, maps, levels, h, w)
        maps = {}
        for index, name in enumerate(self.maps):
            maps[name] = self.fusions[name](side_outputs[:, index])[:, 0]
            if self.training:
                maps[f"{name}_sides"] = side_outputs[:, index]
        return maps

    def activate(self, maps: TensorMaps, size: Sequence[int]) -> TensorMaps:
        """Convert the output of `forward` to the layers of `method.maps.Maps`, at `size` (H, W)."""
        layers = {name: layer for name, layer in maps.items() if name != "orientation"}
        if "orientation" in maps:
            doubled_angle = (maps["orientation"] - 0.5) * 2 * torch.pi
            layers |= dict(cos=doubled_angle.cos(), sin=doubled_angle.sin())
        layers = {name: resize_maps(layer[:, None], size)[:, 0] for name, layer in layers.items()}
        return {name: layer.sigmoid() if name in maps else layer for name, layer in layers.items()}


@MODELS.register_module()
class CoreHead(BaseTextDetHead):
    """The head of the bundled models: text kernels, their margins, characters and orientation.

    It uses only the finest feature level. At any stride of that level, the word, line and
    character maps have stride 2, because they must separate neighbors, and the others have stride
    4. `method.maps.Maps` defines each map.

    Args:
        in_channels: Channel count of each feature level, finest first. Inferred by
            HolisticTextDetector.
        **kwargs: `module_loss`, `postprocessor` and `init_cfg`, as in MMOCR's BaseTextDetHead.
    """

    STRIDE = 4
    FINE_MAPS = ("word", "line", "char")
    COARSE_MAPS = ("region", "word_margin", "line_margin", "cos", "sin")
    DIRECTION_MAPS = ("dx", "dy")

    def __init__(self, in_channels: Sequence[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.feature_stride = self.STRIDE  # `connect_head` sets the inferred value.
        # A fine map is the sum of `smooth`, upsampled bilinearly, and `detail`, pixel-shuffled.
        self.smooth = nn.Conv2d(in_channels[0], len(self.FINE_MAPS), 1)
        self.detail = nn.Conv2d(in_channels[0], 4 * len(self.FINE_MAPS), 1, bias=False)
        self.coarse = nn.Conv2d(in_channels[0], len(self.COARSE_MAPS), 1)
        self.direction = nn.Conv2d(in_channels[0], len(self.DIRECTION_MAPS), 1, bias=False)
        nn.init.zeros_(self.detail.weight)
        nn.init.zeros_(self.direction.weight)
        # The initial prediction is "no text", "horizontal" and margins of exp(1.8) = 6 pixels.
        with torch.no_grad():
            self.smooth.bias.copy_(torch.tensor([-2, -2, 0]))
            self.coarse.bias.copy_(torch.tensor([-2, 1.8, 1.8, 0.7, 0]))

    def forward(self, features: Features, data_samples: Any = None) -> TensorMaps:
        x = get_feature_levels(features)[0]
        convs = (self.smooth, self.detail, self.coarse, self.direction)
        # One concatenated convolution reads the features only once.
        outputs = F.conv2d(x, torch.cat([conv.weight for conv in convs])).float().contiguous()
        if self.feature_stride < self.STRIDE:
            outputs = F.avg_pool2d(outputs, self.STRIDE // self.feature_stride)
        elif self.feature_stride > self.STRIDE:
            scale_factor = self.feature_stride / self.STRIDE
            outputs = F.interpolate(outputs, scale_factor=scale_factor, mode="bilinear")
        smooth, detail, coarse, direction = outputs.split([conv.out_channels for conv in convs], 1)
        smooth = smooth + self.smooth.bias[:, None, None]
        fine = F.interpolate(smooth, scale_factor=2.0, mode="bilinear") + F.pixel_shuffle(detail, 2)
        coarse = coarse + self.coarse.bias[:, None, None]
        names = self.FINE_MAPS + self.COARSE_MAPS + self.DIRECTION_MAPS
        return dict(zip(names, (*fine.unbind(1), *coarse.unbind(1), *direction.unbind(1))))

    def _load_from_state_dict(self, state_dict: dict[str, Tensor], prefix: str, *args: Any) -> None:
        """Migrate a checkpoint that has no direction layer. Zeros treat all text as upright."""
        state_dict.setdefault(f"{prefix}direction.weight", torch.zeros_like(self.direction.weight))
        super()._load_from_state_dict(state_dict, prefix, *args)

    def activate(self, maps: TensorMaps, size: Sequence[int]) -> TensorMaps:
        """Convert the output of `forward` to the layers of `method.maps.Maps`, without resizing."""
        return maps | {name: maps[name].sigmoid() for name in (*self.FINE_MAPS, "region")}
