"""How the pipeline's `results` dict stores words, characters and lines.

Characters and lines are stored as additional instances, so every MMOCR augmentation transforms
them. An instance's entry in `gt_bboxes_labels` is `TYPE_COUNT * text_index + instance_type`,
where `text_index` identifies the annotation that the instance came from.
"""

from typing import Any

import numpy as np

Results = dict[str, Any]

TYPE_COUNT = 3
TEXT_TYPE, CHAR_TYPE, LINE_TYPE = range(TYPE_COUNT)


def is_point_order_preserved(results: Results) -> bool:
    """Return whether every polygon still starts at its original point and runs clockwise.

    A transform that preserves the order also stores its `gt_polygons` list as `ordered_polygons`.
    MMOCR's transforms create new lists, so the identity test fails after them.
    """
    return results.get("ordered_polygons") is results["gt_polygons"]


def concatenate_polygons(polygons: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Return the (n, 2) points of all flat `polygons`, and the index of each one's first point."""
    point_counts = np.array([len(polygon) // 2 for polygon in polygons], int)
    points = np.concatenate([np.zeros(0), *polygons]).astype(np.float32).reshape(-1, 2)
    return points, point_counts.cumsum() - point_counts


def build_geometry_fields(points: np.ndarray, start_indices: np.ndarray) -> Results:
    """Build `gt_polygons` and `gt_bboxes` from the output of `concatenate_polygons`."""
    coordinates = points.ravel()
    bounds = [*(2 * start_indices).tolist(), points.size]
    top_left = np.minimum.reduceat(points, start_indices)
    bottom_right = np.maximum.reduceat(points, start_indices)
    return dict(
        gt_polygons=[coordinates[start:stop] for start, stop in zip(bounds, bounds[1:])],
        gt_bboxes=np.hstack([top_left, bottom_right]),
    )


def select_instances(results: Results, mask: np.ndarray) -> None:
    """Remove from `results`, in place, the instances where the boolean `mask` is False."""
    for key in results.keys() & {"gt_bboxes", "gt_bboxes_labels", "gt_ignored"}:
        results[key] = results[key][mask]
    for key in results.keys() & {"gt_polygons", "gt_texts"}:
        results[key] = [results[key][index] for index in np.flatnonzero(mask)]
