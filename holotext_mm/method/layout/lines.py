"""Words grouped into lines, and the operations that split such lines."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from holotext_mm.method.geometry.fitting import fit_enclosing_rectangles
from holotext_mm.method.geometry.groups import compute_group_means
from holotext_mm.method.geometry.polygons import (
    Array,
    compute_directions,
    compute_norms,
    compute_quad_axes,
    compute_unit_vectors,
    get_end_quads,
)
from holotext_mm.method.layout.boxes import compute_median, merge_intervals
from holotext_mm.method.layout.drop_caps import MAX_ASPECT_RATIO
from holotext_mm.method.structures import TextInstance

MIN_TALL_RATIO = 1.6  # Of the height of a line that holds several rows to that of a word in it.
MIN_STACKED_RATIO = 1.1  # Of the total length of stacked words to that of their line.
MIN_PARALLEL_COSINE = 0.95


@dataclass(frozen=True, eq=False)
class TextLines:
    """Words and lines. Every line has a word.

    Attributes:
        words, lines: The instances.
        line_indices: The (len(words),) index of each word's line.
    """

    words: list[TextInstance]
    lines: list[TextInstance]
    line_indices: Array

    @cached_property
    def word_quads(self) -> Array:
        return get_end_quads([word.polygon for word in self.words]).astype(float)

    @cached_property
    def line_quads(self) -> Array:
        return get_end_quads([line.polygon for line in self.lines]).astype(float)

    @cached_property
    def line_heights(self) -> Array:
        return np.maximum(compute_quad_heights(self.line_quads), 1e-3)

    def split_lines(self, parts: Array) -> "TextLines":
        """Split each line whose words differ in `parts`, a non-negative integer per word."""
        if not parts.any():
            return self
        keys = self.line_indices * (parts.max() + 1) + parts
        _, first_words, line_indices = np.unique(keys, return_index=True, return_inverse=True)
        if len(first_words) == len(self.lines):
            return self
        parents = self.line_indices[first_words]
        lines = [self.lines[parent] for parent in parents.tolist()]
        text = TextLines(self.words, lines, line_indices)
        return text.refit_lines(np.bincount(parents)[parents] > 1)

    def replace_words(
        self, is_removed: Array, words: list[TextInstance], line_indices: list[int]
    ) -> "TextLines":
        """Remove some words and append `words`. A line index past the last starts a new line."""
        lines = dict(zip(line_indices, words)) | dict(enumerate(self.lines))
        is_changed = np.zeros(max(lines) + 1, bool)
        is_changed[[*self.line_indices[is_removed], *line_indices]] = True
        used_lines, indices = np.unique(
            [*self.line_indices[~is_removed], *line_indices], return_inverse=True
        )
        all_words = [*compress(self.words, ~is_removed), *words]
        text = TextLines(all_words, [lines[index] for index in used_lines.tolist()], indices)
        return text.refit_lines(is_changed[used_lines])

    def refit_lines(self, mask: Array) -> "TextLines":
        """Replace each line in `mask` by the rectangle around its words, in their direction."""
        order = np.argsort(self.line_indices, kind="stable")
        word_quads, group = self.word_quads[order], self.line_indices[order]
        theta = compute_directions(compute_group_means(compute_quad_axes(word_quads), group))
        quads = fit_enclosing_rectangles(word_quads.reshape(-1, 2), group.repeat(4), theta)
        lines = [
            replace(line, polygon=quad) if is_selected else line
            for line, quad, is_selected in zip(self.lines, quads, mask.tolist())
        ]
        return TextLines(self.words, lines, self.line_indices)


def compute_quad_heights(quads: Array) -> Array:
    """Return the mean length of the two end edges of (n, 4, 2) quads."""
    return (compute_norms(quads[:, 3] - quads[:, 0]) + compute_norms(quads[:, 2] - quads[:, 1])) / 2


def split_stacked_rows(text: TextLines) -> TextLines:
    """Split each line that contains several rows of words, or a drop cap and its neighbors."""
    word_heights = compute_quad_heights(text.word_quads)
    word_counts = np.bincount(text.line_indices)
    word_lengths = compute_norms(compute_quad_axes(text.word_quads))
    line_lengths = compute_norms(compute_quad_axes(text.line_quads))
    mean_heights = np.bincount(text.line_indices, word_heights) / word_counts
    is_tall = text.line_heights > MIN_TALL_RATIO * mean_heights
    is_tall |= np.bincount(text.line_indices, word_lengths) > MIN_STACKED_RATIO * line_lengths
    is_tall_word = word_heights > MIN_TALL_RATIO * mean_heights[text.line_indices]
    is_tall[text.line_indices[is_tall_word]] = True
    is_tall &= word_counts > 1
    parts = np.zeros(len(text.words), int)
    candidates = np.flatnonzero(is_tall[text.line_indices])
    candidates = candidates[np.argsort(text.line_indices[candidates], kind="stable")]
    for members in np.split(candidates, word_counts[is_tall].cumsum())[:-1]:
        line_quad = text.line_quads[text.line_indices[members[:1]]]
        parts[members] = _assign_word_rows(text.word_quads[members], line_quad)
    return text.split_lines(parts)


def _assign_word_rows(quads: Array, line_quad: Array) -> Array:
    """Return a label for each row among the words of one line, and another for a drop cap."""
    theta = compute_directions(compute_quad_axes(line_quad))[0]
    quads = quads @ compute_unit_vectors([theta, theta + np.pi / 2]).T
    axes, heights = compute_quad_axes(quads), compute_quad_heights(quads)
    lengths, labels = compute_norms(axes), np.zeros(len(quads), int)
    left, right, middle = quads[..., 0].min(1), quads[..., 0].max(1), quads[..., 1].mean(1)
    is_tall = np.ptp(quads[..., 1], axis=1) > MIN_TALL_RATIO * compute_median(heights)
    is_regular = ~is_tall
    is_oblique = (abs(axes[:, 0]) < MIN_PARALLEL_COSINE * lengths) & (lengths > 2 * heights)
    if (
        is_oblique.sum() > 1 or np.any(is_oblique & is_regular) or not is_regular.any()
    ):  # The line is curved.
        return labels
    # Superscripts and scattered letters are also offset, but do not overlap horizontally.
    total_width = (right - left)[is_regular].sum()
    if total_width > MIN_STACKED_RATIO * (right[is_regular].max() - left[is_regular].min()):
        middle, half_heights = middle[is_regular], heights[is_regular] / 4
        labels[is_regular] = merge_intervals(middle - half_heights, middle + half_heights)[0]
    if not labels.any():  # In a single row, only a drop cap is split off.
        is_tall &= (left == left.min()) | (right == right.max())
        is_tall &= (lengths < MAX_ASPECT_RATIO * heights) & (len(quads) > 3)
    labels[is_tall] = labels.max() + 1 + np.arange(is_tall.sum())
    return labels
