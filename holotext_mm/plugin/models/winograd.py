"""Winograd 3x3 convolutions, which are twice as fast on a CPU at VGG's channel counts.

F(4x4, 3x3) is written as matrix products: 36 multiplications per 4x4 output tile instead of 144
(Lavin and Gray, CVPR 2016). Layers with few channels use NNPACK instead if they need no gradient.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

# With more input channels, the matrix products are faster than NNPACK.
MAX_NNPACK_CHANNELS = 128


def _expand_to_2d(transform: Tensor) -> Tensor:
    """Return the matrix that applies a 1D `transform` along both axes of a flattened tile."""
    return torch.kron(transform, transform).float()


def _build_transforms() -> tuple[Tensor, Tensor, Tensor]:
    """Return the transforms of input tiles (36, 36), kernels (36, 9) and output tiles (16, 36).

    Polynomials are evaluated at five points and at infinity, multiplied, and interpolated.
    """
    points = torch.tensor([0, 1, -1, 2, -0.5], dtype=torch.float64)
    input_matrix, kernel_matrix, output_matrix = (
        torch.cat([torch.vander(points, size, increasing=True), torch.eye(size)[-1:]])
        for size in (6, 3, 4)
    )
    return (
        _expand_to_2d(input_matrix.inverse().T.contiguous()),
        _expand_to_2d(kernel_matrix),
        _expand_to_2d(output_matrix).T,
    )


INPUT_TRANSFORM, KERNEL_TRANSFORM, OUTPUT_TRANSFORM = _build_transforms()


class _WinogradConvFunction(torch.autograd.Function):
    """Convolves (N, H, W, C) with (K, C, 3, 3) into (N, H, W, K). H and W are multiples of 4."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        batch_size, height, width, in_channels = x.shape
        tiles = F.pad(x, (0, 0, 1, 1, 1, 1)).unfold(1, 6, 4).unfold(2, 6, 4)  # 6x6, at stride 4.
        tiles = tiles.permute(4, 5, 0, 1, 2, 3).reshape(36, -1)
        tiles = (INPUT_TRANSFORM @ tiles).view(36, -1, in_channels)
        kernels = (KERNEL_TRANSFORM @ weight.reshape(-1, 9).T).view(36, -1, in_channels)
        ctx.save_for_backward(tiles, kernels)
        output = OUTPUT_TRANSFORM @ (tiles @ kernels.mT).view(36, -1)
        output = output.view(4, 4, batch_size, height // 4, width // 4, -1)
        return output.permute(2, 3, 0, 4, 1, 5).reshape(batch_size, height, width, -1)

    @staticmethod
    def backward(ctx: Any, grad_output: Tensor) -> tuple[Tensor | None, Tensor]:
        tiles, kernels = ctx.saved_tensors
        batch_size, height, width, out_channels = grad_output.shape
        row_count, column_count, in_channels = height // 4, width // 4, tiles.shape[2]
        grad_output = grad_output.reshape(batch_size, row_count, 4, column_count, 4, out_channels)
        grad_output = grad_output.permute(2, 4, 0, 1, 3, 5).reshape(16, -1)
        grad_products = (OUTPUT_TRANSFORM.T @ grad_output).view(36, -1, out_channels)

        grad_kernels = (grad_products.mT @ tiles).view(36, -1)
        grad_weight = (grad_kernels.T @ KERNEL_TRANSFORM).view(out_channels, in_channels, 3, 3)
        if not ctx.needs_input_grad[0]:
            return None, grad_weight

        grad_tiles = INPUT_TRANSFORM.T @ (grad_products @ kernels).view(36, -1)
        grad_tiles = grad_tiles.view(6, 6, batch_size, row_count, column_count, in_channels)
        grad_tiles = grad_tiles.permute(2, 3, 0, 4, 1, 5)
        # Each 6x6 tile overlaps the tiles below and to the right by two pixels.
        grad_padded = grad_products.new_zeros(
            batch_size, row_count + 1, 4, column_count + 1, 4, in_channels
        )
        grad_padded[:, :-1, :, :-1] = grad_tiles[:, :, :4, :, :4]
        grad_padded[:, 1:, :2, :-1] += grad_tiles[:, :, 4:, :, :4]
        grad_padded[:, :-1, :, 1:, :2] += grad_tiles[:, :, :4, :, 4:]
        grad_padded[:, 1:, :2, 1:, :2] += grad_tiles[:, :, 4:, :, 4:]
        grad_padded = grad_padded.view(batch_size, height + 4, width + 4, in_channels)
        return grad_padded[:, 1:-3, 1:-3], grad_weight


class WinogradConv(nn.Conv2d):
    """A 3x3 Conv2d with padding 1 that uses Winograd's algorithm for float32 inputs on a CPU."""

    def forward(self, x: Tensor) -> Tensor:
        if x.device.type != "cpu" or x.dtype != torch.float32 or torch.jit.is_tracing():
            return super().forward(x)
        needs_gradient = torch.is_grad_enabled() and (x.requires_grad or self.weight.requires_grad)
        if not needs_gradient and x.shape[1] <= MAX_NNPACK_CHANNELS and torch._nnpack_available():
            # NNPACK is faster on single images than on a batch.
            outputs = [
                torch._nnpack_spatial_convolution(image, self.weight, self.bias, [1, 1])
                for image in x.contiguous().split(1)
            ]
            return torch.cat(outputs) if len(outputs) > 1 else outputs[0]
        if x.shape[2] % 4 or x.shape[3] % 4:
            return super().forward(x)
        output = _WinogradConvFunction.apply(x.permute(0, 2, 3, 1), self.weight) + self.bias
        return output.permute(0, 3, 1, 2)
