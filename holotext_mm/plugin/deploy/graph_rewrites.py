"""Rewrites of a quantized ONNX graph into equivalent operators that are faster on a CPU.

ONNX Runtime runs int8 convolutions on channels-last tensors. Each rewrite transposes to that
layout and back, and ONNX Runtime cancels these transposes against its own when it loads the model.
A rewrite leaves the graph unchanged if it does not match, so any backbone, neck and head is valid.
"""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

TO_CHANNELS_LAST, TO_CHANNELS_FIRST = (0, 2, 3, 1), (0, 3, 1, 2)
# ONNX Runtime's fast int8 convolution requires a channel count that is a multiple of 4. A row of
# RGB pixels has that without a copy if this many pixels are viewed as one.
PACKED_PIXEL_COUNT = 4
STEM_ATTRIBUTES = dict(
    dilations=[1, 1], group=1, kernel_shape=[3, 3], pads=[1, 1, 1, 1], strides=[2, 2]
)
POINTWISE_ATTRIBUTES = dict(group=1, kernel_shape=[1, 1], pads=[0, 0, 0, 0], strides=[1, 1])
NEAREST_ATTRIBUTES = dict(
    mode=b"nearest", nearest_mode=b"floor", coordinate_transformation_mode=b"asymmetric"
)
NORMALIZATION_OPERATORS = ["Unsqueeze", "Transpose", "Cast", "Sub", "Div", "QuantizeLinear"]


class _GraphEditor:
    """Looks up nodes and constants by tensor name, and redefines tensors."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self.graph = graph
        self.producers = {name: node for node in graph.node for name in node.output}
        self.constants = {tensor.name: tensor for tensor in graph.initializer}
        for node in self.find_nodes("Constant"):
            self.constants[node.output[0]] = node.attribute[0].t

    def find_nodes(self, op_type: str, **attributes: Any) -> list[onnx.NodeProto]:
        """Return the nodes of `op_type` that have all of the given attribute values."""

        def has_attributes(node: onnx.NodeProto) -> bool:
            values = {item.name: helper.get_attribute_value(item) for item in node.attribute}
            return all(values.get(name) == value for name, value in attributes.items())

        nodes = self.producers.values()
        return [node for node in nodes if node.op_type == op_type and has_attributes(node)]

    def find_consumers(self, name: str) -> list[onnx.NodeProto]:
        return [node for node in self.producers.values() if name in node.input]

    def find_dequantization(self, name: str) -> onnx.NodeProto | None:
        """Return the DequantizeLinear node that produces the tensor `name`, if there is one."""
        node = self.producers.get(name)
        return node if node is not None and node.op_type == "DequantizeLinear" else None

    def get_constant(self, name: str) -> np.ndarray:
        return numpy_helper.to_array(self.constants[name])

    def add_node(self, op_type: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Add a node and return the name of its output.

        Args:
            op_type: The ONNX operator.
            *inputs: Tensor names, or values that become constants.
            output: The name of an existing tensor to redefine. The default is a new tensor.
            **attributes: The operator's attributes.
        """
        name = f"/rewritten/{op_type}_{len(self.producers)}_{len(self.constants)}"
        input_names = [
            value if isinstance(value, str) else self._add_constant(value) for value in inputs
        ]
        node = helper.make_node(op_type, input_names, [output or name], name, **attributes)
        self.producers[name] = self.producers[node.output[0]] = node
        return node.output[0]

    def _add_constant(self, value: Any) -> str:
        name = f"/rewritten/constant_{len(self.constants)}"
        self.constants[name] = numpy_helper.from_array(np.asarray(value), name)
        self.graph.initializer.append(self.constants[name])
        return name

    def write_graph(self) -> None:
        """Replace the graph's nodes by those that its outputs need, in topological order."""
        nodes: list[onnx.NodeProto] = []
        defined_names = set()
        stack = [output.name for output in self.graph.output]
        while stack:
            name = stack.pop()
            node = self.producers.get(name)
            if name in defined_names or node is None:
                defined_names.add(name)
            elif missing_names := [other for other in node.input if other not in defined_names]:
                stack += [name, *missing_names]
            else:
                nodes.append(node)
                defined_names.update(node.output)
        initializers = [item for item in self.graph.initializer if item.name in defined_names]
        graph = self.graph
        graph.CopyFrom(
            helper.make_graph(nodes, graph.name, graph.input, graph.output, initializers)
        )


