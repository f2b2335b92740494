"""Multi-scale and tiled inference, and the fusion of detections across scales."""
