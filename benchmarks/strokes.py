"""Compare the stroke mask with the glyph mask of text rendered over photos. Needs no torch."""

import argparse
import time
from collections.abc import Iterator

import numpy as np

from holotext_mm.data.render import Renderer, Scene, text_free_patches
from holotext_mm.data.splits import read_record_image, read_split
from holotext_mm.method.geometry.rasterization import fill_quads, split_into_quads
from holotext_mm.method.strokes import stroke_confidence

POLARITIES = ("dark on light", "light on dark")


def render_scenes(split: str, count: int) -> Iterator[Scene]:
    """Render signs over training photos. The splits have no photo, font or seed in common."""
    is_test, rng = split == "test", np.random.default_rng(0)
    parity = int(is_test)  # Selects the odd or the even photos and seeds.
    backgrounds = []
    for record in read_split("totaltext", "train")[parity:80:2]:
        polygons = [instance["polygon"] for instance in record["instances"]]
        backgrounds += text_free_patches(read_record_image(record), polygons, rng)
    fonts = "held_out" if is_test else "train"
    renderer = Renderer((512, 384), dict(scene=1), fonts=fonts, backgrounds=backgrounds)
    return (renderer.render(2 * index + parity) for index in range(count))


def compute_mask_iou(first: np.ndarray, second: np.ndarray) -> float:
    return (first & second).sum() / (first | second).sum()


def score_words(scene: Scene, mask: np.ndarray) -> Iterator[tuple[str, float]]:
    """Yield the polarity of each word, and the IoU of `mask` with the word's glyphs."""
    gray_image = scene.image.mean(2)
    for word in scene.words:
        word_mask = fill_quads(split_into_quads([word.polygon])[0], 1, mask.shape) > 0
        is_glyph, gray_levels = scene.strokes[word_mask], gray_image[word_mask]
        if is_glyph.any() and not is_glyph.all():
            is_light = gray_levels[is_glyph].mean() > gray_levels[~is_glyph].mean()
            yield POLARITIES[int(is_light)], compute_mask_iou(is_glyph, mask[word_mask])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["val", "test"], default="test")
    parser.add_argument("--scenes", type=int, default=100, help="number of scenes")
    args = parser.parse_args()
    ious: dict[str, list[float]] = {name: [] for name in (*POLARITIES, "entire scenes")}
    for scene in render_scenes(args.split, args.scenes):
        mask = stroke_confidence(scene.image, [word.polygon for word in scene.words]) > 0.5
        for polarity, iou in score_words(scene, mask):
            ious[polarity].append(iou)
        if scene.strokes.any():
            ious["entire scenes"].append(compute_mask_iou(mask, scene.strokes))
    for name, values in ious.items():
        print(f"{name}: mean IoU {np.mean(values):.3f} over {len(values)}")

    page = Renderer((1600, 2200), dict(page=1), fonts="builtin", text_height=(12, 14)).render(0)
    words = [word.polygon for word in page.words]
    for name, regions in ((f"{len(words)} words", words), ("one region", np.ones((2200, 1600)))):
        start_time = time.process_time()
        mask = stroke_confidence(page.image, regions) > 0.5
        cpu_seconds = time.process_time() - start_time
        iou = compute_mask_iou(mask, page.strokes)
        print(f"1600x2200 page, {name}: IoU {iou:.3f}, {cpu_seconds:.2f} s of CPU")


if __name__ == "__main__":
    main()
