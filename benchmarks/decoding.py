"""Time the decoder of Yao et al., from maps to words and lines."""

import timeit

import numpy as np

from holotext_mm.data.render import Renderer
from holotext_mm.method.geometry.polygons import build_rectangles, cut_equal_cells
from holotext_mm.method.holistic.decoder import GraphPartition
from holotext_mm.method.holistic.targets import build_maps_from_targets, holistic_targets
from holotext_mm.method.labels import Label
from holotext_mm.method.maps import Maps


def build_scene_maps(seed: int) -> Maps:
    """Return the ground-truth maps of a rendered 640x480 scene."""
    words = Renderer((640, 480), dict(scene=1), fonts="builtin").render(seed).words
    labels = [Label(word.polygon, word.chars) for word in words]
    return build_maps_from_targets(holistic_targets(labels, [], (480, 640)))


def build_dense_page_maps() -> Maps:
    """Return the maps of 50 touching lines of 100 characters, which form a single clique."""
    centers = np.column_stack([np.full(50, 640), 17 + 14 * np.arange(50)])
    lines = build_rectangles(centers, np.zeros(50), np.full(50, 1200), np.full(50, 14))
    labels = [Label(line, cut_equal_cells(line, 100)) for line in lines]
    return build_maps_from_targets(holistic_targets(labels, [], (720, 1280)))


def build_noise_maps(block_size: int, is_single_region: bool) -> Maps:
    """Return 1280x720 maps of uniform noise, constant within blocks of `block_size` pixels."""
    shape = (3, 720 // block_size, 1280 // block_size)
    values = np.random.default_rng(0).random(shape, np.float32)
    region, char, orientation = values.repeat(block_size, 1).repeat(block_size, 2)
    region = np.maximum(region, is_single_region)
    return build_maps_from_targets(dict(region=region, char=char, orientation=orientation))


def time_decoding(maps: Maps) -> float:
    """Return the median of three runs, in milliseconds."""
    decoder = GraphPartition()
    return 1000 * float(np.median(timeit.repeat(lambda: decoder(maps), number=1, repeat=3)))


def main() -> None:
    scene_ms = np.median([time_decoding(build_scene_maps(seed)) for seed in range(30)])
    print(f"640x480 scenes, median of 30: {scene_ms:.1f} ms")
    print(f"page of 5,000 characters: {time_decoding(build_dense_page_maps()):.0f} ms")
    for block_size in (1, 2, 4):
        noise_ms = time_decoding(build_noise_maps(block_size, is_single_region=False))
        single_region_ms = time_decoding(build_noise_maps(block_size, is_single_region=True))
        print(
            f"1280x720 noise, block size {block_size}: {noise_ms:.0f} ms; "
            f"in one region: {single_region_ms:.0f} ms"
        )


if __name__ == "__main__":
    main()
