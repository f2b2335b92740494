"""Reconciliation of words and lines: each line encloses its words and shares their direction."""

import numpy as np
import shapely

from holotext_mm.method.geometry.fitting import fit_enclosing_rectangles
from holotext_mm.method.geometry.polygons import (
    Array,
    build_shapes,
    compute_arc_lengths,
    compute_cross_products,
    compute_directions,
    compute_norms,
    compute_quad_axes,
    compute_unit_vectors,
    get_end_quads,
    join_sides,
    measure_polygon,
    split_sides,
)
from holotext_mm.method.layout.lines import TextLines, split_stacked_rows
from holotext_mm.method.layout.reading_order import assign_words_to_lines
from holotext_mm.method.structures import Layout, TextInstance, compute_text_heights

UPRIGHT_PRIOR_LOGIT = 1.0  # The bias toward reading from left to right.
PRIOR_SLOPE = 3  # The bias is complete unless |cos(theta)| is below 1 / this, near vertical.
MAX_PARALLEL_LOGIT = 6.0  # The most that parallel lines add to the logit of a line.
REVERSAL_LOGIT = -1  # A line whose total logit is below this is reversed.
ORIENTATION_BIN_WIDTH = np.pi / 18
SIMILARITY_EXPONENT = 15  # Applied to a cosine. It is odd, so opposite lines vote negatively.


def assemble_layout(layout: Layout) -> Layout:
    """Expand each line to enclose its words, and orient lines and words in reading direction.

    A word outside every line also becomes a line, and a line without words is dropped. A line
    that contains several rows of words is split.
    """
    words = layout.words
    if not words:
        return Layout(strokes=layout.strokes)
    text = split_stacked_rows(TextLines(words, *assign_words_to_lines(layout)))
    line_indices = text.line_indices
    lines = _expand_lines(text.lines, words, line_indices)
    lines = _reverse_selected(lines, _find_reversed_lines(lines))
    is_opposite = (_compute_axes(words) * _compute_axes(lines)[line_indices]).sum(1) < 0
    return Layout(_reverse_selected(words, is_opposite), lines, layout.strokes)


def _compute_axes(instances: list[TextInstance]) -> Array:
    return compute_quad_axes(get_end_quads([instance.polygon for instance in instances]))


def _reverse_selected(instances: list[TextInstance], mask: Array) -> list[TextInstance]:
    return [
        instance.reverse_direction() if is_selected else instance
        for instance, is_selected in zip(instances, mask)
    ]


def _find_reversed_lines(lines: list[TextInstance]) -> Array:
    """Return a mask of lines to reverse, by their direction logits and those of parallel lines."""
    axes = _compute_axes(lines)
    theta = compute_directions(axes)
    aspect_ratios = compute_norms(axes) / compute_text_heights(lines)
    predicted_logits = np.array([line.direction_logit for line in lines])
    prior_logits = UPRIGHT_PRIOR_LOGIT * (PRIOR_SLOPE * np.cos(theta)).clip(-1, 1)
    # A longer line has more characters as evidence. They are correlated, hence the square root.
    logits = (predicted_logits + prior_logits) * np.sqrt(aspect_ratios)

    bin_theta = np.arange(0, np.pi, ORIENTATION_BIN_WIDTH)
    similarity = np.cos(theta[:, None] - bin_theta) ** SIMILARITY_EXPONENT  # (lines, bins)
    nearest_bins = np.abs(similarity).argmax(1)
    bin_logits = (logits @ similarity)[nearest_bins]
    parallel_logits = bin_logits * similarity[np.arange(len(lines)), nearest_bins] - logits
    total_logits = logits + (parallel_logits / 2).clip(-MAX_PARALLEL_LOGIT, MAX_PARALLEL_LOGIT)
    return (total_logits < REVERSAL_LOGIT) & predicted_logits.any()


def _expand_curved_polygon(polygon: Array, points: Array) -> Array:
    """Increase the height and length of a curved text polygon to contain the (n, 2) points."""
    top, bottom = split_sides(polygon)
    center_line, half_height = (top + bottom) / 2, compute_norms(bottom - top).mean() / 2
    tangents = compute_unit_vectors(compute_directions(np.diff(center_line, axis=0)))
    segment_lengths = np.diff(compute_arc_lengths(center_line))

    # The position of each point relative to each segment: u along it, and v below it.
    offsets = points[:, None] - center_line[:-1]  # (points, segments, 2)
    u, v = (offsets * tangents).sum(2), compute_cross_products(tangents, offsets)
    overshoot = u - u.clip(0, segment_lengths)
    nearest_segments = np.hypot(overshoot, v).argmin(1)
    nearest = np.arange(len(points)), nearest_segments
    overshoot, v = overshoot[nearest], v[nearest]
    last_segment = len(tangents) - 1
    center_line[0] += tangents[0] * overshoot[nearest_segments == 0].min(initial=0)
    center_line[-1] += tangents[-1] * overshoot[nearest_segments == last_segment].max(initial=0)

    # Miter joins: each vertex normal bisects the angle, and is lengthened to keep the height.
    incoming = np.pad(tangents, ((1, 0), (0, 0)), "edge")
    outgoing = np.pad(tangents, ((0, 1), (0, 0)), "edge")
    bisectors = incoming + outgoing
    squared_norms = np.maximum((bisectors**2).sum(1, keepdims=True), 1)
    down = 2 * bisectors @ [[0, 1], [-1, 0]] / squared_norms
    return join_sides(
        center_line + down * v.min(initial=-half_height),
        center_line + down * v.max(initial=half_height),
    )


def _expand_lines(
    lines: list[TextInstance], words: list[TextInstance], line_indices: Array
) -> list[TextInstance]:
    """Expand each line to enclose its words. `line_indices` holds the line of each word."""
    polygons = [instance.polygon for instance in lines + words]
    polygon_lines = np.append(np.arange(len(lines)), line_indices)
    group = np.repeat(polygon_lines, [len(polygon) for polygon in polygons])
    order = np.argsort(group, kind="stable")
    points, group = np.concatenate(polygons)[order], group[order]
    theta = compute_directions(_compute_axes(lines))
    expanded_polygons = list(fit_enclosing_rectangles(points, group, theta))
    for index, line in enumerate(lines):
        if len(line.polygon) > 4:
            # A straight word on a curve protrudes most between its corners, so sample its edges.
            word_indices = np.flatnonzero(line_indices == index)
            word_shapes = build_shapes([words[word_index].polygon for word_index in word_indices])
            spacing = max(measure_polygon(line.polygon)[1] / 4, 1)
            edge_points = shapely.get_coordinates(shapely.segmentize(word_shapes, spacing))
            expanded_polygons[index] = _expand_curved_polygon(line.polygon, edge_points)
    return [
        TextInstance(polygon, line.score, line.chars, line.direction_logit)
        for polygon, line in zip(expanded_polygons, lines)
    ]
