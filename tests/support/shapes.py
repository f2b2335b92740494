"""Synthetic text polygons, labels and ground-truth maps, and IoU checks."""

import numpy as np
import shapely

from holotext_mm.method.cores.targets import build_kernel_targets
from holotext_mm.method.geometry.polygons import (
    build_rectangles,
    compute_unit_vectors,
    cut_equal_cells,
    join_sides,
)
from holotext_mm.method.holistic.targets import build_maps_from_targets, holistic_targets
from holotext_mm.method.labels import Label
from holotext_mm.method.maps import Maps


def make_box(x, y, length, height, degrees=0.0):
    """Return a rectangular text polygon centered on (x, y)."""
    size = np.array([[length], [height]], float)
    return build_rectangles(np.array([[x, y]], float), np.radians([degrees]), *size)[0]


def make_arc(x, y, radius, height, start, stop, point_count=9):
    """Return a text polygon along a circle around (x, y), from `start` to `stop` degrees."""
    directions = compute_unit_vectors(np.radians(np.linspace(start, stop, point_count)))
    outer, inner = (directions * (radius + sign * height / 2) + (x, y) for sign in (1, -1))
    return join_sides(outer, inner)


def make_label(polygon, char_count):
    return Label(polygon, cut_equal_cells(polygon, char_count))


def make_holistic_maps(labels, shape=(256, 256)):
    """Return the maps that a perfect network of Yao et al. would predict."""
    return build_maps_from_targets(holistic_targets(labels, [], shape))


def make_kernel_maps(labels, lines, shape=(256, 256)):
    """Return the maps that a perfect `CoreHead` would predict, at stride 2."""
    targets = build_kernel_targets(labels, lines, [], (shape[0] // 2, shape[1] // 2), 2)
    layers = targets | dict(cos=np.cos(2 * targets["theta"]), sin=np.sin(2 * targets["theta"]))
    return Maps(np.zeros((*shape, 3), np.uint8), layers)


def compute_iou(first, second):
    first, second = (shapely.Polygon(np.reshape(points, (-1, 2))) for points in (first, second))
    return first.intersection(second).area / first.union(second).area


def compute_best_ious(expected_polygons, detections):
    """Return the highest IoU of each expected polygon with any detection."""
    return [
        max((compute_iou(polygon, detection.polygon) for detection in detections), default=0)
        for polygon in expected_polygons
    ]
