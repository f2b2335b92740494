"""Measure the time and peak memory of `holotext detect` in a new process, on rendered images.

Also compare the throughput of `Detector.map` with a sequential loop. Requires Linux.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from itertools import cycle, islice
from statistics import median

from PIL import Image

from holotext_mm import Detector
from holotext_mm.data.render import Renderer

MEASUREMENTS = ["sizes", "files", "pdf", "map"]
# Title: (width, height), scene type, range of font sizes in pixels.
IMAGE_CASES = {
    "1280x720 scene": ((1280, 720), "scene", (16, 80)),
    "A4 page, 2 MP": ((1240, 1754), "page", (14, 20)),
    "page, 12 MP": ((3000, 4000), "page", (14, 20)),
    "page, 48 MP": ((6000, 8000), "page", (14, 20)),
    "receipt, 600x8000": ((600, 8000), "receipt", (16, 24)),
}
# A child process inherits its parent's peak RSS, so a small intermediate process runs the command.
LAUNCHER_SCRIPT = """
import resource, subprocess, sys, time
start_time = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL)
peak_megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
print(f"{time.perf_counter() - start_time:.2f} s, {peak_megabytes:.0f} MB", file=sys.stderr)
"""


def profile_detect_command(title: str, paths: list[str]) -> None:
    """Run `holotext detect` on `paths`, and print its word count, time and peak memory."""
    command = [sys.executable, "-c", LAUNCHER_SCRIPT, sys.executable, "-m", "holotext_mm", "detect"]
    process = subprocess.run(
        command, input="\n".join(paths), capture_output=True, text=True, check=True
    )
    word_count = sum(len(json.loads(line)["instances"]) for line in process.stdout.splitlines())
    print(f"{title}: {word_count} words, {process.stderr.strip()}", flush=True)


def write_rendered_image(
    path: str, size: tuple[int, int], scene_type: str, text_height: tuple[int, int]
) -> str:
    renderer = Renderer(size, {scene_type: 1}, fonts="builtin", text_height=text_height)
    Image.fromarray(renderer.render(size[0]).image).save(path, quality=92)
    return path


def write_scanned_pdf(path: str, image_path: str, page_count: int) -> str:
    """Write a separate JPEG for each page, as a scanner does: a PDF library may cache them all."""
    with Image.open(image_path) as page:
        page.save(path, save_all=True, append_images=[page] * (page_count - 1), resolution=150)
    return path


def measure_throughput(results: Iterable[object]) -> float:
    """Consume a lazy iterable, and return its items per second."""
    start_time = time.perf_counter()
    return sum(1 for _ in results) / (time.perf_counter() - start_time)


def compare_map_with_loop(title: str, paths: list[str], round_count: int) -> None:
    """Print both throughputs. The runs are interleaved, because a machine's speed drifts."""
    detector = Detector()
    rounds = [
        (measure_throughput(map(detector, paths)), measure_throughput(detector.map(paths)))
        for _ in range(round_count + 1)
    ][1:]  # The first round is a warm-up.
    loop_throughput, map_throughput = map(median, zip(*rounds))
    speedup = median(parallel / sequential for sequential, parallel in rounds)
    print(
        f"{title}: loop {loop_throughput:.1f}, map {map_throughput:.1f} images per second, "
        f"speedup {speedup:.2f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=MEASUREMENTS, default=MEASUREMENTS)
    parser.add_argument(
        "--files", type=int, default=5000, help="file count; a tenth also runs, to show scaling"
    )
    parser.add_argument("--pages", type=int, default=300, help="PDF page count; a tenth also runs")
    parser.add_argument("--images", type=int, default=30, help="images per round of `map`")
    parser.add_argument("--rounds", type=int, default=3, help="timed rounds of `map`")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        if "sizes" in args.parts:
            for title, case in IMAGE_CASES.items():
                path = write_rendered_image(f"{directory}/case.jpg", *case)
                profile_detect_command(title, [path])
        sizes = [(160 + 7 * index, 320 - 3 * index) for index in range(min(50, args.files))]
        small_paths = [
            write_rendered_image(f"{directory}/{size[0]}.jpg", size, "scene", (16, 60))
            for size in sizes
        ]
        scene_path = write_rendered_image(f"{directory}/scene.jpg", *IMAGE_CASES["1280x720 scene"])
        page_path = write_rendered_image(f"{directory}/page.jpg", *IMAGE_CASES["A4 page, 2 MP"])
        if "files" in args.parts:
            for count in math.ceil(args.files / 10), args.files:
                profile_detect_command(f"{count} small files", [*islice(cycle(small_paths), count)])
        if "pdf" in args.parts:
            for count in math.ceil(args.pages / 10), args.pages:
                pdf_path = write_scanned_pdf(f"{directory}/scan.pdf", page_path, count)
                profile_detect_command(f"PDF of {count} A4 pages", [pdf_path])
        if "map" in args.parts:
            inputs = {"small files": small_paths, "scenes": [scene_path], "pages": [page_path]}
            for title, paths in inputs.items():
                compare_map_with_loop(title, [*islice(cycle(paths), args.images)], args.rounds)


if __name__ == "__main__":
    main()
