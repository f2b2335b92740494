"""Erase text by inpainting its strokes, outline and shadow, with little of the background."""

import cv2
import numpy as np

from holotext_mm.method.geometry.polygons import measure_polygon
from holotext_mm.method.geometry.rasterization import fill_quads, split_into_quads
from holotext_mm.method.strokes import stroke_confidence

# In pixels. Larger text is downscaled to this height for inpainting: smoother and much faster.
INPAINTING_TEXT_HEIGHT = 24
MIN_KNOWN_FRACTION = 0.25  # A downscaled pixel with fewer known source pixels is inpainted.

# In 8-bit levels of a color channel.
MIN_INK_THRESHOLD = 6  # The contrast that counts as ink on a noise-free background.
MAX_INK_THRESHOLD = 24  # The contrast that counts as ink on any background.
OUTLIER_THRESHOLD = 50  # Pixels further from the background color (a sign's frame) are no source.

# In text heights.
MAX_OUTLINE_DISTANCE = 0.3  # How far an outline or a shadow may extend beyond the text polygon.
INK_DILATION = 0.1  # With less, the letter shapes remain visible in the inpainted area.


def erase_text(
    image: np.ndarray, polygons: list[np.ndarray], protected_mask: np.ndarray | None
) -> np.ndarray:
    """Return a copy of `image` in which the text inside `polygons` is inpainted.

    Args:
        image: (H, W, 3) uint8 RGB.
        polygons: (2N, 2) text polygons, in pixels.
        protected_mask: (H, W) bool, the pixels that must not change; or None.
    """
    erased = image.copy()
    for polygon in polygons:
        text_height = max(min(measure_polygon(polygon)), 4)
        margin = (MAX_OUTLINE_DISTANCE + INK_DILATION) * text_height + 4
        origin = (polygon.min(0) - margin).clip(0).astype(int)
        right, bottom = (polygon.max(0) + margin).astype(int)
        window = np.s_[origin[1] : bottom, origin[0] : right]
        crop = erased[window]
        text_mask = fill_quads(split_into_quads([polygon - origin])[0], 1, crop.shape[:2]) > 0
        if not text_mask.any():
            continue
        ink_mask, outlier_mask = _segment_ink(crop, text_mask, text_height)
        background = _estimate_background(crop, ink_mask | outlier_mask, text_height)
        if protected_mask is not None:
            ink_mask = ink_mask & ~protected_mask[window]
        np.copyto(crop, background, where=ink_mask[..., None])
    return erased


def _segment_ink(
    crop: np.ndarray, text_mask: np.ndarray, text_height: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mask of pixels to replace, and that of pixels unlike the text's background."""
    distances = _compute_distance_to_mask(text_mask)
    dilation = max(INK_DILATION * text_height, 2)
    max_distance = MAX_OUTLINE_DISTANCE * text_height
    search_mask = distances <= max_distance + 2
    surround_mask = text_mask if text_mask.all() else search_mask & ~text_mask

    background_color = np.median(crop[surround_mask], 0)
    is_outlier = cv2.absdiff(crop, (*background_color, 0)).max(2) > OUTLIER_THRESHOLD
    outlier_mask = _compute_distance_to_mask(is_outlier) <= dilation / 2
    background = _estimate_background(crop, outlier_mask | (distances <= 2 * dilation), text_height)

    noise_level = np.median(cv2.absdiff(crop, cv2.blur(crop, (5, 5))).max(2)[surround_mask])
    threshold = np.clip(4 * noise_level, MIN_INK_THRESHOLD, MAX_INK_THRESHOLD)
    foreground_mask = (cv2.absdiff(crop, background).max(2) > threshold) & search_mask
    # Outside the polygon, a component that reaches the border of the search area is an edge or a
    # ruling line, not an outline.
    component_ids = cv2.connectedComponents(foreground_mask.view(np.uint8))[1]
    reaches_border = np.isin(component_ids, component_ids[distances > max_distance + 0.5])
    ink_mask = foreground_mask & (text_mask | ~reaches_border)
    ink_mask |= stroke_confidence(crop, text_mask) > 0.5
    return _compute_distance_to_mask(ink_mask) <= dilation, outlier_mask


def _compute_distance_to_mask(mask: np.ndarray) -> np.ndarray:
    """Return each pixel's distance to the nearest true pixel of `mask`."""
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)


def _estimate_background(crop: np.ndarray, hole_mask: np.ndarray, text_height: float) -> np.ndarray:
    """Return an estimate of the entire `crop` that uses only the pixels outside `hole_mask`."""
    scale = min(INPAINTING_TEXT_HEIGHT / text_height, 1)
    size = [max(round(side * scale), 2) for side in crop.shape[1::-1]]
    is_known = (~hole_mask).astype(np.float32)
    known_fractions = cv2.resize(is_known, size, interpolation=cv2.INTER_AREA)
    weighted_colors = cv2.resize(crop * is_known[..., None], size, interpolation=cv2.INTER_AREA)
    is_unknown = known_fractions < MIN_KNOWN_FRACTION
    if is_unknown.all():  # The text fills the crop, but most of its pixels are still background.
        return np.full_like(crop, np.median(crop, (0, 1)))
    colors = weighted_colors / np.maximum(known_fractions, 1e-6)[..., None]
    downscaled = colors.round().astype(np.uint8)
    # OpenCV reads masked pixels along the image border, so they need a plausible color.
    downscaled[is_unknown] = np.median(downscaled[~is_unknown], 0)
    inpainted = cv2.inpaint(downscaled, is_unknown.view(np.uint8), 3, cv2.INPAINT_NS)
    return cv2.resize(inpainted, crop.shape[1::-1])
