"""Yao et al.'s ground-truth maps."""

import numpy as np

from holotext_mm.method.geometry.polygons import (
    EMPTY_QUADS,
    Array,
    compute_directions,
    compute_quad_axes,
    wrap_orientation,
)
from holotext_mm.method.geometry.rasterization import Shape, fill_quads, split_into_quads
from holotext_mm.method.labels import Label
from holotext_mm.method.maps import Maps


def holistic_targets(labels: list[Label], ignored: list[Array], shape: Shape) -> dict[str, Array]:
    """Rasterize the training targets of Yao et al., Sec. III-B1.

    Args:
        labels: The words or lines, with their characters.
        ignored: The (2k, 2) polygons of ignored text.
        shape: (H, W) of the maps, in pixels.

    Returns:
        (H, W) float32 maps: `region` is 1 on text, `char` is 1 on characters shrunk to half their
        size, `orientation` maps -90 to 90 degrees onto 0 to 1, and `valid` is 0 on ignored text.
    """
    quads, _ = split_into_quads([label.polygon for label in labels])
    ignored_quads, _ = split_into_quads(ignored)
    char_quads = np.concatenate([EMPTY_QUADS, *(label.chars for label in labels)])
    half_size_char_quads = (char_quads + char_quads.mean(1, keepdims=True)) / 2
    region = fill_quads(quads, 1, shape)
    theta = wrap_orientation(compute_directions(compute_quad_axes(quads)))
    return dict(
        region=region,
        char=fill_quads(half_size_char_quads, 1, shape),
        orientation=fill_quads(quads, theta / np.pi + 0.5, shape),
        valid=np.maximum(region, 1 - fill_quads(ignored_quads, 1, shape)),
    )


def build_maps_from_targets(targets: dict[str, Array], image: Array | None = None) -> Maps:
    """Convert the output of `holistic_targets` into the maps that a perfect network predicts.

    `image` is (H, W, 3) RGB uint8, and black by default.
    """
    region = targets["region"]
    doubled_theta = (targets["orientation"] - 0.5) * 2 * np.pi
    cos, sin = np.cos(doubled_theta) * region, np.sin(doubled_theta) * region
    if image is None:
        image = np.zeros((*region.shape, 3), np.uint8)
    return Maps(image, dict(cos=cos, sin=sin, region=region, char=targets["char"]))
