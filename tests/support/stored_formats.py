"""A tiny ONNX network that carries export metadata, and an image with known text for it."""

import json
import math

import numpy as np
import onnx
from onnx import TensorProto, helper

MARGIN = 6  # The network's constant prediction, in pixels.
# (left, top, right, bottom) of each text kernel in `draw_kernel_image`, in reading order.
WORD_KERNELS = [(40, 40, 120, 52), (144, 40, 208, 52), (40, 96, 136, 108)]
LINE_KERNELS = [(40, 40, 208, 52), (40, 96, 136, 108)]
CHAR_PITCH = 16  # Pixels.

CHANNEL_MAPS = dict(word=(0, 2), line=(1, 2), char=(2, 2), region=(1, 4))  # Channel and stride.
CONSTANT_MAPS = dict(
    word_margin=math.log(MARGIN), line_margin=math.log(MARGIN), cos=1, sin=0, dx=5, dy=0
)


def draw_kernel_image():
    """Return an RGB image whose channels are the word, line and character maps."""
    image = np.zeros((160, 256, 3), np.uint8)
    for left, top, right, bottom in LINE_KERNELS:
        image[top:bottom, left:right, 1] = 255
    for left, top, right, bottom in WORD_KERNELS:
        image[top:bottom, left:right, 0] = 255
        phase = np.pi * (np.arange(right - left) + 0.5) / CHAR_PITCH
        image[top:bottom, left:right, 2] = 255 * np.sin(phase) ** 2
    return image


def write_tiny_export(path, metadata, output_names=(*CHANNEL_MAPS, *CONSTANT_MAPS)):
    """Write an export whose maps are either a downsampled image channel or a constant."""
    nodes = []

    def add_node(op_type, *inputs, output=None, **attributes):
        output = output or f"tensor_{len(nodes)}"
        nodes.append(helper.make_node(op_type, inputs, [output], **attributes))
        return output

    def add_constant(value, dtype=np.float32):
        return add_node("Constant", value=onnx.numpy_helper.from_array(np.array(value, dtype)))

    pixels = add_node("Div", add_node("Cast", "image", to=TensorProto.FLOAT), add_constant(255))
    channels = add_node("Transpose", pixels, perm=[2, 0, 1])
    batch = add_node("Unsqueeze", channels, add_constant([0], np.int64))
    for name, (channel, stride) in CHANNEL_MAPS.items():
        pooled = add_node("AveragePool", batch, kernel_shape=[stride] * 2, strides=[stride] * 2)
        pooled = add_node("Squeeze", pooled, add_constant([0], np.int64))
        add_node("Gather", pooled, add_constant(channel, np.int64), output=name)
    for name, value in CONSTANT_MAPS.items():
        add_node("Expand", add_constant(value), add_node("Shape", "region"), output=name)

    graph = helper.make_graph(
        nodes,
        "tiny_network",
        [helper.make_tensor_value_info("image", TensorProto.UINT8, [None, None, 3])],
        [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * 2)
            for name in output_names
        ],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, dict(holotext=json.dumps(metadata)))
    onnx.save(model, path)
    return path
