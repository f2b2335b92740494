"""Inference with an exported model: the detector, its ONNX session, results and output files."""
