"""The Winograd and depthwise convolutions agree with PyTorch's."""

import pytest
import torch

from holotext_mm.plugin.models.depthwise import DepthwiseConv, replace_depthwise_convs
from holotext_mm.plugin.models.winograd import WinogradConv


@pytest.mark.parametrize("shape", [(2, 16, 8, 12), (1, 16, 4, 4), (1, 256, 8, 12), (3, 16, 21, 22)])
def test_winograd_conv_matches_torch_outputs_and_gradients(shape):
    torch.manual_seed(0)
    conv = WinogradConv(shape[1], 24, 3, padding=1)
    inputs = torch.randn(shape, requires_grad=True)
    actual, expected = conv(inputs), torch.nn.Conv2d.forward(conv, inputs)
    output_gradient, leaves = torch.randn_like(expected), (inputs, conv.weight, conv.bias)
    actual_gradients = torch.autograd.grad(actual, leaves, output_gradient)
    expected_gradients = torch.autograd.grad(expected, leaves, output_gradient)
    torch.testing.assert_close(actual, expected, atol=1e-3, rtol=0)
    torch.testing.assert_close(actual_gradients, expected_gradients, atol=1e-3, rtol=0)
    with torch.no_grad():
        torch.testing.assert_close(conv(inputs), expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize(("kernel_size", "stride"), [(3, 2), (5, 1), (5, 2), (7, 1)])
@pytest.mark.parametrize("shape", [(8, 12), (7, 9)])
def test_depthwise_conv_matches_torch_outputs_and_gradients(kernel_size, stride, shape):
    torch.manual_seed(0)
    conv = torch.nn.Conv2d(4, 4, kernel_size, stride, kernel_size // 2, groups=4, bias=False)
    replace_depthwise_convs(conv)
    assert isinstance(conv, DepthwiseConv)
    # Sums of these few small integers are exact in bfloat16.
    conv.weight.data = torch.randint(-2, 3, conv.weight.shape).float()
    inputs = torch.randint(-2, 3, (2, 4, *shape)).float().requires_grad_()
    actual, expected = conv(inputs.bfloat16()).float(), torch.nn.Conv2d.forward(conv, inputs)
    output_gradient, leaves = torch.randint(-1, 2, expected.shape).float(), (inputs, conv.weight)
    actual_gradients = torch.autograd.grad(actual, leaves, output_gradient)
    expected_gradients = torch.autograd.grad(expected, leaves, output_gradient)
    assert torch.equal(actual, expected)
    assert all(map(torch.equal, actual_gradients, expected_gradients))
