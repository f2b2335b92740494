"""Time `holotext eval` on dense pages, including start-up and file reading."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from holotext_mm.scoring import PROTOCOLS


def write_dense_pages(directory: Path, image_count: int, word_count: int) -> tuple[Path, Path]:
    """Write the detections and labels of skewed pages, and return both paths.

    The words are tightly spaced, and the detections are noisy enough to overlap their neighbors.
    """
    rng = np.random.default_rng(0)
    origins = np.stack(np.divmod(np.arange(word_count), 20), axis=1) * (66, 24)
    boxes = origins[:, None] + np.array([[0, 0], [60, 0], [60, 20], [0, 20]])  # (word_count, 4, 2)
    records, detection_lines = [], []
    for index in range(image_count):
        angle = rng.uniform(-0.3, 0.3)
        quads = boxes @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]] + 300
        noisy_quads = quads + rng.normal(0, 3, (word_count, 1, 2)) + rng.normal(0, 1, quads.shape)
        labels = [
            {"polygon": quad, "ignore": rng.random() < 0.1}
            for quad in quads.round(1).reshape(-1, 8).tolist()
        ]
        detections = [{"polygon": quad, "score": 0.9} for quad in noisy_quads.round(1).tolist()]
        records.append({"img_path": f"{index}.jpg", "instances": labels})
        detection_lines.append(json.dumps({"image": f"{index}.jpg", "instances": detections}))
    detections_path, labels_path = directory / "detections.jsonl", directory / "labels.json"
    detections_path.write_text("\n".join(detection_lines))
    labels_path.write_text(json.dumps({"data_list": records}))
    return detections_path, labels_path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=500, help="number of images")
    parser.add_argument("--words", type=int, default=300, help="words per image")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        paths = map(str, write_dense_pages(Path(directory), args.images, args.words))
        command = [sys.executable, "-m", "holotext_mm", "eval", *paths, "--json", "--protocol"]
        for protocol in PROTOCOLS:
            start_times = os.times()
            output = subprocess.run([*command, protocol], capture_output=True, check=True).stdout
            _, _, user, system, wall = np.subtract(os.times(), start_times)
            hmean = json.loads(output)["hmean"]
            print(f"{protocol:9} {user + system:4.1f} s CPU {wall:4.1f} s wall  hmean {hmean:.4f}")


if __name__ == "__main__":
    main()
