"""The decoder of the bundled models: it expands each kernel by its predicted margin."""

from dataclasses import dataclass, replace

from holotext_mm.errors import InputError
from holotext_mm.method.cores.background import has_uniform_background
from holotext_mm.method.cores.gutters import split_lines_at_gutters
from holotext_mm.method.cores.kernels import Kernels, find_kernels
from holotext_mm.method.cores.peaks import find_char_cuts
from holotext_mm.method.geometry.polygons import (
    EMPTY_QUADS,
    Array,
    compute_directions,
    compute_quad_axes,
    compute_unit_vectors,
    cut_polygons,
    get_end_quads,
)
from holotext_mm.method.maps import Maps
from holotext_mm.method.structures import Layout, TextInstance
from holotext_mm.method.validation import check_positive, check_range

IDEAL_HEATMAP_STD = 8**-0.5  # The standard deviation of the character heatmap's target, sin².
# `with_min_score` limits the pixel thresholds to this fraction of the score, with this floor.
PIXEL_THR_TO_SCORE_RATIO = 0.8
MIN_PIXEL_THR = 0.05


@dataclass
class KernelExpansion:
    """Decodes each connected kernel as one word or line, and heatmap peaks as its characters.

    The score of a kernel is its mean probability, minus a penalty if the character heatmap is flat
    on it. Railings and ornaments can resemble text, but rarely a row of characters.

    Args:
        word_thr: The binarization threshold of the word kernel map, from 0 to 1.
        line_thr: The binarization threshold of the line kernel map, from 0 to 1.
        word_score: The minimum score of a word, from 0 to 1.
        line_score: The minimum score of a line, from 0 to 1.
        plain_score: An alternative minimum score for text on a uniform background; 1 disables it.
            It helps models trained only on photos, which give isolated characters low scores. With
            the bundled models it mostly adds small false positives.
        relief: The weight of the flatness penalty, which is the amount by which the standard
            deviation of the character heatmap on the kernel is below the ideal 0.354.
        grow: The factor by which the predicted margin is multiplied before a kernel is expanded.
        inset: The pixels that are then subtracted from the margin, because thresholding has already
            enlarged the kernel.
        snap_tolerance: A box is aligned with the page's skew angle if that moves its ends by less
            than this fraction of its height; 0 disables the alignment.
        max_background_variation: For `plain_score`, a background is uniform if its gray level
            varies by less than this fraction of the text's contrast.
        gutters: Whether to split a line at a gap that continues through the neighboring rows, as
            between two columns.
    """

    word_thr: float = 0.36
    line_thr: float = 0.32
    word_score: float = 0.62
    line_score: float = 0.51
    plain_score: float = 1.0
    relief: float = 0.4
    grow: float = 1.03
    inset: float = 0.45
    snap_tolerance: float = 0.15
    max_background_variation: float = 0.03
    gutters: bool = True

    def __post_init__(self) -> None:
        check_range(self, "word_thr", "line_thr", high=1, include_low=False, include_high=False)
        check_positive(self, "grow")

    def with_min_score(self, min_score: float) -> "KernelExpansion":
        """Return a copy with every score threshold set to `min_score`.

        A kernel's mean probability always exceeds its pixel threshold, so a low `min_score` lowers
        `word_thr` and `line_thr` too.
        """
        max_pixel_thr = max(PIXEL_THR_TO_SCORE_RATIO * min_score, MIN_PIXEL_THR)
        return replace(
            self,
            word_thr=min(self.word_thr, max_pixel_thr),
            line_thr=min(self.line_thr, max_pixel_thr),
            word_score=min_score,
            line_score=min_score,
            plain_score=min_score,
        )

    def __call__(self, maps: Maps) -> Layout:
        """Decode the maps of a `CoreHead` to words and lines in the coordinates of `maps.image`."""
        if "word" not in maps:
            raise InputError(
                "CorePostprocessor requires the word and line maps of a CoreHead, "
                f"got {sorted(maps.layers)}"
            )
        word_kernels = find_kernels(maps, "word", self.word_thr)
        line_kernels = find_kernels(maps, "line", self.line_thr)
        word_mask = self._select_kernels(maps, word_kernels, self.word_score)
        line_mask = self._select_kernels(maps, line_kernels, self.line_score)
        skew = line_kernels.estimate_skew(line_mask)
        words = self._build_instances(word_kernels, word_mask, skew)
        lines = self._build_instances(line_kernels, line_mask, skew)

        polygons = [word.polygon for word in words]
        cuts = find_char_cuts(maps.layers["char"], polygons, maps.get_stride("char"))
        for word, chars in zip(words, cut_polygons(polygons, cuts)):
            word.chars = chars
        layout = Layout(words, lines)
        return split_lines_at_gutters(layout, skew) if self.gutters else layout

    def _compute_scores(self, kernels: Kernels) -> Array:
        flatness = (IDEAL_HEATMAP_STD - kernels.heatmap_std).clip(0)
        return (kernels.probability - self.relief * flatness).clip(0)

    def _expand_kernels(self, kernels: Kernels, mask: Array) -> list[Array]:
        return kernels.expand_to_polygons(mask, (self.grow * kernels.margin - self.inset).clip(0))

    def _select_kernels(self, maps: Maps, kernels: Kernels, min_score: float) -> Array:
        """Return a mask of kernels that reach `min_score`, or `plain_score` where that applies."""
        scores = self._compute_scores(kernels)
        is_selected = scores >= min_score
        is_borderline = ~is_selected & (scores >= self.plain_score)
        if is_borderline.any():
            quads = get_end_quads(self._expand_kernels(kernels, is_borderline))
            is_selected[is_borderline] = has_uniform_background(
                maps.image, quads, self.max_background_variation
            )
        return is_selected

    def _build_instances(self, kernels: Kernels, mask: Array, skew: float) -> list[TextInstance]:
        kernels.snap_orientations(skew, self.snap_tolerance)
        polygons = self._expand_kernels(kernels, mask)
        along = compute_unit_vectors(compute_directions(compute_quad_axes(get_end_quads(polygons))))
        scores = self._compute_scores(kernels)[mask]
        direction_logits = (kernels.direction[mask] * along).sum(1)
        return [
            TextInstance(polygon, score, EMPTY_QUADS, logit)
            for polygon, score, logit in zip(polygons, scores.tolist(), direction_logits.tolist())
        ]