def rewrite_quantized_graph(model: onnx.ModelProto) -> None:
    """Apply every rewrite to a model in QDQ format, in place."""
    editor = _GraphEditor(model.graph)
    for node in editor.find_nodes("Conv", **STEM_ATTRIBUTES):
        _pack_stem_pixels(editor, node)
    for node in editor.find_nodes("Resize", **NEAREST_ATTRIBUTES):
        _replace_upsampling_with_copies(editor, node)
    for node in editor.find_nodes("Conv", **POINTWISE_ATTRIBUTES):
        _replace_float_convolution_with_gemm(editor, node)
    for node in editor.find_nodes("DepthToSpace", mode=b"CRD", blocksize=2):
        _replace_pixel_shuffle_with_transposes(editor, node)
    editor.write_graph()


def pack_stem_weight(weight: np.ndarray) -> np.ndarray:
    """Convert the weights of a 3x3 convolution with stride 2 and padding 1 to packed pixels.

    Args:
        weight: (C, 3, 3, 3) weights.

    Returns:
        (2 * C, 12, 3, 2) weights, for stride (2, 1) and one packed pixel of padding on the left.
        They map 4 adjacent input pixels and their left neighbors to 2 adjacent output pixels.
    """
    # The axes are output pixel, filter, row, input pixel and color.
    packed = np.zeros((2, len(weight), 3, 2 * PACKED_PIXEL_COUNT, 3), weight.dtype)
    for output_index in range(2):
        start = PACKED_PIXEL_COUNT + 2 * output_index - 1
        packed[output_index, :, :, start : start + 3] = weight.transpose(TO_CHANNELS_LAST)
    return packed.reshape(2 * len(weight), 3, 2, -1).transpose(TO_CHANNELS_FIRST)


def _find_gray_level(editor: _GraphEditor, name: str) -> np.uint8 | None:
    """Return the gray level if the quantized tensor `name` is the input image minus that level."""
    nodes = {}
    for op_type in reversed(NORMALIZATION_OPERATORS):
        if name not in editor.producers or editor.producers[name].op_type != op_type:
            return None
        nodes[op_type] = editor.producers[name]
        name = nodes[op_type].input[0]
    mean, std = (editor.get_constant(nodes[op_type].input[1]) for op_type in ("Sub", "Div"))
    return np.uint8(mean.item()) if mean.size == 1 and (std == 1).all() else None


