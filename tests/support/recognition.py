"""Stub recognizers and detection results for the recognition tests."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from holotext_mm import Result
from holotext_mm.method.geometry.polygons import EMPTY_QUADS, compute_unit_vectors
from holotext_mm.method.structures import Layout, TextInstance
from tests.support.shapes import make_box

SIGN_WORDS = ["NORTH", "STATION", "Platform", "27"]  # The text of the `sign` fixture.


def make_single_line_result(*word_extents, degrees=0):
    """Return a Result of one 20-pixel-high line, with a word at each (start, end) along it."""
    direction = compute_unit_vectors(np.radians(degrees))
    line_extent = (0, word_extents[-1][1])
    line_box, *word_boxes = (
        make_box(*(200 + direction * (start + end) / 2), end - start, 20, degrees)
        for start, end in [line_extent, *word_extents]
    )
    words = [TextInstance(box, 0.9, box[None]) for box in word_boxes]
    layout = Layout(words, [TextInstance(line_box, 0.9, EMPTY_QUADS)])
    return Result(np.zeros((400, 600, 3), np.uint8), layout)


def write_constant_recognizer(path, characters, embeds_characters=True):
    """Write a PP-OCR model that outputs `characters` for every crop."""
    char_count = len(characters)
    scores = np.eye(char_count + 2, dtype=np.float32)[None, 1 : char_count + 1]
    graph = helper.make_graph(
        [helper.make_node("Constant", [], ["y"], value=numpy_helper.from_array(scores))],
        "constant",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["n", 3, 32, "width"])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, scores.shape)],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    if embeds_characters:
        helper.set_model_props(model, dict(character="\n".join(characters)))
    onnx.save(model, path)
