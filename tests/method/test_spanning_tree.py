"""The Delaunay graph and its maximum spanning tree."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from holotext_mm.method.grouping.graph import (
    delaunay_edges,
    label_components,
    maximum_spanning_tree,
)

POINT_SETS = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), max_size=9).map(set)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(POINT_SETS, POINT_SETS)
def test_spanning_tree_has_one_component_per_clique(first_points, second_points):
    centers = np.array([*first_points, *second_points], float).reshape(-1, 2)
    cliques = np.repeat([0, 1], [len(first_points), len(second_points)])
    edges = delaunay_edges(centers, cliques)
    tree = edges[maximum_spanning_tree(edges, np.ones(len(edges)), len(centers))]
    assert len(tree) == len(centers) - bool(first_points) - bool(second_points)
    assert (label_components(tree, len(centers)) == cliques - (not first_points)).all()
