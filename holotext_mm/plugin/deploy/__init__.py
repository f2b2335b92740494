"""ONNX export and quantization."""
