"""The feature pyramid of the bundled models."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from mmengine.model import BaseModule
from mmocr.registry import MODELS
from torch import Tensor, nn


def build_conv_block(in_channels: int, out_channels: int, kernel_size: int) -> nn.Sequential:
    """Return a convolution that keeps the resolution, followed by batch norm and ReLU."""
    conv = nn.Conv2d(in_channels, out_channels, kernel_size, padding=kernel_size // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(out_channels), nn.ReLU(inplace=True))


class ResidualBlock(nn.Module):
    """A fused inverted bottleneck, initialized to the identity.

    It has no depthwise convolution, because dense convolutions are the most efficient on a CPU.
    """

    def __init__(self, channels: int, hidden_channels: int) -> None:
        super().__init__()
        self.expand = build_conv_block(channels, hidden_channels, 3)
        self.project = build_conv_block(hidden_channels, channels, 1)[:2]  # Without the ReLU.
        nn.init.zeros_(self.project[1].weight)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.project(self.expand(x))


@MODELS.register_module()
class TaperedPyramid(BaseModule):
    """A top-down feature pyramid with fewer channels at finer levels, where they cost the most.

    It returns only the finest level. Each level must have twice the resolution of the next.

    Args:
        in_channels: Channel count of each backbone level, finest first. Inferred by
            HolisticTextDetector.
        widths: Channel count of each pyramid level, finest first.
        blocks: For each level, the hidden channel count of each of its residual blocks. None means
            no residual blocks.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        widths: Sequence[int],
        blocks: Sequence[Sequence[int]] | None = None,
    ) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            nn.Sequential(*(ResidualBlock(width, hidden_width) for hidden_width in hidden_widths))
            for width, hidden_widths in zip(widths, blocks or [()] * len(widths), strict=True)
        )
        self.laterals = nn.ModuleList(
            build_conv_block(channels, width, 1)
            for channels, width in zip(in_channels, widths, strict=True)
        )
        # Each of these reduces a level to the channel count of the next finer level.
        self.mixers = nn.ModuleList(
            build_conv_block(width, finer_width, 3)
            for width, finer_width in zip(widths, [widths[0], *widths])
        )
        self.to(memory_format=torch.channels_last)

    def forward(self, features: Sequence[Tensor]) -> tuple[Tensor]:
        x = None
        levels = list(zip(features, self.laterals, self.blocks, self.mixers))
        for feature, lateral, blocks, mixer in reversed(levels):
            merged = lateral(feature)
            if x is not None:
                merged = merged + F.interpolate(x, scale_factor=2.0)
            x = mixer(blocks(merged))
        return (x,)
