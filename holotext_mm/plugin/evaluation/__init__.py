"""Metrics and the comparison of detectors."""
