"""Conventions for coordinates, point order and angles, and the polygon operations that use them.

Coordinates are in pixels, with x to the right and y down. Pixel i covers [i, i + 1).

A *text polygon* is a (2k, 2) array that runs clockwise on screen from the text's top-left corner:
k points along the top in reading direction, then k back along the bottom. Each top point and the
bottom point below it form a *point pair*. Straight text has k = 2, which is a *quad*. The *length*
of a text polygon is measured along the reading direction, and its *height* across it.

    0-----1-----2
    |  T E X T  |
    5-----4-----3

A *direction* is the reading direction: 0 is upright, and positive values rotate clockwise on
screen. It lies in (-180, 180] degrees: a column that reads downwards has 90, and upside-down text
180. An *orientation* is a direction wrapped into (-90, 90], which is all that the papers' networks
predict. Results use degrees, named `angle`; this package uses radians, named `theta`.

A *shape* is a shapely geometry.
"""

import cv2
import numpy as np
import shapely
from numpy.typing import ArrayLike

Array = np.ndarray
EMPTY_QUADS = np.zeros((0, 4, 2), np.float32)


def wrap_orientation(theta: ArrayLike) -> Array:
    """Wrap directions in radians into (-pi/2, pi/2]."""
    return np.pi / 2 - (np.pi / 2 - np.asarray(theta)) % np.pi


def compute_unit_vectors(theta: ArrayLike) -> Array:
    """Return the (..., 2) unit vectors along the directions `theta`, in radians."""
    return np.exp(1j * np.asarray(theta, float)[..., None]).view(float)


def compute_directions(vectors: Array) -> Array:
    """Return the directions of (..., 2) vectors, in radians."""
    return np.arctan2(vectors[..., 1], vectors[..., 0])


def compute_norms(vectors: Array) -> Array:
    """Return the Euclidean norms of (..., 2) vectors."""
    return np.hypot(vectors[..., 0], vectors[..., 1])


def compute_cross_products(first: Array, second: Array) -> Array:
    """Return the scalar cross products of two broadcastable (..., 2) arrays of vectors."""
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


def compute_signed_area(polygon: Array) -> float:
    """Return the area of an (n, 2) polygon, which is positive if it runs clockwise on screen."""
    return float(cv2.contourArea(polygon.astype(np.float32), oriented=True))


def build_rectangles(centers: Array, theta: Array, lengths: Array, heights: Array) -> Array:
    """Build rotated rectangles in text polygon order.

    Args:
        centers: (n, 2) center points.
        theta: (n,) reading directions, in radians.
        lengths: (n,) sizes along `theta`.
        heights: (n,) sizes across `theta`.

    Returns:
        (n, 4, 2) quads.
    """
    along = compute_unit_vectors(theta) * (lengths / 2)[:, None]
    down = compute_unit_vectors(theta + np.pi / 2) * (heights / 2)[:, None]
    corner_offsets = np.stack([-along - down, along - down, along + down, down - along], 1)
    return centers[:, None] + corner_offsets


def split_sides(polygon: Array) -> tuple[Array, Array]:
    """Return the top and bottom sides of a text polygon, each (k, 2) and in reading direction."""
    pair_count = len(polygon) // 2
    return polygon[:pair_count], polygon[: pair_count - 1 : -1]


def join_sides(top: Array, bottom: Array) -> Array:
    """Build a text polygon from its (k, 2) sides. This is the inverse of `split_sides`."""
    return np.concatenate([top, bottom[::-1]])


def reverse_polygon(polygon: Array) -> Array:
    """Return the same outline with the opposite reading direction."""
    pair_count = len(polygon) // 2
    return np.concatenate([polygon[pair_count:], polygon[:pair_count]])


def compute_center_line(polygon: Array) -> Array:
    """Return the (k, 2) midpoints of a text polygon's point pairs."""
    top, bottom = split_sides(polygon)
    return (top + bottom) / 2


def compute_tangents(points: Array, group: Array) -> Array:
    """Return, for each point, the vector from the previous point to the next one in its group.

    Args:
        points: (n, 2) concatenated polylines.
        group: (n,) polyline index of each point. The ends of a polyline use one-sided differences.
    """
    steps = np.diff(points, axis=0) * (np.diff(group) == 0)[:, None]
    incoming, outgoing = np.pad(steps, ((1, 0), (0, 0))), np.pad(steps, ((0, 1), (0, 0)))
    return (incoming + outgoing)[: len(points)]


def compute_arc_lengths(polyline: Array) -> Array:
    """Return the distance along an (n, 2) polyline to each of its points."""
    return np.concatenate([[0], compute_norms(polyline[1:] - polyline[:-1]).cumsum()])


def measure_polygon(polygon: Array) -> tuple[float, float]:
    """Return the center line length and the mean height of a text polygon."""
    length = float(compute_arc_lengths(compute_center_line(polygon))[-1])
    return length, abs(compute_signed_area(polygon)) / max(length, 1e-6)


