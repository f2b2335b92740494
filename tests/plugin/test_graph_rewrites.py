"""The rewrites of a quantized graph, compared with the graph before them."""

import io

import numpy as np
import onnx
import pytest
import torch
import torch.nn.functional as F
from torch import nn

from holotext_mm.plugin.deploy import quantization
from holotext_mm.plugin.deploy.export import TRACING_OPTIONS
from holotext_mm.plugin.deploy.graph_rewrites import rewrite_quantized_graph
from holotext_mm.runtime.session import Session


class TinyNetwork(nn.Module):
    def __init__(self, kernel_size, mode):
        super().__init__()
        self.backbone = nn.Sequential(nn.Conv2d(3, 8, kernel_size, 2, kernel_size // 2), nn.ReLU())
        self.neck = nn.Sequential(nn.Upsample(scale_factor=2.0, mode=mode), nn.Conv2d(8, 8, 1))
        self.weight = nn.Parameter(torch.randn(2, 8, 1, 1))

    def forward(self, image):
        x = (image[None].permute(0, 3, 1, 2).float() - torch.tensor(114.0)) / torch.ones(())
        return F.conv2d(self.neck(self.backbone(x)), self.weight)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("kernel_size", "mode", "expected_operators"),
    [(3, "nearest", {"Gemm"}), (5, "bilinear", {"Gemm", "Resize", "Sub"})],
)
def test_rewritten_graph_gives_same_output(
    kernel_size, mode, expected_operators, tmp_path, monkeypatch
):
    torch.manual_seed(0)
    image = np.random.default_rng(0).integers(0, 256, (32, 64, 3), np.uint8)
    buffer, path = io.BytesIO(), tmp_path / "model.onnx"
    torch.onnx.export(
        TinyNetwork(kernel_size, mode),
        (torch.from_numpy(image),),
        buffer,
        opset_version=17,
        input_names=["image"],
        dynamic_axes=dict(image={0: "height", 1: "width"}),
        **TRACING_OPTIONS,
    )
    monkeypatch.setattr(quantization, "CALIBRATION_IMAGE_COUNT", 2)
    monkeypatch.setattr(quantization, "rewrite_quantized_graph", lambda model: None)
    quantization.save_quantized_model(onnx.load_from_string(buffer.getvalue()), path)
    model = onnx.load(path)
    rewrite_quantized_graph(model)

    onnx.checker.check_model(model)
    operators = {node.op_type for node in model.graph.node}
    assert operators & {"Gemm", "Resize", "Sub"} == expected_operators
    image = image.clip(30, 200)  # Within the calibrated range of the input.
    [expected], [actual] = (
        Session(content, "cpu", 1).run(image=image)
        for content in (path.read_bytes(), model.SerializeToString())
    )
    assert np.abs(actual - expected).mean() < 0.02 * expected.std()
