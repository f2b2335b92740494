"""Adaptive multi-scale inference: the predicted text height selects the scales to run."""

import math
from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np

from holotext_mm.method.geometry.polygons import Array, get_end_quads
from holotext_mm.method.geometry.rasterization import fill_quads, sample_nearest, split_into_quads
from holotext_mm.method.geometry.runs import ComponentRuns
from holotext_mm.method.layout.reading_order import find_line_indices
from holotext_mm.method.maps import SHRINK_RATIO, SIZE_DIVISOR, Maps, Network
from holotext_mm.method.multiscale.fusion import Fusion
from holotext_mm.method.multiscale.mosaic import Mosaic, compute_box_areas, select_disjoint_boxes
from holotext_mm.method.multiscale.page_orientation import (
    find_candidate_rotations,
    rotate_layout_back,
    select_rotation,
)
from holotext_mm.method.multiscale.scales import drop_small_text
from holotext_mm.method.multiscale.tiles import predict_maps, rescale_image, restore_layout
from holotext_mm.method.structures import Decoder, Layout, TextInstance, compute_text_heights
from holotext_mm.method.validation import check_range

TILE_STEP = 1280  # Pixels, in the first pass and the coarser passes.
FINE_TILE_STEP = 768  # Pixels, in the higher-resolution passes.
MAX_FIRST_PASS_SCALE = 3.0
MIN_ZOOM, MAX_ZOOM = 1.25, 2  # The scale of a higher-resolution pass relative to the previous one.
ROTATE_CODES = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
MIN_REGION_AREA = 64  # Square pixels of the region map: a short word in the smallest print.
# A coarser pass is decoded only if it predicts text of this fraction of `large`, at this region
# probability. Otherwise decoding would yield only words that are too small to keep.
COARSE_HEIGHT_RATIO = 0.8
COARSE_REGION_THR = 0.5
# A skipped pass runs if the next one predicts a region of this many cells, in whose bounding box
# the mean region probability of the previous one is below this value.
MIN_BACKTRACK_CELLS = 6
MAX_MISSED_REGION_MEAN = 0.1
CONFIDENT_RADIUS = 4  # Text within this many pixels of a high-confidence kernel is not retried.
RETRY_CONTEXT = 12  # Pixels around a region that is retried, before it is enlarged.