def interpolate_polyline(polyline: Array, knots: Array, positions: Array) -> Array:
    """Return the points at `positions` on an (n, 2) polyline whose vertices are at `knots`."""
    x = np.interp(positions, knots, polyline[:, 0])
    y = np.interp(positions, knots, polyline[:, 1])
    return np.stack([x, y], axis=1)


def interpolate_point_pairs(polygon: Array, fractions: Array) -> tuple[Array, Array]:
    """Return the (n, 2) top and bottom points at (n,) fractions of a text polygon's length."""
    top, bottom = split_sides(polygon)
    if len(top) == 2:
        weights = fractions[:, None]
        return top[0] + weights * (top[1] - top[0]), bottom[0] + weights * (bottom[1] - bottom[0])
    knots = compute_arc_lengths((top + bottom) / 2)
    positions = fractions * knots[-1]
    return (
        interpolate_polyline(top, knots, positions),
        interpolate_polyline(bottom, knots, positions),
    )


def build_quads_between(top: Array, bottom: Array) -> Array:
    """Return the (k - 1, 4, 2) quads between k consecutive point pairs."""
    return np.stack([top[:-1], top[1:], bottom[1:], bottom[:-1]], axis=1)


def cut_polygon(polygon: Array, fractions: Array) -> Array:
    """Cut a text polygon into (n - 1, 4, 2) full-height quads at n fractions of its length."""
    return build_quads_between(*interpolate_point_pairs(polygon, fractions))


def cut_polygons(polygons: list[Array], fractions: list[Array]) -> list[Array]:
    """Apply `cut_polygon` to each polygon and its fractions, vectorized over the straight ones."""
    if not polygons:
        return []
    cut_counts = np.array([len(cuts) for cuts in fractions])
    # As complex numbers, points are scalars, which NumPy handles much faster than pairs.
    corners = np.array(get_end_quads(polygons), float).view(complex)[..., 0].T.repeat(cut_counts, 1)
    weights = np.concatenate(fractions)
    top = corners[0] + weights * (corners[1] - corners[0])
    bottom = corners[3] + weights * (corners[2] - corners[3])
    cells = build_quads_between(top, bottom)[..., None].view(float)
    return [
        cells[end - len(cuts) : end - 1] if len(polygon) == 4 else cut_polygon(polygon, cuts)
        for polygon, cuts, end in zip(polygons, fractions, cut_counts.cumsum().tolist())
    ]


def cut_equal_cells(polygon: Array, count: int) -> Array:
    """Cut a text polygon into (count, 4, 2) quads of equal length."""
    return cut_polygon(polygon, np.arange(count + 1) / count)


def compute_quad_axes(quads: Array) -> Array:
    """Return the (n, 2) vectors from the midpoint of each quad's start edge to that of its end."""
    return (quads[:, 1] + quads[:, 2] - quads[:, 0] - quads[:, 3]) / 2


def get_end_quads(polygons: list[Array] | Array) -> Array:
    """Return the first and last point pair of each text polygon as (n, 4, 2) quads.

    An array is assumed to hold quads already, and is returned as it is.
    """
    if isinstance(polygons, np.ndarray):
        return polygons
    quads = [
        polygon if len(polygon) == 4 else polygon[[0, len(polygon) // 2 - 1, len(polygon) // 2, -1]]
        for polygon in polygons
    ]
    return np.array(quads).reshape(-1, 4, 2)


def compute_angles(polygons: list[Array] | Array) -> Array:
    """Return the reading directions of text polygons in degrees, in (-180, 180].

    A curved polygon has the direction of the chord between its ends.
    """
    theta = compute_directions(compute_quad_axes(get_end_quads(polygons)))
    return 180 - (180 - np.degrees(theta)) % 360


def compute_enclosing_quad(polygon: Array) -> Array:
    """Return the bounding rectangle of a text polygon, aligned with the chord between its ends.

    A quad is returned unchanged.
    """
    if len(polygon) == 4:
        return polygon
    center_line = compute_center_line(polygon)
    theta = compute_directions(center_line[-1] - center_line[0])
    basis = compute_unit_vectors([theta, theta + np.pi / 2])
    local_points = polygon @ basis.T
    low, high = local_points.min(0), local_points.max(0)
    return np.array([low, [high[0], low[1]], high, [low[0], high[1]]]) @ basis


def build_shapes(polygons: list[Array]) -> Array:
    """Convert (n, 2) polygons to an array of shapely polygons, in one vectorized call."""
    if not polygons:
        return np.empty(0, dtype=object)
    indices = np.repeat(np.arange(len(polygons)), list(map(len, polygons)))
    return shapely.polygons(shapely.linearrings(np.concatenate(polygons), indices=indices))


def compute_overlaps(first: Array, second: Array) -> tuple[Array, Array, Array]:
    """Compute the intersection areas between two arrays of shapes.

    Returns:
        For each pair of shapes whose bounding boxes intersect: the index into `first`, the index
        into `second`, and the intersection area, which may be 0.
    """
    first_indices, second_indices = shapely.STRtree(second).query(first)
    intersections = shapely.intersection(first[first_indices], second[second_indices])
    return first_indices, second_indices, shapely.area(intersections)
