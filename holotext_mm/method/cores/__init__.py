"""Targets and decoding for the bundled models: word and line kernels, and a character heatmap."""
