"""The replacements for mmcv's compiled operators, called as MMOCR calls them."""

import importlib.util

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import holotext_mm.plugin  # noqa: F401
from holotext_mm.errors import InputError

# isort: split
from mmcv.cnn import build_conv_layer
from mmcv.ops import RoIAlignRotated, contour_expand, pixel_group


@pytest.mark.parametrize(
    ("min_kernel_area", "expected_row"),
    [(0, [1, 1, 1, 1, 2, 2, 2, 2, 0, 0]), (2, [2, 2, 2, 2, 2, 2, 2, 2, 0, 0])],
)
def test_contour_expand_assigns_connected_text_to_nearest_kernel(min_kernel_area, expected_row):
    labels = np.int32([[0, 1, 0, 0, 0, 2, 2, 0, 0, 0]])
    text_mask = np.uint8([[1, 1, 1, 1, 1, 1, 1, 1, 0, 1]])
    masks = np.stack([text_mask, np.uint8(labels > 0)])
    assert np.array(contour_expand(masks, labels, min_kernel_area, 3)).tolist() == [expected_row]


def test_pixel_group_assigns_pixels_by_embedding_distance():
    labels = np.int32([[1, 0, 0, 0, 2, 0, 0]])
    embedding = np.float32([[0, 0.5, 0, 0.5, 5, 9, 5]])[..., None]
    scores = np.float32([[1, 1, 0.5, 0.5, 0.25, 1, 1]])
    groups = pixel_group(scores, scores > 0, embedding, labels, np.uint8(labels > 0), 3, 1.0)
    assert groups == [[0, 0], [0.75, 4, 0, 0, 1, 0, 2, 0, 3, 0], [0.25, 1, 4, 0]]


@pytest.mark.parametrize(("layer_type", "modulation"), [("DCN", 1), ("DCNv2", 0.5)])
def test_deformable_convolution_samples_at_offset_and_has_gradients(layer_type, modulation):
    torch.manual_seed(0)
    layer = build_conv_layer(dict(type=layer_type), 4, 6, 3, padding=1, groups=2, bias=False)
    torch.nn.init.ones_(layer.conv_offset.bias[1:18:2])  # Sample one pixel to the right.
    inputs = torch.randn(2, 4, 8, 8)
    outputs = layer(inputs)
    expected = modulation * F.conv2d(inputs, layer.weight, padding=1, groups=2)
    assert torch.allclose(outputs[..., :-1], expected[..., 1:], atol=1e-5)
    outputs.sum().backward()
    assert all(parameter.grad.any() for parameter in layer.parameters())


@pytest.mark.skipif(importlib.util.find_spec("mmcv._ext") is not None, reason="mmcv is compiled")
def test_other_compiled_operator_is_named_in_error():
    with pytest.raises(InputError, match="compiled operator 'roi_align_rotated_forward'"):
        RoIAlignRotated(2, 1.0)(torch.zeros(1, 1, 4, 4), torch.zeros(1, 6))
