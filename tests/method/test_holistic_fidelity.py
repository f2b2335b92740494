"""The options that restore Yao et al.'s decoding as published."""

import numpy as np
import pytest
import scipy

from holotext_mm.method.geometry.polygons import EMPTY_QUADS
from holotext_mm.method.holistic.decoder import GraphPartition
from holotext_mm.method.labels import Label
from holotext_mm.method.multiscale.scales import FixedScales
from holotext_mm.method.pipeline import DetectionPipeline
from tests.support.shapes import compute_best_ious, make_box, make_holistic_maps, make_label

PAPER_OPTIONS = dict(
    assemble_lines=False,
    bare_regions=False,
    split_merged_chars=False,
    circular_chars=True,
    shared_triangulation=False,
    clamp_mean_edge=False,
    circular_orientation_mean=False,
    min_weight=0,
    eigen_floor=1e-6,
    min_region=0,
    min_char=0,
    min_score=0,
)


def make_line_maps(char_count, degrees=0):
    """Return the maps of one line of 20x20 characters."""
    line = make_box(128, 128, 20 * char_count, 20, degrees)
    return make_holistic_maps([make_label(line, char_count)])


def build_graph(maps, **options):
    decoder = GraphPartition(**options)
    return decoder.link(decoder.candidates(maps)[0], maps)


@pytest.mark.parametrize("assemble_lines", [True, False])
def test_lines_are_expanded_around_words_only_with_assemble_lines(assemble_lines):
    words = [make_box(70, 128, 100, 20), make_box(166, 128, 60, 30)]
    maps = make_holistic_maps([make_label(words[0], 5), make_label(words[1], 3)])
    decoder = GraphPartition(assemble_lines=assemble_lines, bridge=20)
    (decoded_line,) = decoder(maps).lines
    pipeline = DetectionPipeline(FixedScales(longest_sides=256), decoder)
    (line,) = pipeline(maps.image, lambda image: maps.layers).lines
    assert np.allclose(line.polygon, decoded_line.polygon) != assemble_lines


def test_bare_regions_false_rejects_region_without_characters():
    maps = make_holistic_maps([Label(make_box(128, 128, 90, 20), EMPTY_QUADS)])
    layout = GraphPartition(bare_regions=False)(maps)
    assert layout.words == layout.lines == []


def test_split_merged_chars_false_keeps_one_candidate_per_component():
    maps = make_line_maps(8)
    maps.layers["char"][123:133, 53:203] = 1
    assert len(build_graph(maps).chars) > 8
    assert len(build_graph(maps, split_merged_chars=False).chars) == 1


def test_circular_chars_have_equal_width_and_height():
    maps = make_holistic_maps([make_label(make_box(128, 128, 16, 32), 1)])
    (rectangle,), (square,) = (
        GraphPartition(circular_chars=value)(maps).words for value in (False, True)
    )
    assert np.ptp(rectangle.polygon, axis=0) == pytest.approx([16, 32], abs=0.1)
    assert np.ptp(square.polygon, axis=0) == pytest.approx([640**0.5] * 2, abs=0.1)


def test_shared_triangulation_false_yields_exact_delaunay_edges():
    maps = make_line_maps(10)
    maps.layers["char"][:] = 0
    for x, y in [(40, 128), (100, 127), (160, 127), (210, 128)]:  # Nearly collinear.
        maps.layers["char"][y - 3 : y + 3, x - 3 : x + 3] = 1
    graph = build_graph(maps, shared_triangulation=False)
    triangles = scipy.spatial.Delaunay(graph.chars.center).simplices
    expected = {
        frozenset(np.delete(triangle, corner)) for triangle in triangles for corner in range(3)
    }
    assert {frozenset(edge) for edge in graph.edges} == expected
    assert len(build_graph(maps).edges) < len(expected)


@pytest.mark.parametrize("char_count", [1, 2, 3, 10])
def test_shared_triangulation_false_links_collinear_characters(char_count):
    graph = build_graph(make_line_maps(char_count), shared_triangulation=False)
    assert len(graph.kept) == char_count - 1


def test_clamp_mean_edge_false_uses_mean_edge_length_in_eq_3():
    # With D equal to the only edge, Eq. 3 is exp(-0.5) and Eq. 2 is 0.755.
    maps = make_line_maps(2)
    assert len(build_graph(maps, clamp_mean_edge=False, min_weight=0.75).kept) == 1
    assert len(build_graph(maps, clamp_mean_edge=False, min_weight=0.76).kept) == 0
    assert len(build_graph(maps, min_weight=0.76).kept) == 1


def test_circular_orientation_mean_false_averages_angles_arithmetically():
    maps = make_line_maps(2, degrees=90)
    maps.layers["sin"][:128], maps.layers["sin"][128:] = 0.1, -0.1  # 87 and -87 degrees.
    assert len(build_graph(maps, min_weight=0.6).kept) == 1
    assert len(build_graph(maps, min_weight=0.6, circular_orientation_mean=False).kept) == 0


def test_paper_options_separate_touching_lines():
    expected = [make_box(128, y, 160, 20) for y in (108, 128, 148)]
    maps = make_holistic_maps([make_label(line, 8) for line in expected])
    lines = GraphPartition(**PAPER_OPTIONS)(maps).lines
    assert len(lines) == 3 and min(compute_best_ious(expected, lines)) > 0.85