@dataclass
class AdaptiveScales(Fusion):
    """Runs one pass of bounded size, finer passes on small text, and coarser passes for large text.

    Text heights are measured in the resized image of the pass that they refer to.

    Args:
        pixels: The area in pixels to which the first pass downscales a larger image.
        step: The downscaling factor from each coarser pass to the next, at least 1.2.
        large: The minimum height in pixels of text that a coarser pass may add.
        small_text_height: Text below this height in pixels is processed again at up to twice the
            resolution.
        min_scale: The minimum scale factor of the first pass. It overrides `pixels`, because small
            print must still appear in the region map to trigger a finer pass.
        min_side: The first pass upscales small crops, by a factor of up to 3, so that their shorter
            side has this many pixels.
        max_scale: The maximum scale factor of a finer pass, relative to the original image.
        correct_orientation: Whether to first rotate an image by 90, 180 or 270 degrees if most of
            its text is rotated by that angle. Detections are still in the original coordinates.
        region_thr: The region map probability above which a cell can trigger another pass.
        max_upscaled_pixels: A finer pass exceeds the original resolution only up to this image area
            in pixels.
        coarse_trigger_height: A coarser pass is skipped if the pass before it predicted no text
            above this height in pixels; 0 runs every pass.
        backtrack: Whether a skipped pass runs after all if the next coarser one predicts text
            where the finer one predicted none. Large dot-matrix print is detected only
            at a low resolution.
        retry_area_ratio: A last pass enlarges only the regions of small, low-confidence text, in an
            image of any size. This limits their enlarged area, as a ratio to the area of the first
            pass; 0 disables the pass. It needs the maps of a `CoreHead`.
        retry_height: Only regions of text below this height in pixels are retried.
        retry_word_thr: Text has low confidence where no word kernel reaches this probability.
        retry_fraction: A region is retried if more than this fraction of it has low confidence.
    """

    pixels: float = 0.925e6
    step: float = 3.0
    large: float = 22.0
    small_text_height: float = 11.0
    min_scale: float = 0.4
    min_side: int = 48
    max_scale: float = 2.0
    correct_orientation: bool = True
    region_thr: float = 0.2
    max_upscaled_pixels: float = 0.5e6
    coarse_trigger_height: float = 42.0
    backtrack: bool = True
    retry_area_ratio: float = 0.3
    retry_height: float = 14.0
    retry_word_thr: float = 0.9
    retry_fraction: float = 0.4

    def __post_init__(self) -> None:
        check_range(self, "step", low=1.2)
        check_range(self, "large", "pixels", low=1)
        check_range(self, "max_scale", include_low=False)
        check_range(self, "retry_area_ratio", "retry_height")
        check_range(self, "retry_word_thr", "retry_fraction", high=1)

    def __call__(self, image: Array, network: Network, decode: Decoder) -> Layout:
        """Return the fused detections of an (H, W, 3) RGB image, in its coordinates."""
        resized_image = self._resize_for_first_pass(image)
        maps = _predict_full_maps(network, resized_image)
        candidates = find_candidate_rotations(maps) if self.correct_orientation else [0]
        maps_by_rotation = {
            count: _predict_full_maps(network, _rotate_image(resized_image, count))
            if count
            else maps
            for count in candidates
        }
        rot90_count = select_rotation(maps_by_rotation)
        if not rot90_count:
            return self._run_remaining_passes(image, resized_image, maps, network, decode)
        upright_image = _rotate_image(image, rot90_count)
        resized_image = _rotate_image(resized_image, rot90_count)
        maps = maps_by_rotation[rot90_count]
        layout = self._run_remaining_passes(upright_image, resized_image, maps, network, decode)
        return rotate_layout_back(layout, upright_image, rot90_count)

    def _resize_for_first_pass(self, image: Array) -> Array:
        height, width = image.shape[:2]
        max_scale = min(max(self.min_side / min(height, width), 1.0), MAX_FIRST_PASS_SCALE)
        area_scale = (self.pixels / (height * width)) ** 0.5
        if area_scale < 1:
            # Round the long side down to full blocks, since padding costs as much as image pixels.
            block_count = max(height, width) / SIZE_DIVISOR
            area_scale = max(int(area_scale * block_count), 1) / block_count
        return rescale_image(image, min(max_scale, max(self.min_scale, area_scale)))

    def _run_remaining_passes(
        self, image: Array, resized_image: Array, maps: Maps, network: Network, decode: Decoder
    ) -> Layout:
        """Decode the first pass, whose input was `resized_image`, and fuse it with the others."""
        scale = max(resized_image.shape[:2]) / max(image.shape[:2])
        layout = decode(maps)
        layouts = {scale: restore_layout(layout, resized_image, image)}
        layouts |= self._run_finer_passes(image, scale, maps, layout, network, decode)
        layouts |= self._run_coarser_passes(image, scale, resized_image, maps, network, decode)
        return self.fuse_layouts(layouts)

    def _run_finer_passes(
        self,
        image: Array,
        scale: float,
        maps: Maps,
        layout: Layout,
        network: Network,
        decode: Decoder,
    ) -> dict[float, Layout]:
        """Return layouts by scale, starting from the results of the first pass."""
        layouts, max_retry_area = {}, self.retry_area_ratio * maps.image[..., 0].size
        area_scale = math.sqrt(self.max_upscaled_pixels / image[..., 0].size)
        max_scale = min(self.max_scale, max(area_scale, 1))
        while max_scale > MIN_ZOOM * scale:
            block_mask = self._find_small_text_blocks(maps, layout)
            if not block_mask.any():
                break
            zoom = min(MAX_ZOOM, max_scale / scale)
            scale *= zoom
            resized_image = rescale_image(image, scale)
            block_mask = _upscale_block_mask(block_mask, zoom, resized_image)
            maps = predict_maps(network, resized_image, FINE_TILE_STEP, SIZE_DIVISOR, block_mask)
            layout = _filter_by_block_mask(decode(maps), block_mask)
            layouts[scale] = restore_layout(layout, resized_image, image)

        zoom = min(MAX_ZOOM, self.max_scale / scale)
        if max_retry_area and zoom > MIN_ZOOM and "word" in maps and "line_margin" in maps:
            boxes = (self._find_retry_boxes(maps, max_retry_area / zoom**2) / scale).round()
            boxes = boxes[(boxes[:, :2] < image.shape[1::-1]).all(1)]  # Others lie in the padding.
            if len(boxes):
                mosaic = Mosaic.from_crops(image, boxes.astype(int), scale * zoom)
                layout = decode(_predict_full_maps(network, mosaic.image))
                layouts[scale * zoom] = mosaic.restore_layout(layout)
        return layouts

    def _run_coarser_passes(
        self,
        image: Array,
        scale: float,
        resized_image: Array,
        maps: Maps,
        network: Network,
        decode: Decoder,
    ) -> dict[float, Layout]:
        """Return layouts by scale, starting from the state after the first pass."""
        layouts, skipped_pass = {}, None

        def run_pass(scale: float, resized_image: Array) -> Maps:
            maps = _predict_full_maps(network, resized_image)
            if _may_contain_text(maps, COARSE_HEIGHT_RATIO * self.large, COARSE_REGION_THR):
                layout = decode(maps)
                drop_small_text(layout, self.large)
                # At a low resolution an entire sign can be detected as one line, which would
                # replace the true lines. Keep only lines that contain a word.
                line_indices = sorted(set(find_line_indices(layout.words, layout.lines).tolist()))
                layout.lines = [layout.lines[index] for index in line_indices if index >= 0]
                layouts[scale] = restore_layout(layout, resized_image, image)
            return maps

        while min(resized_image.shape[:2]) > self.step * self.large:
            scale, resized_image = scale / self.step, rescale_image(resized_image, 1 / self.step)
            if skipped_pass is None and not self._triggers_coarser_pass(maps):
                # Skip only one pass: text for the next may be too large to appear in earlier maps.
                skipped_pass = scale, resized_image
                continue
            coarser_maps = run_pass(scale, resized_image)
            if self.backtrack and skipped_pass and self._triggers_skipped_pass(coarser_maps, maps):
                run_pass(*skipped_pass)
            maps, skipped_pass = coarser_maps, None
        return layouts

    def _triggers_skipped_pass(self, coarser_maps: Maps, finer_maps: Maps) -> bool:
        """Return whether the pass after a skipped one predicts text that the one before missed."""
        is_text = coarser_maps.layers["region"] > COARSE_REGION_THR
        regions = ComponentRuns.from_mask(is_text, min_area=MIN_BACKTRACK_CELLS)
        for left, top, right, bottom in (regions.compute_bounds() * self.step**2).astype(int):
            window = finer_maps.layers["region"][top:bottom, left:right]
            if window.size and window.mean() < MAX_MISSED_REGION_MEAN:
                return True
        return False

    def _triggers_coarser_pass(self, maps: Maps) -> bool:
        min_height = self.coarse_trigger_height
        return not min_height or _may_contain_text(maps, min_height, self.region_thr)

    def _find_small_text_blocks(self, maps: Maps, layout: Layout) -> Array:
        """Return a uint8 mask of the `SIZE_DIVISOR` blocks that need a higher-resolution pass."""
        regions, cells = self._find_regions(maps)
        shape, stride = maps.layers["region"].shape, maps.get_stride("region")
        if "line_margin" in maps:
            is_small = _is_text_below(maps, cells, self.small_text_height)
        else:  # Without a height map, anything outside the large enough words may be small text.
            is_large = compute_text_heights(layout.words) >= self.small_text_height
            quads, _ = split_into_quads([word.polygon for word in compress(layout.words, is_large)])
            large_word_map = fill_quads(quads / stride, 1, (shape[0], shape[1]))
            is_small = cv2.dilate(large_word_map, None, iterations=2).ravel()[cells] == 0
        # Each connected region is decided by majority, so that no line is cut and the border of
        # larger text does not count.
        is_small_region = regions.average_pixels(is_small.astype(np.float32)) > 0.5
        rows, columns = np.divmod(cells[is_small_region.repeat(regions.areas)], shape[1])
        block_mask = np.zeros(_count_blocks(maps.image), np.uint8)
        block_mask[rows * stride // SIZE_DIVISOR, columns * stride // SIZE_DIVISOR] = 1
        return block_mask

    def _find_retry_boxes(self, maps: Maps, max_area: float) -> Array:
        """Return disjoint (n, 4) boxes around small, low-confidence text, in pixels of `maps`."""
        regions, cells = self._find_regions(maps)
        stride, word_stride = maps.get_stride("region"), maps.get_stride("word")
        is_small = _is_text_below(maps, cells, self.retry_height)
        window = np.ones((2 * (CONFIDENT_RADIUS // word_stride) + 1,) * 2, np.uint8)
        word_mask = cv2.dilate((maps.layers["word"] > self.retry_word_thr).view(np.uint8), window)
        word_cells = regions.compute_pixel_indices(word_mask.shape[1], stride / word_stride)
        is_uncertain = is_small & (word_mask.ravel()[word_cells] == 0)
        is_retried = regions.average_pixels(is_uncertain.astype(np.float32)) > self.retry_fraction
        boxes = regions.compute_bounds() * stride + np.array([-1, -1, 1, 1]) * RETRY_CONTEXT
        # Regions that promise the most undetected text per pixel come first.
        probabilities = maps.layers["region"].ravel()[cells] * is_uncertain
        gains = regions.average_pixels(probabilities) * regions.areas / compute_box_areas(boxes)
        order = np.argsort(-gains, kind="stable")
        return select_disjoint_boxes(boxes[order[is_retried[order]]], max_area)

    def _find_regions(self, maps: Maps) -> tuple[ComponentRuns, Array]:
        """Return the connected regions that may be text, and the flat indices of their cells."""
        text_mask, stride = maps.layers["region"] > self.region_thr, maps.get_stride("region")
        regions = ComponentRuns.from_mask(text_mask, min_area=MIN_REGION_AREA // stride**2)
        return regions, regions.compute_pixel_indices(text_mask.shape[1])


def _is_text_below(maps: Maps, cells: Array, height: float) -> Array:
    """Return whether the predicted text height at each flat cell index is below `height` pixels."""
    log_margin_limit = math.log(SHRINK_RATIO * height) if height > 0 else -math.inf
    return maps.layers["line_margin"].ravel()[cells] < log_margin_limit


def _predict_full_maps(network: Network, image: Array) -> Maps:
    return predict_maps(network, image, TILE_STEP, SIZE_DIVISOR)


def _rotate_image(image: Array, rot90_count: int) -> Array:
    return cv2.rotate(image, ROTATE_CODES[rot90_count])


def _count_blocks(image: Array) -> list[int]:
    """Return the numbers of rows and columns of `SIZE_DIVISOR` blocks that cover `image`."""
    return [math.ceil(side / SIZE_DIVISOR) for side in image.shape[:2]]


def _may_contain_text(maps: Maps, min_height: float, region_thr: float) -> bool:
    """Return whether the maps predict text above `min_height` pixels, or predict no heights."""
    if "line_margin" not in maps:
        return True
    is_large = maps.layers["line_margin"] > math.log(SHRINK_RATIO * min_height)
    return bool((is_large & (maps.layers["region"] > region_thr)).any())


def _upscale_block_mask(block_mask: Array, zoom: float, resized_image: Array) -> Array:
    """Resample `block_mask` for `resized_image`, which is `zoom` times larger, and dilate it."""
    rows, columns = np.indices(_count_blocks(resized_image)) + 0.5
    return cv2.dilate(sample_nearest(block_mask, np.dstack([columns, rows]) / zoom), None)


def _filter_by_block_mask(layout: Layout, block_mask: Array) -> Layout:
    """Keep instances whose corners are all in `block_mask`. Others may be truncated."""

    def filter_instances(instances: list[TextInstance]) -> list[TextInstance]:
        corners = get_end_quads([instance.polygon for instance in instances])
        is_inside = np.min(sample_nearest(block_mask, corners / SIZE_DIVISOR), axis=1)
        return list(compress(instances, is_inside))

    return Layout(filter_instances(layout.words), filter_instances(layout.lines), layout.strokes)
