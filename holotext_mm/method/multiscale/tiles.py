"""Resizing, padding and tiled inference, which bounds the memory for an image of any size."""

import hashlib
import itertools

import cv2
import numpy as np

from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.maps import MEAN_RGB, SIZE_DIVISOR, Maps, Network
from holotext_mm.method.structures import Layout, transform_instances

# In a smaller input, every cell of the coarsest feature map is a border cell, which distorts boxes.
MIN_SIDE = 3 * SIZE_DIVISOR
MIN_HALVING_RATIO = 1.9


def rescale_image(image: Array, scale: float) -> Array:
    """Resize an image by the factor `scale`, with antialiasing when it is downscaled."""
    height, width = image.shape[:2]
    new_width, new_height = max(round(width * scale), 1), max(round(height * scale), 1)
    # Bilinear halving averages pixels, and is several times faster than INTER_AREA at a
    # non-integer ratio.
    while width >= MIN_HALVING_RATIO * new_width and height >= MIN_HALVING_RATIO * new_height:
        width, height = width // 2, height // 2
        image = cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)
    if (width, height) == (new_width, new_height):
        return image
    return cv2.resize(image, (new_width, new_height))


def restore_layout(layout: Layout, resized_image: Array, image: Array) -> Layout:
    """Map detections in `resized_image` to the coordinates of the original `image`.

    `layout.strokes` is also replaced by its unpadded and resized map.
    """
    if layout.strokes is not None:
        strokes = layout.strokes[: len(resized_image), : resized_image.shape[1]]
        layout.strokes = cv2.resize(strokes, image.shape[1::-1])
    if resized_image.shape == image.shape:
        return layout
    matrix = np.diag(np.divide(image.shape[1::-1], resized_image.shape[1::-1]))
    words, lines = (transform_instances(texts, matrix) for texts in (layout.words, layout.lines))
    return Layout(words, lines, layout.strokes)


def pad_image(image: Array) -> Array:
    """Pad the bottom and right so each side is a multiple of `SIZE_DIVISOR` and >= `MIN_SIDE`."""
    bottom, right = (max(-side % SIZE_DIVISOR, MIN_SIDE - side) for side in image.shape[:2])
    if not (bottom or right):
        return image
    return cv2.copyMakeBorder(image, 0, bottom, 0, right, cv2.BORDER_CONSTANT, value=MEAN_RGB)


def cache_network_outputs(network: Network, max_cached_pixels: float = 12e6) -> Network:
    """Wrap `network` so that it runs only once for each distinct input.

    New outputs are cached until the inputs total `max_cached_pixels`, at about 5 bytes per pixel.
    """
    cache: dict[tuple[int, int, bytes], dict[str, Array]] = {}

    def run_network(tile: Array) -> dict[str, Array]:
        key = len(tile), tile.shape[1], hashlib.sha256(tile.tobytes()).digest()
        layers = cache.get(key) or network(tile)
        if sum(height * width for height, width, _ in cache) < max_cached_pixels:
            cache[key] = layers
        return dict(layers)

    return run_network


def predict_maps(
    network: Network, image: Array, step: int, halo: int, block_mask: Array | None = None
) -> Maps:
    """Run `network` on overlapping tiles and stitch the maps, so that no text is cut at a seam.

    Args:
        network: The network to run.
        image: (H, W, 3) RGB uint8, of any size.
        step: The distance between tiles in pixels, a multiple of `SIZE_DIVISOR`.
        halo: The context in pixels added on every side of a tile, a multiple of `SIZE_DIVISOR`.
        block_mask: One flag per block of `SIZE_DIVISOR` by `SIZE_DIVISOR` pixels. The maps may be
            left at zero in blocks that are not flagged. None selects the entire image.

    Returns:
        The maps of the padded image.
    """
    image = pad_image(image)
    height, width = image.shape[:2]
    if block_mask is None:
        if height * width <= (step + 2 * halo) ** 2:
            return Maps(image, network(image))
        block_mask = np.ones((height // SIZE_DIVISOR, width // SIZE_DIVISOR), bool)
    layers: dict[str, Array] = {}
    blocks_per_tile = step // SIZE_DIVISOR
    rows, columns = (range(0, block_count, blocks_per_tile) for block_count in block_mask.shape)
    for row, column in itertools.product(rows, columns):
        tile_mask = block_mask[row : row + blocks_per_tile, column : column + blocks_per_tile]
        x, y, column_count, row_count = cv2.boundingRect(tile_mask.astype(np.uint8))
        if not column_count:
            continue
        # `start`, `stop` and `origin` are (y, x) in image pixels. Only the tile includes the halo.
        start = np.array([row + y, column + x]) * SIZE_DIVISOR
        stop = start + np.array([row_count, column_count]) * SIZE_DIVISOR
        origin = np.maximum(start - halo, 0)
        tile = image[_build_slices(origin, stop + halo)]
        for name, layer in network(tile).items():
            stride = len(tile) // len(layer)
            if name not in layers:
                layers[name] = np.zeros((height // stride, width // stride), np.float32)
            interior = layer[_build_slices((start - origin) // stride, (stop - origin) // stride)]
            layers[name][_build_slices(start // stride, stop // stride)] = interior
    return Maps(image, layers)


def _build_slices(start: Array, stop: Array) -> tuple[slice, slice]:
    return slice(start[0], stop[0]), slice(start[1], stop[1])
