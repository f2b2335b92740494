"""Fusion of the detections from several scales."""

from dataclasses import dataclass, field

import numpy as np

from holotext_mm.method.geometry.overlaps import compute_polygon_areas, compute_polygon_overlaps
from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.geometry.rasterization import fill_quads, split_into_quads
from holotext_mm.method.structures import Layout, TextInstance, compute_text_heights

MIN_CONFLICT_OVERLAP = 0.4  # The intersection as a fraction of the smaller detection's area.
# If finer detections cover less than this fraction of a coarser one, the shortfall has quality 0.
MIN_COVERAGE = 0.6
MIN_PROTECTED_COUNT = 3  # This many small, high-quality detections are never replaced by one.


@dataclass(kw_only=True)
class Fusion:
    """Fuses scales from fine to coarse, keeping the higher quality where detections overlap.

    A coarser detection replaces those that it overlaps if its quality exceeds their area-weighted
    mean. Non-maximum suppression would let one high-confidence fragment remove the large word that
    contains it.

    Args:
        height_weights: Pairs of a text height, in pixels of the network input, and a weight. The
            quality of a detection is its score times the weight interpolated at its height.
        max_quality_deficit: A detection never replaces one whose quality is higher by more than
            this difference.
        small_height_ratio: A detection never replaces three or more that are below this fraction of
            its height and above `small_quality_thr`. Those are not fragments but separate text,
            such as labels on bottles.
        small_quality_thr: The quality, from 0 to 1, above which a small detection counts for
            `small_height_ratio`.
    """

    height_weights: list[list[float]] = field(
        default_factory=lambda: [[4, 0.5], [9, 0.85], [16, 1], [32, 1], [100, 0.75]]
    )
    max_quality_deficit: float = 0.35
    small_height_ratio: float = 0.25
    small_quality_thr: float = 0.7

    def fuse_layouts(self, layouts: dict[float, Layout]) -> Layout:
        """Fuse layouts that are keyed by scale factor and in the original image's coordinates."""
        return Layout(
            self._fuse_instances({scale: layout.words for scale, layout in layouts.items()}),
            self._fuse_instances({scale: layout.lines for scale, layout in layouts.items()}),
            _fuse_strokes(layouts),
        )

    def _fuse_instances(
        self, instances_by_scale: dict[float, list[TextInstance]]
    ) -> list[TextInstance]:
        if len(instances_by_scale) == 1:
            return next(iter(instances_by_scale.values()))
        fused: list[TextInstance] = []
        fused_quality = np.zeros(0)
        for scale, candidates in sorted(instances_by_scale.items(), reverse=True):
            input_heights = compute_text_heights(candidates) * scale
            weights = np.interp(input_heights, *np.transpose(self.height_weights))
            quality = np.array([candidate.score for candidate in candidates]) * weights
            is_kept, is_added = self._resolve_conflicts(fused, fused_quality, candidates, quality)
            fused = [
                instance
                for instance, is_selected in zip(fused + candidates, [*is_kept, *is_added])
                if is_selected
            ]
            fused_quality = np.append(fused_quality[is_kept], quality[is_added])
        return fused

    def _resolve_conflicts(
        self,
        fine: list[TextInstance],
        fine_quality: Array,
        coarse: list[TextInstance],
        coarse_quality: Array,
    ) -> tuple[Array, Array]:
        """Return the masks of the `fine` instances to keep and the `coarse` instances to add."""
        is_kept = np.ones(len(fine), bool)
        if not fine or not coarse:
            return is_kept, np.ones(len(coarse), bool)
        coarse_indices, fine_indices, coverage = _find_conflicts(coarse, fine)

        def sum_per_coarse_instance(values: Array) -> Array:
            return np.bincount(coarse_indices, values, len(coarse))

        # The arrays below have one entry per conflicting pair.
        quality = fine_quality[fine_indices]
        max_small_heights = self.small_height_ratio * compute_text_heights(coarse)[coarse_indices]
        is_small = compute_text_heights(fine)[fine_indices] < max_small_heights
        is_protected = is_small & (quality > self.small_quality_thr)
        is_much_better = quality > coarse_quality[coarse_indices] + self.max_quality_deficit

        total_coverage = np.maximum(sum_per_coarse_instance(coverage), MIN_COVERAGE)
        is_added = coarse_quality > sum_per_coarse_instance(coverage * quality) / total_coverage
        is_added &= sum_per_coarse_instance(is_protected) < MIN_PROTECTED_COUNT
        is_added &= sum_per_coarse_instance(is_much_better) == 0
        is_kept[fine_indices[is_added[coarse_indices]]] = False
        return is_kept, is_added


def _find_conflicts(
    coarse: list[TextInstance], fine: list[TextInstance]
) -> tuple[Array, Array, Array]:
    """Return the index pairs that conflict, and the covered fraction of the coarse instance."""
    coarse_polygons = [instance.polygon for instance in coarse]
    fine_polygons = [instance.polygon for instance in fine]
    coarse_indices, fine_indices, intersections = compute_polygon_overlaps(
        coarse_polygons, fine_polygons
    )
    coarse_areas = compute_polygon_areas(coarse_polygons)[coarse_indices]
    fine_areas = compute_polygon_areas(fine_polygons)[fine_indices]
    is_conflict = intersections > MIN_CONFLICT_OVERLAP * np.minimum(coarse_areas, fine_areas)
    coverage = intersections[is_conflict] / coarse_areas[is_conflict]
    return coarse_indices[is_conflict], fine_indices[is_conflict], coverage


def _fuse_strokes(layouts: dict[float, Layout]) -> Array | None:
    """Return the finest stroke map. Coarser ones are blurred, so they add only text it missed."""
    fused: Array | None = None
    covered_mask = np.zeros((), bool)
    for _, layout in sorted(layouts.items(), reverse=True):
        if layout.strokes is not None:
            quads, _ = split_into_quads([text.polygon for text in layout.words + layout.lines])
            text_mask = fill_quads(quads, 1, layout.strokes.shape[:2]) > 0
            new_strokes = layout.strokes * (text_mask & ~covered_mask)
            fused = layout.strokes if fused is None else np.maximum(fused, new_strokes)
            covered_mask = covered_mask | text_mask
    return fused
