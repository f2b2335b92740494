"""Local background suppression: separating the ink of a text region from its background."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.multiscale.tiles import rescale_image
from holotext_mm.method.suppression.patches import Patch, patches
from holotext_mm.method.suppression.saliency import (
    RING_SAMPLES,
    SLIC_ITERATIONS,
    Saliency,
    saliency,
)
from holotext_mm.method.validation import (
    check_boolean,
    check_integer,
    check_positive,
    check_range,
)

MIN_SUPERPIXEL_STEP = 3  # In pixels.
MAX_COLOR_SAMPLES = 20_000  # The approximate number of pixels from which colors are estimated.
MAX_GATED_DOWNSCALE = 6  # The superpixels of a patch downscaled by more can miss whole words.
MIN_INK_FRACTION = -0.2  # A lower value is ink of the opposite polarity, not background.
MAX_BASELINE = 0.7  # Preserves a stroke that fills its region, such as an isolated "I".
# In character sizes: an area without ink is this far from any ink, and at least this large.
INK_CLEARANCE, MIN_EMPTY_SIZE = 0.3, 0.8


@dataclass
class StrokeFinder:
    """Segments the strokes within text regions.

    Args:
        ring_width: The width of the background ring around a region, in text heights; at least
            2 pixels.
        side: The maximum length in pixels of a patch's longer side for SLIC superpixel
            segmentation. Larger patches are downscaled.
        aspect: A region longer than both `side` and this many text heights is split into patches.
        superpixels: The number of superpixels across the text height; each is at least 3 pixels.
        epsilon: The constant that is added to the contrast in the saliency (Eq. 5).
        gate: The stroke confidence is attenuated where the saliency is below this fraction of its
            maximum.
        min_thickness: Regions with a smaller text height, in pixels, are segmented by color
            contrast alone, because superpixels cannot follow thin strokes.
        max_patches: The maximum number of patches, largest first, that are segmented with
            superpixels. The rest are segmented by color contrast alone, because a page has
            thousands of regions.
        min_contrast: The minimum RGB distance between strokes and background, in 8-bit levels.
        slic_iterations: The number of SLIC iterations.
        ring_samples: The number of evenly spaced ring pixels over which the contrast (Eq. 2) and
            the connectivity (Eq. 4) are summed. 0 uses all of them, as the paper does.
        normalize_connectivity: Whether the connectivity is averaged and scaled to [0, 1]. If False
            it is the paper's sum.
        upscale_patches: Whether smaller patches are also resized to `side`, as in the paper.
        exclude_text_from_ring: Whether other text regions are removed from a region's ring. The
            paper only dilates.
        refine_colors: Whether the saliency initializes a per-pixel two-color model of strokes and
            background. If False the stroke confidence is the saliency divided by its maximum, as in
            the paper.
    """

    ring_width: float = 0.04
    side: int = 250
    aspect: float = 6.0
    superpixels: int = 20
    epsilon: float = 0.4
    gate: float = 0.25
    min_thickness: float = 16.0
    max_patches: int = 24
    min_contrast: float = 12.0
    slic_iterations: int = SLIC_ITERATIONS
    ring_samples: int = RING_SAMPLES
    normalize_connectivity: bool = True
    upscale_patches: bool = False
    exclude_text_from_ring: bool = True
    refine_colors: bool = True

    def __post_init__(self) -> None:
        check_range(self, "ring_width", "aspect", "epsilon", "gate")
        check_range(self, "min_thickness", "min_contrast")
        check_range(self, "side", low=1)
        check_positive(self, "superpixels")
        check_integer(self, "max_patches", "ring_samples")
        check_integer(self, "slic_iterations", low=1)
        check_boolean(self, "normalize_connectivity", "upscale_patches")
        check_boolean(self, "exclude_text_from_ring", "refine_colors")

    def stages(self, image: Array, mask: Array) -> Iterator[tuple[Patch, Saliency | None]]:
        """Yield each patch with its resized Eq. 5 map, or None if it gets no superpixels.

        The arguments are those of `compute_stroke_confidence`.
        """
        remaining_count = self.max_patches
        for patch in patches(
            mask, self.ring_width, self.side, self.aspect, self.exclude_text_from_ring
        ):
            if remaining_count > 0 and patch.text_height >= self.min_thickness:
                remaining_count -= 1
                yield patch, self._compute_saliency(image[patch.box], patch)
            else:
                yield patch, None

    def compute_stroke_confidence(self, image: Array, mask: Array) -> Array:
        """Segment the strokes of every region.

        Args:
            image: (H, W, 3) RGB uint8.
            mask: (H, W) boolean mask of the text regions.

        Returns:
            (H, W) float32 from 0 to 1; above 0.5 on ink.
        """
        strokes = np.zeros(mask.shape, np.float32)
        for patch, patch_saliency in self.stages(image, mask):
            confidence = self._segment_patch(image[patch.box], patch, patch_saliency)
            np.copyto(
                strokes[patch.box][patch.interior],
                confidence[patch.interior],
                where=patch.region[patch.interior] > 0,
            )
        return strokes

    def _compute_saliency(self, crop: Array, patch: Patch) -> Saliency | None:
        scale = self.side / max(crop.shape[:2])
        if not self.upscale_patches:
            scale = min(scale, 1)
        crop = rescale_image(crop, scale)
        region, ring = _resize_like(patch.region, crop) > 0, _resize_like(patch.ring, crop) > 0
        if not (region.any() and ring.any()):
            return None
        return saliency(
            crop,
            region,
            ring,
            step=max(scale * patch.text_height / self.superpixels, MIN_SUPERPIXEL_STEP),
            epsilon=self.epsilon,
            slic_iterations=self.slic_iterations,
            ring_samples=self.ring_samples,
            normalize_connectivity=self.normalize_connectivity,
        )

    def _segment_patch(self, crop: Array, patch: Patch, patch_saliency: Saliency | None) -> Array:
        """Return the stroke confidence of one patch, at the size of `crop`."""
        if patch_saliency is None:
            return self._estimate_ink_fraction(crop, patch, None)
        if not self.refine_colors:
            return self._resize_saliency(crop, patch, patch_saliency)
        confidence = self._estimate_ink_fraction(crop, patch, patch_saliency)
        empty_area = _find_empty_area(patch, confidence > 0.5)
        if empty_area.any():  # It may hold ink of a second color.
            second_ink = self._estimate_ink_fraction(crop, replace(patch, region=empty_area), None)
            confidence = np.maximum(confidence, second_ink * empty_area)
        return confidence

    def _resize_saliency(self, crop: Array, patch: Patch, patch_saliency: Saliency) -> Array:
        """Return Eq. 5 at the size of `crop`, or zeros if its ink is below `min_contrast`.

        Eq. 5 is divided by its maximum, so it reaches 1 even on a patch of noise.
        """
        confidence = _resize_like(patch_saliency.confidence, crop)
        ink_color = cv2.mean(crop, (confidence > 0.5) & patch.region)
        color_difference = np.subtract(ink_color, cv2.mean(crop, patch.ring))
        if np.linalg.norm(color_difference) < self.min_contrast:
            return np.zeros_like(confidence)
        return confidence

    def _estimate_ink_fraction(
        self, crop: Array, patch: Patch, patch_saliency: Saliency | None
    ) -> Array:
        """Return each pixel's position from the background color (0) to the ink color (1).

        Superpixels only select the ink color: they lose thin strokes and fill the hole of an "O".
        """
        stride = int((patch.region.size / MAX_COLOR_SAMPLES) ** 0.5) + 1
        colors = crop.astype(np.float32)
        samples, region, ring = (
            np.ascontiguousarray(array[::stride, ::stride])
            for array in (colors, patch.region, patch.ring)
        )
        background_color = cv2.mean(crop, patch.ring)
        if patch_saliency is None:
            l1_distance = cv2.transform(cv2.absdiff(samples, background_color), np.ones((1, 3)))
            seed_scores = l1_distance * region
        else:
            seed_scores = _resize_like(patch_saliency.confidence, samples) * region
        max_seed_score = cv2.minMaxLoc(seed_scores)[1]
        if max_seed_score <= 0:
            return np.zeros(patch.region.shape, np.float32)

        ink_mask = (seed_scores > max_seed_score / 2).view(np.uint8)
        for iteration in range(2):  # k-means with k = 2, initialized by the seeds.
            if iteration > 0 or patch_saliency is not None:
                background_mask = (region | ring) - ink_mask
                if cv2.countNonZero(background_mask):
                    background_color = cv2.mean(samples, background_mask)
            projection = self._build_color_projection(cv2.mean(samples, ink_mask), background_color)
            ink_mask = (cv2.transform(samples, projection) > 0.5) & region
            if not ink_mask.any():
                break
        ink_fraction = cv2.transform(colors, projection)
        if patch_saliency is None:
            return ink_fraction.clip(0, 1)

        ink_fraction = _subtract_baseline(ink_fraction, stride, patch.text_height / 2)
        if len(crop) > MAX_GATED_DOWNSCALE * len(patch_saliency.confidence):
            return ink_fraction
        local_saliency = cv2.dilate(patch_saliency.confidence, None, iterations=2)
        attenuation = local_saliency / (self.gate * max_seed_score + 1e-9)
        return ink_fraction * _resize_like(attenuation.clip(0, 1), crop)

    def _build_color_projection(
        self, ink_color: Sequence[float], background_color: Sequence[float]
    ) -> Array:
        """Return the (1, 4) affine map of RGB that is 0 on the background and 1 on the ink.

        Ink with less than `min_contrast` maps to less than 0.5.
        """
        axis = np.subtract(ink_color[:3], background_color[:3])
        squared_distance = axis @ axis
        axis /= max(squared_distance, 2 * self.min_contrast * squared_distance**0.5, 1e-6)
        return np.array([[*axis, -axis @ background_color[:3]]])


def _find_empty_area(patch: Patch, ink_mask: Array) -> Array:
    """Return a uint8 mask of the region's areas that fit a character and hold no ink."""
    region_ink = ink_mask & patch.region
    stats = cv2.connectedComponentsWithStats(region_ink)[2][1:]
    if not len(stats):
        return np.zeros_like(patch.region)
    sizes = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(1)
    char_size = min(np.average(sizes, weights=stats[:, cv2.CC_STAT_AREA]), patch.text_height)
    dilated_ink = cv2.dilate(region_ink, _build_square_kernel(INK_CLEARANCE * char_size))
    empty_area = cv2.subtract(patch.region, dilated_ink)
    opening_kernel = _build_square_kernel(MIN_EMPTY_SIZE * char_size)
    return cv2.morphologyEx(empty_area, cv2.MORPH_OPEN, opening_kernel, borderValue=0)


def _subtract_baseline(ink_fraction: Array, stride: int, max_stroke_width: float) -> Array:
    """Top-hat filter: remove uneven lighting and panels wider than `max_stroke_width` pixels."""
    kernel = _build_square_kernel(max_stroke_width / stride)
    smoothed = np.maximum(cv2.blur(ink_fraction[::stride, ::stride], (3, 3)), MIN_INK_FRACTION)
    baseline = cv2.blur(cv2.morphologyEx(smoothed, cv2.MORPH_OPEN, kernel), kernel.shape)
    baseline = _resize_like(np.minimum(baseline, MAX_BASELINE), ink_fraction)
    return ((ink_fraction - baseline) / (1 - baseline.clip(0))).clip(0, 1)


def _build_square_kernel(size: float) -> Array:
    """Return a structuring element whose side is an odd number of pixels near `size`."""
    return np.ones((int(size) | 1,) * 2, np.uint8)


def _resize_like(layer: Array, reference: Array) -> Array:
    return cv2.resize(layer, reference.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
