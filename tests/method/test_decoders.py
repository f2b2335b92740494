"""Properties that several decoders share."""

import subprocess
import sys

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from holotext_mm.method.cores.decoder import KernelExpansion
from holotext_mm.method.geometry.polygons import (
    build_shapes,
    compute_angles,
    compute_signed_area,
    wrap_orientation,
)
from holotext_mm.method.holistic.decoder import GraphPartition
from holotext_mm.method.maps import Maps
from holotext_mm.method.pipeline import clip_instances
from holotext_mm.method.registry import DECODERS
from tests.support.shapes import (
    compute_iou,
    make_arc,
    make_box,
    make_holistic_maps,
    make_kernel_maps,
    make_label,
)


def decode_ground_truth(label):
    """Return the layouts of GraphPartition and KernelExpansion for one word's ideal maps."""
    return (
        GraphPartition()(make_holistic_maps([label])),
        KernelExpansion()(make_kernel_maps([label], [label.polygon])),
    )


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.floats(-90, 90), st.integers(2, 10))
def test_decoders_recover_word_at_any_angle(degrees, char_count):
    polygon = make_box(128, 128, 18 * char_count, 24, degrees)
    for layout in decode_ground_truth(make_label(polygon, char_count)):
        (word,) = layout.words
        assert compute_iou(word.polygon, polygon) > 0.8
        assert len(word.chars) == char_count
        assert abs(wrap_orientation(np.radians(compute_angles([word.polygon])[0] - degrees))) < 0.04


@pytest.mark.parametrize("span", [100, 180, 270])
def test_decoders_recover_arc_as_one_instance(span):
    polygon = make_arc(128, 128, 90, 24, 270 - span / 2, 270 + span / 2, point_count=15)
    label = make_label(polygon, span // 12)
    for layout in decode_ground_truth(label):
        (word,) = layout.words
        assert len(word.polygon) > 4 and compute_iou(word.polygon, polygon) > 0.8
        assert np.abs(word.chars.mean(1) - label.chars.mean(1)).max() < 4


@pytest.mark.parametrize("decoder_class", DECODERS)
@pytest.mark.parametrize("pattern", ["zeros", "ones", "noise", "blocks"])
def test_decoders_return_valid_polygons_for_degenerate_maps(decoder_class, pattern):
    rng = np.random.default_rng(0)
    generate_layer = dict(
        zeros=lambda: np.zeros((96, 128)),
        ones=lambda: np.ones((96, 128)),
        noise=lambda: rng.random((96, 128)),
        blocks=lambda: np.kron(rng.random((16, 16)), np.ones((6, 8))),
    )[pattern]
    names = ("region", "char", "cos", "sin", "word", "line", "word_margin", "line_margin")
    layers = {name: generate_layer().astype(np.float32) for name in names}
    layout = decoder_class()(Maps(np.zeros((96, 128, 3), np.uint8), layers))
    unclipped = layout.words + layout.lines
    assert bool(unclipped) == (pattern != "zeros") or pattern == "noise"
    for instances in unclipped, clip_instances(unclipped, (128, 96)):
        polygons = [instance.polygon for instance in instances]
        assert shapely.is_valid(build_shapes(polygons)).all()
        assert all(compute_signed_area(polygon) > 0 for polygon in polygons)


def test_registry_imports_neither_torch_nor_skimage():
    code = (
        "import sys, holotext_mm.method.registry; assert not {'torch', 'skimage'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
