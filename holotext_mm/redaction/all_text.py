"""Find everything that may be text. A missed word is a leak, so recall outweighs precision."""

import cv2
import numpy as np

from holotext_mm.method.geometry.point_order import normalize_point_order
from holotext_mm.method.geometry.polygons import compute_quad_axes, get_end_quads
from holotext_mm.method.maps import Network
from holotext_mm.method.multiscale.tiles import cache_network_outputs, predict_maps, rescale_image
from holotext_mm.method.structures import TextInstance, compute_text_heights
from holotext_mm.redaction.masks import RedactionAreas, rasterize_polygons
from holotext_mm.runtime.loading import Model

# In text heights.
TEXT_PADDING = 0.2  # Around each detection.
MAX_CLOSED_GAP = 1.5  # A narrower gap in a row is covered: it may hold a symbol or a single digit.

# In pixels.
REGION_DILATION = 1
REGION_TILE_STEP, REGION_TILE_HALO = 1152, 96
# The region map of a small image is also predicted after upscaling to this area.
UPSCALED_PIXEL_COUNT = 1.5e6
MIN_UPSCALE_FACTOR, MAX_UPSCALE_FACTOR = 1.25, 2  # Up to the minimum, that pass is skipped.
# Large print of separate dots only looks like text after downscaling, by powers of this factor.
DOWNSCALE_FACTOR = 3
MIN_DOWNSCALED_SIDE = 48
DOWNSCALED_REGION_THRESHOLD = 0.8  # With less, the mask spreads over charts and around text.


def find_all_text(
    model: Model, image: np.ndarray, region_threshold: float, downscales: bool
) -> RedactionAreas:
    """Return the detections, and all pixels above `region_threshold` in the region map.

    If `downscales` is true, the region maps of downscaled copies of `image` are added.
    """
    # Both score thresholds and the region map reuse the same network outputs.
    network = cache_network_outputs(model.run_network)
    layout = model.pipeline(image, network)
    instances, shape = layout.lines + layout.words, image.shape[:2]
    detection_mask = rasterize_polygons(
        [instance.polygon for instance in instances],
        TEXT_PADDING * compute_text_heights(instances),
        shape,
    )
    # The detector skips tiles of a large image, whereas the region map covers all of it.
    region_mask = _predict_region_mask(network, image, shape, region_threshold)
    scale = min((UPSCALED_PIXEL_COUNT / detection_mask.size) ** 0.5, MAX_UPSCALE_FACTOR)
    if scale > MIN_UPSCALE_FACTOR:
        upscaled = rescale_image(image, scale)
        region_mask |= _predict_region_mask(network, upscaled, shape, region_threshold)
    downscaled = image
    while downscales and min(downscaled.shape[:2]) >= DOWNSCALE_FACTOR * MIN_DOWNSCALED_SIDE:
        downscaled = rescale_image(downscaled, 1 / DOWNSCALE_FACTOR)
        region_mask |= _predict_region_mask(network, downscaled, shape, DOWNSCALED_REGION_THRESHOLD)
    polygons = [line.polygon for line in layout.lines]
    polygons += _fit_component_rectangles(region_mask & ~detection_mask)
    mask = _close_gaps(detection_mask | region_mask, layout.lines)
    return RedactionAreas(mask, polygons, None)


def _predict_region_mask(
    network: Network, image: np.ndarray, output_shape: tuple[int, ...], threshold: float
) -> np.ndarray:
    def predict_region(tile: np.ndarray) -> dict[str, np.ndarray]:
        return dict(region=network(tile)["region"])

    maps = predict_maps(predict_region, image, REGION_TILE_STEP, REGION_TILE_HALO)
    probabilities = maps.upsample_layer("region")[: image.shape[0], : image.shape[1]]
    mask = cv2.resize(probabilities, output_shape[::-1]) > threshold
    return cv2.dilate(mask.view(np.uint8), None, iterations=REGION_DILATION).view(bool)


def _close_gaps(mask: np.ndarray, lines: list[TextInstance]) -> np.ndarray:
    """Apply a morphological closing along the rows, or the columns if most text is vertical."""
    if not lines:
        return mask
    axes = compute_quad_axes(get_end_quads([line.polygon for line in lines]))
    horizontal_length, vertical_length = np.abs(axes).sum(0)
    kernel_length = int(MAX_CLOSED_GAP * np.median(compute_text_heights(lines))) | 1
    kernel = np.ones((1, kernel_length), np.uint8)
    kernel = kernel if horizontal_length >= vertical_length else kernel.T
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, kernel).view(bool)


def _fit_component_rectangles(mask: np.ndarray) -> list[np.ndarray]:
    """Return a minimum-area rectangle around each connected component of `mask`."""
    # The opening removes the thin strips that remain along the padded lines.
    opened = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, None, iterations=2)
    contours = cv2.findContours(opened, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    rectangles = (
        normalize_point_order(cv2.boxPoints(cv2.minAreaRect(contour)) + 0.5) for contour in contours
    )
    return [rectangle for rectangle in rectangles if rectangle is not None]
