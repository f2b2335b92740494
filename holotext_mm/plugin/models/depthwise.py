"""Depthwise convolutions with a fast bfloat16 backward pass on a CPU.

oneDNN has fast gradients only for stride 1 (input gradient) and for kernels up to 3 wide (weight
gradient). Other shapes take up to 300 times as long, which is half of a training step, so their
gradients are expressed in terms of those two cases.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class _DepthwiseConvFunction(torch.autograd.Function):
    """Convolves an (N, C, H, W) input with (C, 1, k, k) weights, with padding k // 2."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, stride: int) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.stride = stride
        return F.conv2d(x, weight, None, stride, weight.shape[-1] // 2, groups=len(weight))

    @staticmethod
    def backward(ctx: Any, grad_output: Tensor) -> tuple[Tensor, Tensor, None]:
        (x, weight), stride = ctx.saved_tensors, ctx.stride
        channels, kernel_size = len(weight), weight.shape[-1]
        padding = kernel_size // 2

        # Input gradient: a stride-1 convolution of the output gradient with zeros inserted.
        dilated_grad = grad_output
        if stride > 1:
            dilated_grad = torch.zeros_like(x)
            dilated_grad[..., ::stride, ::stride] = grad_output
        grad_input = F.conv2d(dilated_grad, weight.flip(2, 3), padding=padding, groups=channels)

        # Weight gradient: three columns of the kernel at a time.
        padded_input, grad_weight = F.pad(x, (padding,) * 4), torch.empty_like(weight)
        window_width = stride * (grad_output.shape[-1] - 1) + 3
        for left in range(0, kernel_size - 2, 2):
            grad_columns = grad_weight[..., left : left + 3]
            window = padded_input[..., left : left + window_width]
            grad_columns[:] = nn.grad.conv2d_weight(
                window, grad_columns.shape, grad_output, stride, groups=channels
            )
        return grad_input, grad_weight, None


class DepthwiseConv(nn.Conv2d):
    """A depthwise Conv2d that uses the fast backward pass for bfloat16 inputs on a CPU."""

    def forward(self, x: Tensor) -> Tensor:
        if x.dtype != torch.bfloat16 or x.is_cuda or not x.requires_grad:
            return super().forward(x)
        return _DepthwiseConvFunction.apply(x, self.weight.to(x.dtype), self.stride[0])


def _is_replaceable(module: nn.Module) -> bool:
    """Return whether `module` is a slow depthwise convolution that DepthwiseConv supports."""
    if type(module) is not nn.Conv2d:
        return False
    is_depthwise = module.groups == module.in_channels == module.out_channels > 1
    kernel_size, stride = module.kernel_size[0], module.stride[0]
    is_supported = (
        kernel_size % 2 == 1
        and module.kernel_size == (kernel_size, kernel_size)
        and module.stride == (stride, stride)
        and module.padding == (kernel_size // 2, kernel_size // 2)
        and module.dilation == (1, 1)
        and module.padding_mode == "zeros"
        and module.bias is None
    )
    is_slow = kernel_size > 3 or (kernel_size == 3 and stride > 1)
    return is_depthwise and is_supported and is_slow


def replace_depthwise_convs(model: nn.Module) -> None:
    """Convert the slow depthwise convolutions of `model` in place, keeping weights and names."""
    for module in model.modules():
        if _is_replaceable(module):
            module.__class__ = DepthwiseConv
