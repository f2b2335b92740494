"""Render faint dot-peened codes on brushed metal, with LabelMe labels, as fine-tuning data."""

import argparse
import json
import string
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

IMAGE_SHAPE = (480, 640)
IMAGE_COUNT = 50
ALPHABET = list(string.ascii_uppercase + string.digits)


def render_codes(rng: np.random.Generator) -> tuple[np.ndarray, list[dict]]:
    """Return a grayscale image of four codes, and their LabelMe shapes."""
    texture = cv2.blur(rng.normal(0, 60, IMAGE_SHAPE), (25, 1))
    dot_mask, shapes = np.zeros(IMAGE_SHAPE, np.uint8), []
    for top in range(20, 400, 110):
        text = "".join(rng.choice(ALPHABET, rng.integers(3, 8)))
        bitmap = Image.new("1", (90, 16))  # Each of its set pixels becomes one dot.
        ImageDraw.Draw(bitmap).text((1, 1), text, 1, ImageFont.load_default(11))
        grid_points = np.argwhere(np.array(bitmap))[:, ::-1]
        pitch = rng.integers(5, 9)
        origin = (rng.integers(15, 150), top + rng.integers(30))
        points = (grid_points - grid_points.min(0)) * pitch + origin
        for point in points.tolist():
            cv2.circle(dot_mask, point, 1, 1, -1)
        corners = [(points.min(0) - 2).tolist(), (points.max(0) + 3).tolist()]
        shapes.append(dict(label=text, points=corners, shape_type="rectangle"))
    image = rng.uniform(100, 160) + texture + rng.choice([-50, 50]) * dot_mask.astype(float)
    return image.clip(0, 255).astype(np.uint8), shapes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    args.output_directory.mkdir(parents=True)
    rng = np.random.default_rng(args.seed)
    for index in range(IMAGE_COUNT):
        stem = f"code{args.seed}_{index}"
        image, shapes = render_codes(rng)
        Image.fromarray(image).save(args.output_directory / f"{stem}.png")
        labels = dict(imagePath=f"{stem}.png", shapes=shapes)
        (args.output_directory / f"{stem}.json").write_text(json.dumps(labels))


if __name__ == "__main__":
    main()
