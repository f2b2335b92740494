"""Int8 quantization of the default recognizer at load time.

Most of the recognizer's time goes to pointwise (1x1) convolutions. This module rewrites them as
channels-last `DynamicQuantizeMatMul` nodes, which need no calibration data.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

CONTRIB_DOMAIN = "com.microsoft"
MAX_WEIGHT = 63  # 7 bits. With 8, the 16-bit sums of a CPU without VNNI instructions saturate.
# Two pointwise convolutions with biases, and the five nodes of a GELU between them.
CHANNEL_MIXER_OPS = ["Conv", "Add", "Div", "Erf", "Add", "Mul", "Mul", "Conv", "Add"]
CLASSIFIER_OPS = ["MatMul", "Add", "Softmax"]

Weights = dict[str, np.ndarray]  # The initializers of a graph, by name.


def quantize_recognizer(model_bytes: bytes) -> bytes:
    """Return PP-OCRv6's ONNX model with int8 channel mixers and an int8 classifier."""
    model = onnx.load_from_string(model_bytes)
    graph = model.graph
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    nodes = list(_quantize_nodes(_remove_identity_nodes(graph), weights))
    used_names = dict.fromkeys(name for node in nodes for name in node.input if name in weights)
    initializers = [numpy_helper.from_array(weights[name], name) for name in used_names]
    return helper.make_model(
        helper.make_graph(nodes, graph.name, graph.input, graph.output, initializers),
        ir_version=model.ir_version,
        opset_imports=[*model.opset_import, helper.make_opsetid(CONTRIB_DOMAIN, 1)],
    ).SerializeToString()


def _remove_identity_nodes(graph: Any) -> list[Any]:
    """Return the nodes of `graph` without internal `Identity` nodes. Modifies their inputs."""
    output_names = {output.name for output in graph.output}
    source_names: dict[str, str] = {}
    nodes = []
    for node in graph.node:
        node.input[:] = [source_names.get(name, name) for name in node.input]
        if node.op_type == "Identity" and node.output[0] not in output_names:
            source_names[node.output[0]] = node.input[0]
        else:
            nodes.append(node)
    return nodes


def _quantize_nodes(nodes: Sequence[Any], weights: Weights) -> Iterator[Any]:
    """Yield `nodes` with quantized replacements, whose initializers are added to `weights`."""
    op_types = [node.op_type for node in nodes]
    index = 0
    while index < len(nodes):
        node = nodes[index]
        if op_types[index : index + len(CHANNEL_MIXER_OPS)] == CHANNEL_MIXER_OPS:
            yield from _build_channel_mixer(nodes[index : index + len(CHANNEL_MIXER_OPS)], weights)
            index += len(CHANNEL_MIXER_OPS)
        elif op_types[index:] == CLASSIFIER_OPS:
            bias_node, softmax = nodes[index + 1 :]
            yield _build_linear_layer(node, bias_node, node.input[0], softmax.input[0], weights)
            index += 2
        else:
            yield node
            index += 1


def _build_channel_mixer(nodes: Sequence[Any], weights: Weights) -> list[Any]:
    """Return the quantized, channels-last equivalent of `nodes`, which match CHANNEL_MIXER_OPS."""
    output = nodes[-1].output[0]
    transposed, expanded, activated, projected = (f"{output}.step{step}" for step in range(4))
    return [
        helper.make_node("Transpose", nodes[0].input[:1], [transposed], perm=[0, 2, 3, 1]),
        _build_linear_layer(nodes[0], nodes[1], transposed, expanded, weights),
        helper.make_node("Gelu", [expanded], [activated], domain=CONTRIB_DOMAIN),
        _build_linear_layer(nodes[-2], nodes[-1], activated, projected, weights),
        helper.make_node("Transpose", [projected], [output], perm=[0, 3, 1, 2]),
    ]


def _build_linear_layer(
    node: Any, bias_node: Any, input_name: str, output_name: str, weights: Weights
) -> Any:
    """Quantize a `MatMul` or pointwise `Conv` and its bias, with one scale per output channel."""
    matrix = weights[node.input[1]]
    if node.op_type == "Conv":
        matrix = matrix.squeeze((2, 3)).T
    scales = np.abs(matrix).max(0).clip(1e-12) / MAX_WEIGHT
    matrix_name, scale_name, bias_name = (f"{output_name}.{role}" for role in ("w", "scale", "b"))
    weights[matrix_name] = np.round(matrix / scales).astype(np.int8)
    weights[scale_name] = scales
    weights[bias_name] = weights[bias_node.input[1]].ravel()
    inputs = [input_name, matrix_name, scale_name, "", bias_name]
    return helper.make_node("DynamicQuantizeMatMul", inputs, [output_name], domain=CONTRIB_DOMAIN)
