"""Polygon operations, rasterization and polygon fitting."""
