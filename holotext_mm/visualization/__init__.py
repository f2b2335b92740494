"""Outline drawings, rectified crops and panels that show the stages of a model."""
