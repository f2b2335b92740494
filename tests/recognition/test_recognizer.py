"""CTC decoding, and the int8 pass of the default recognizer."""

import numpy as np
import onnx
import pytest

from holotext_mm.recognition import recognizer as recognizer_module
from holotext_mm.recognition.quality import join_text
from holotext_mm.recognition.quantization import quantize_recognizer
from holotext_mm.recognition.recognizer import LineRecognizer, decode_ctc
from tests.support.signs import draw_sign


def test_ctc_decoding_merges_repeats_and_keeps_runner_ups():
    probabilities = np.array(
        [
            [0.1, 0.5, 0.1, 0.3, 0],
            [0.05, 0.7, 0.05, 0.2, 0],
            [1, 0, 0, 0, 0],
            [0, 1, 0, 0, 0],
            [0, 0, 0, 0, 1],
            [0, 0, 0.9, 0.1, 0],
        ]
    )
    glyphs = decode_ctc(probabilities, ["", "l", "1", "I", " "], position_scale=6)
    assert glyphs == [
        ("l", 0.7, pytest.approx(0.5), False, "I1"),
        ("l", 1, pytest.approx(3.5), False, ""),
        ("1", 0.9, pytest.approx(5.5), True, "I"),
    ]


def test_quantization_replaces_every_channel_mixer_and_the_classifier():
    model_bytes = quantize_recognizer(recognizer_module._find_default_model().read_bytes())
    op_types = [node.op_type for node in onnx.load_from_string(model_bytes).graph.node]
    assert "Erf" not in op_types
    assert op_types.count("DynamicQuantizeMatMul") == 2 * op_types.count("Gelu") + 1 == 27


def test_int8_pass_matches_float32_and_falls_back_to_it(monkeypatch):
    crop = draw_sign([(6, 4, "Invoice 4821")], (200, 44), 30)[0]
    recognizer = LineRecognizer(None, "cpu", 1)
    [float_glyphs], [int8_glyphs] = recognizer([crop]), recognizer([crop], [11])
    assert join_text(int8_glyphs) == join_text(float_glyphs) == "Invoice4821"
    assert int8_glyphs != float_glyphs
    monkeypatch.setattr(recognizer_module, "MIN_FAST_CONFIDENCE", 2)
    assert recognizer([crop], [11]) == [float_glyphs]
