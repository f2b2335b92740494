"""Page orientation correction, which makes detection invariant to rotations by 90 degrees.

A `rot90_count` is the `k` of `np.rot90(image, k)` that makes the text upright. It is also the
clockwise rotation of the text, in multiples of 90 degrees.
"""

import numpy as np

from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.maps import Maps
from holotext_mm.method.structures import Layout, transform_instances

REGION_THR = 0.7  # Only cells above this region probability vote on the orientation.
MIN_TEXT_AREA = 400  # Square pixels of such cells.
MAX_VERTICAL_COS = -0.2  # cos(2 * theta) is below this for text steeper than 51 degrees.
# The fraction of vertical text above which a page is rotated. Upright images contain some too, such
# as axis titles and book spines.
MIN_VERTICAL_FRACTION = 0.6
DECISIVE_LOGIT = 1.5  # With a weaker direction logit, the network runs on both rotations.


def find_candidate_rotations(maps: Maps) -> list[int]:
    """Return the one or two values of `rot90_count` that may make most of the text upright."""
    if "cos" not in maps:
        return [0]
    cos_values = _get_text_values(maps, "cos")
    if len(cos_values) * maps.get_stride("region") ** 2 < MIN_TEXT_AREA:
        return [0]
    is_vertical = cos_values < MAX_VERTICAL_COS
    if is_vertical.mean() <= MIN_VERTICAL_FRACTION:
        if "dx" not in maps or not _get_text_values(maps, "dx").any():
            return [0]  # The model does not predict the reading direction.
        upright_logit = compute_upright_logit(maps)
        if upright_logit < -DECISIVE_LOGIT:
            return [2]
        return [0, 2] if upright_logit < DECISIVE_LOGIT / 2 else [0]
    if "dy" not in maps:
        return [1]
    downward_logit = _get_text_values(maps, "dy")[is_vertical].mean()
    if abs(downward_logit) < DECISIVE_LOGIT:
        return [1, 3]
    return [1 if downward_logit > 0 else 3]


def select_rotation(maps_by_rotation: dict[int, Maps]) -> int:
    """Return the `rot90_count` whose maps are most upright, with a bias toward no rotation."""
    if len(maps_by_rotation) == 1:
        return next(iter(maps_by_rotation))

    def compute_score(rot90_count: int) -> float:
        bias = DECISIVE_LOGIT if rot90_count == 0 else 0
        return compute_upright_logit(maps_by_rotation[rot90_count]) + bias

    return max(maps_by_rotation, key=compute_score)


def compute_upright_logit(maps: Maps) -> float:
    """Return the mean logit that the text reads from left to right."""
    dx = _get_text_values(maps, "dx")
    return float(dx.sum() / max(len(dx), 1))


def rotate_layout_back(layout: Layout, upright_image: Array, rot90_count: int) -> Layout:
    """Map detections in `upright_image`, which is `np.rot90(image, rot90_count)`, to `image`."""
    matrix = np.linalg.matrix_power([[0, 1], [-1, 0]], rot90_count)
    offset = -np.minimum(upright_image.shape[1::-1] @ matrix, 0)
    words = transform_instances(layout.words, matrix, offset)
    lines = transform_instances(layout.lines, matrix, offset)
    strokes = None if layout.strokes is None else np.rot90(layout.strokes, -rot90_count).copy()
    return Layout(words, lines, strokes)


def _get_text_values(maps: Maps, name: str) -> Array:
    """Return the values of the map `name` in the high-confidence text cells."""
    return maps.layers[name][maps.layers["region"] > REGION_THR]
