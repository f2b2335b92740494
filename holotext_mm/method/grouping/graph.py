"""Graph algorithms that both papers use. Edges are (m, 2) arrays of node indices."""

from itertools import pairwise

import numpy as np
import scipy  # Imports its submodules on first use; the bundled models' start-up needs none.

from holotext_mm.method.geometry.groups import find_group_starts
from holotext_mm.method.geometry.polygons import Array, compute_norms

GRID_PITCH = 4  # The distance between cliques that are each scaled to fit a unit square.


def _triangulate_points(points: Array) -> Array:
    """Return each Delaunay edge of (n, 2) `points` once, with the lower index first."""
    row_starts, neighbors = scipy.spatial.Delaunay(points).vertex_neighbor_vertices
    sources = np.repeat(np.arange(len(row_starts) - 1), np.diff(row_starts))
    return np.column_stack([sources, neighbors])[sources < neighbors]


def delaunay_edges(points: Array, clique: Array) -> Array:
    """Compute the Delaunay edges within every clique, in one triangulation.

    Each clique is moved to a separate, distant cell of a grid. Four corner points around the grid
    make the triangulation defined for two points and for collinear points.

    Args:
        points: (n, 2) coordinates.
        clique: (n,) sorted clique index of each point.

    Returns:
        (m, 2) point indices.
    """
    if len(points) < 2:
        return np.zeros((0, 2), int)
    starts = find_group_starts(clique)
    cell = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(points)))
    origin = np.minimum.reduceat(points, starts)
    span = (np.maximum.reduceat(points, starts) - origin).max(1) + 1
    grid_size = int(np.sqrt(len(starts))) + 1
    cell_offset = GRID_PITCH * np.stack(np.divmod(cell, grid_size), 1)
    grid_points = (points - origin[cell]) / span[cell, None] + cell_offset
    corners = np.array([[-1, -1], [-1, grid_size], [grid_size, -1], [grid_size, grid_size + 0.5]])
    edges = _triangulate_points(np.vstack([grid_points, corners * GRID_PITCH]))
    edges = edges[edges[:, 1] < len(points)]
    return edges[cell[edges[:, 0]] == cell[edges[:, 1]]]


def triangulate_each_clique(points: Array, clique: Array) -> Array:
    """Like `delaunay_edges`, with one exact triangulation per clique, as in the papers."""
    edges = [np.zeros((0, 2), int)]
    for start, stop in pairwise([*find_group_starts(clique).tolist(), len(points)]):
        try:
            edges.append(start + _triangulate_points(points[start:stop]))
        except scipy.spatial.QhullError:  # Fewer than three points, or collinear points.
            edges.append(start + delaunay_edges(points[start:stop], clique[start:stop]))
    return np.concatenate(edges)


def build_sparse_graph(edges: Array, weights: Array, node_count: int) -> "scipy.sparse.coo_array":
    """Return the adjacency matrix, with one entry per edge."""
    indices = tuple(edges.T.astype(np.int32))
    return scipy.sparse.coo_array((weights, indices), shape=(node_count, node_count))


def maximum_spanning_tree(edges: Array, weights: Array, node_count: int) -> Array:
    """Return the indices into `edges` of the maximum spanning forest, by decreasing weight."""
    order = np.argsort(-weights, kind="stable")
    rank_graph = build_sparse_graph(edges[order], np.arange(1.0, len(order) + 1), node_count)
    tree_ranks = scipy.sparse.csgraph.minimum_spanning_tree(rank_graph).data
    return order[np.sort(tree_ranks).astype(int) - 1]


def label_components(edges: Array, node_count: int) -> Array:
    """Return the (node_count,) index of each node's connected component."""
    graph = build_sparse_graph(edges, np.ones(len(edges)), node_count)
    return scipy.sparse.csgraph.connected_components(graph, directed=False)[1]


def compute_distance_from_end(points: Array, edges: Array, component: Array) -> Array:
    """Return each point's path length from one end of its tree, which orders curved lines.

    Args:
        points: (n, 2) coordinates.
        edges: (m, 2) edges of a forest.
        component: (n,) index of each point's tree.
    """
    lengths = compute_norms(points[edges[:, 0]] - points[edges[:, 1]]) + 1e-6
    graph = build_sparse_graph(edges, lengths, len(points))
    distance = np.zeros(len(points))
    for _ in range(2):  # In a tree, the node farthest from any given node is an end.
        order = np.lexsort((-distance, component))
        ends = order[find_group_starts(component[order])]
        distance = scipy.sparse.csgraph.dijkstra(graph, directed=False, indices=ends, min_only=True)
    return distance