def _pack_stem_pixels(editor: _GraphEditor, conv: onnx.NodeProto) -> None:
    """Run the first convolution on packed pixels of the uint8 image, with no float conversion."""
    source, weight, bias = (editor.find_dequantization(name) for name in [*conv.input, ""][:3])
    consumers = editor.find_consumers(conv.output[0])
    if not (source and weight and bias) or [n.op_type for n in consumers] != ["QuantizeLinear"]:
        return
    gray_level = _find_gray_level(editor, source.input[0])
    if gray_level is None:
        return
    add_node, quantization = editor.add_node, consumers[0]
    weight_levels, weight_scales = map(editor.get_constant, weight.input[:2])
    bias_levels, bias_scales = map(editor.get_constant, bias.input[:2])
    # The input's scale becomes 1, so the scale of the bias must become that of the weights.
    bias_levels = (bias_levels * (bias_scales / weight_scales)).round().astype(np.int32)
    filter_count, scales = len(weight_levels), np.tile(weight_scales, 2)
    parameters = [
        add_node("DequantizeLinear", levels, scales, np.zeros(len(levels), levels.dtype), axis=0)
        for levels in (pack_stem_weight(weight_levels), np.tile(bias_levels, 2))
    ]

    x = add_node("Reshape", editor.graph.input[0].name, [0, -1, 3 * PACKED_PIXEL_COUNT])
    x = add_node("Transpose", add_node("Unsqueeze", x, [0]), perm=TO_CHANNELS_FIRST)
    x = add_node("DequantizeLinear", x, np.float32(1), gray_level)
    x = add_node("Conv", x, *parameters, kernel_shape=[3, 2], pads=[1, 1, 0, 0], strides=[2, 1])
    x = add_node("QuantizeLinear", x, *quantization.input[1:])
    x = add_node("Transpose", x, perm=TO_CHANNELS_LAST)
    x = add_node("Reshape", x, [0, 0, -1, filter_count])
    add_node("Transpose", x, output=quantization.output[0], perm=TO_CHANNELS_FIRST)


def _replace_upsampling_with_copies(editor: _GraphEditor, resize: onnx.NodeProto) -> None:
    """Upsample by 2 with copies of whole pixels and rows. Resize copies byte by byte."""
    source = editor.find_dequantization(resize.input[0])
    consumers = editor.find_consumers(resize.output[0])
    if source is None or [node.op_type for node in consumers] != ["QuantizeLinear"]:
        return
    quantization, scales_name = consumers[0], resize.input[2]
    if source.input[1:] != quantization.input[1:] or scales_name not in editor.constants:
        return
    if editor.get_constant(scales_name).tolist() != [1, 1, 2, 2]:
        return
    add_node = editor.add_node
    x = add_node("Transpose", source.input[0], perm=TO_CHANNELS_LAST)
    shape = add_node("Mul", add_node("Shape", x), [1, 2, 2, 1])
    for axis in 3, 2:
        x = add_node("Concat", x, x, axis=axis)
    x = add_node("Reshape", x, shape)
    add_node("Transpose", x, output=quantization.output[0], perm=TO_CHANNELS_FIRST)


def _replace_float_convolution_with_gemm(editor: _GraphEditor, conv: onnx.NodeProto) -> None:
    """Run a float 1x1 convolution of int8 features as Gemm, which saves three layout changes."""
    source = editor.find_dequantization(conv.input[0])
    if source is None or len(conv.input) != 2 or conv.input[1] not in editor.constants:
        return
    add_node, weight = editor.add_node, editor.get_constant(conv.input[1])[:, :, 0, 0]
    x = add_node("Transpose", source.input[0], perm=TO_CHANNELS_LAST)
    shape = add_node("Concat", [1, len(weight)], add_node("Shape", x, start=1, end=3), axis=0)
    x = add_node("DequantizeLinear", add_node("Flatten", x, axis=3), *source.input[1:])
    add_node("Reshape", add_node("Gemm", weight, x, transB=1), shape, output=conv.output[0])


def _replace_pixel_shuffle_with_transposes(editor: _GraphEditor, shuffle: onnx.NodeProto) -> None:
    """Interleave columns and then rows. ONNX Runtime has fast paths for moving a single axis."""
    add_node, x = editor.add_node, shuffle.input[0]
    size = add_node("Shape", x, start=2)
    # The axes are channel, row offset, column offset, row and column.
    x = add_node("Reshape", x, add_node("Concat", [-1, 2, 2], size, axis=0))
    x = add_node("Transpose", x, perm=[0, 1, 3, 4, 2])
    x = add_node("Transpose", add_node("Reshape", x, [0, 0, 0, -1]), perm=[0, 2, 1, 3])
    shape = add_node("Concat", [1, -1], add_node("Mul", size, [2, 2]), axis=0)
    add_node("Reshape", x, shape, output=shuffle.output[0])
