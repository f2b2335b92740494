"""Lines and words from linked characters, for both papers."""

import numpy as np

from holotext_mm.method.geometry.fitting import (
    compute_principal_axes,
    fit_curved_polygon,
    project_points,
    unproject_points,
)
from holotext_mm.method.geometry.groups import compute_group_means, find_group_starts
from holotext_mm.method.geometry.polygons import (
    Array,
    build_rectangles,
    compute_directions,
    compute_norms,
    compute_tangents,
    compute_unit_vectors,
    wrap_orientation,
)
from holotext_mm.method.grouping.characters import Characters
from holotext_mm.method.grouping.graph import compute_distance_from_end, label_components
from holotext_mm.method.maps import Maps
from holotext_mm.method.structures import Layout, TextInstance

MAX_CURVES = 300  # A fit takes 0.5 ms, and only noise has more curves. The shortest stay straight.
MIN_CURVE_CHARS = 4
# Standard deviations of a group's character centers, in character sizes:
MIN_CURVE_STD = 0.12  # across its axis, above which the group is curved;
MIN_AXIS_STD = 0.5  # along its axis, below which the orientation map is more reliable.
GAP_SAMPLE_COUNT = 13  # Samples of the region map between two character centers.


def _estimate_directions(chars: Characters, group: Array) -> tuple[Array, Array]:
    """Return each group's direction in radians, and whether the group is curved."""
    axis_theta, _ = compute_principal_axes(chars.center, group)
    offsets = chars.center - compute_group_means(chars.center, group)[group]
    local_offsets = project_points(offsets, group, axis_theta)
    std_along, std_across = np.sqrt(compute_group_means(local_offsets**2, group)).T
    char_size = compute_group_means(chars.size, group)
    doubled_angle = compute_group_means(chars.doubled_angle, group)

    is_short = std_along < MIN_AXIS_STD * char_size
    use_prediction = is_short & ((compute_norms(doubled_angle) > 0) | (std_along == 0))
    theta = np.where(use_prediction, compute_directions(doubled_angle) / 2, axis_theta)
    char_counts = np.bincount(group, minlength=len(char_size))
    is_curved = (std_across > MIN_CURVE_STD * char_size) & (char_counts >= MIN_CURVE_CHARS)
    return wrap_orientation(theta), is_curved


def word_breaks(gaps: Array, line: Array, margin: Array) -> Array:
    """Word partition: find the gaps that exceed their line's median gap by more than `margin`.

    Args:
        gaps: (g,) widths in pixels.
        line: (g,) sorted line index of each gap.
        margin: (g,) in pixels.

    Returns:
        (g,) boolean mask.
    """
    starts = find_group_starts(line)
    counts = np.diff(starts, append=len(line))
    median = gaps[np.lexsort((gaps, line))][starts + (counts - 1) // 2]
    return gaps > np.repeat(median, counts) + margin


def _compute_min_gap_logits(maps: Maps, centers: Array) -> Array:
    """Return the region map's minimum logit between each of the centers and the next."""
    points = np.linspace(centers[:-1], centers[1:], GAP_SAMPLE_COUNT)
    probability = maps.sample_layer("region", points).min(0).clip(1e-3, 1 - 1e-3)
    return np.log(probability / (1 - probability))


def _build_instances(
    chars: Characters, char_quads: Array, group: Array, height_factor: float
) -> list[TextInstance]:
    """Build one instance per group. Its height comes from moments, so an outlier adds little."""
    theta, is_curved = _estimate_directions(chars, group)
    along, across = project_points(chars.center, group, theta).T
    char_length = chars.compute_extent(theta[group])
    char_height = chars.compute_extent(theta[group] + np.pi / 2)
    starts = find_group_starts(group)
    low = np.minimum.reduceat(along - char_length / 2, starts)
    high = np.maximum.reduceat(along + char_length / 2, starts)

    area = char_length * char_height
    weight = area / compute_group_means(area, group)[group]
    mean_across = compute_group_means(weight * across, group)
    squared_height = 12 * (across - mean_across[group]) ** 2 + char_height**2
    height = np.sqrt(compute_group_means(weight * squared_height, group))
    center = unproject_points(np.column_stack([(low + high) / 2, mean_across]), theta)
    polygons = list(build_rectangles(center, theta, high - low, height_factor * height))

    quads_by_group = np.split(char_quads, starts[1:])
    longest_first = np.argsort(low - high, kind="stable")
    for index in longest_first[is_curved[longest_first]][:MAX_CURVES]:
        quads = quads_by_group[index]
        side_midpoints = np.concatenate([quads[:, [0, 3]].mean(1), quads[:, [1, 2]].mean(1)])
        curve_height = height_factor * float(compute_norms(quads[:, 3] - quads[:, 0]).mean())
        polygon = fit_curved_polygon(side_midpoints, theta[index], curve_height, margin=0)
        if polygon is not None:
            polygons[index] = polygon
    scores = compute_group_means(chars.score, group).tolist()
    return list(map(TextInstance, polygons, scores, quads_by_group))


def _sort_along_lines(chars: Characters, links: Array) -> tuple[Characters, Array, Array]:
    """Return the characters in line order, with each one's line index and direction."""
    line = label_components(links, len(chars))
    path_distance = compute_distance_from_end(chars.center, links, line)
    order = np.lexsort((path_distance, line))
    chars, line, path_distance = chars[order], line[order], path_distance[order]

    # Straight lines are sorted along their axis, and curved lines along their tree.
    theta, is_curved = _estimate_directions(chars, line)
    along = project_points(chars.center, line, theta)[:, 0]
    centered_along = along - compute_group_means(along, line)[line]
    path_sign = np.sign(compute_group_means(centered_along * path_distance, line))
    position = np.where(is_curved[line], path_distance * path_sign[line], along)
    chars = chars[np.lexsort((position, line))]

    # On a curve, a character's direction is that from its predecessor to its successor.
    tangent_theta = compute_directions(compute_tangents(chars.center, line))
    return chars, line, np.where(is_curved[line], tangent_theta, theta[line])


def build_layout(
    chars: Characters, links: Array, maps: Maps, word_gap: float, word_dip: float, grow: float
) -> Layout:
    """Build a line from each tree of linked characters, and split it into words.

    Args:
        chars: The character candidates.
        links: (m, 2) character indices that form a forest.
        maps: The network's maps.
        word_gap: See CharacterGrouping.
        word_dip: See CharacterGrouping.
        grow: See CharacterGrouping.
    """
    if not len(chars):
        return Layout()
    chars, line, theta = _sort_along_lines(chars, links)
    length, height = chars.compute_extent(theta), chars.compute_extent(theta + np.pi / 2)
    char_quads = build_rectangles(chars.center, theta, length, height)

    # These arrays have one entry per pair of consecutive characters.
    in_same_line = np.diff(line) == 0
    center_distance = (np.diff(chars.center, axis=0) * compute_unit_vectors(theta[:-1])).sum(1)
    gaps = center_distance - (length[:-1] + length[1:]) / 2
    gap_logits = _compute_min_gap_logits(maps, chars.center)

    gap_line = line[1:][in_same_line]
    line_height = compute_group_means(height, line)[gap_line]
    adjusted_gaps = gaps[in_same_line] - word_dip * line_height * gap_logits[in_same_line]
    starts_word = ~in_same_line
    starts_word[in_same_line] = word_breaks(adjusted_gaps, gap_line, word_gap * line_height)
    word = np.append(0, starts_word.cumsum())
    return Layout(
        words=_build_instances(chars, char_quads, word, grow),
        lines=_build_instances(chars, char_quads, line, grow),
    )
