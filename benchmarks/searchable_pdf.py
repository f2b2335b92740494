"""Compare the searchable PDFs of OCRmyPDF with this package's engine and with Tesseract.

Word recall is the percentage of labelled words that `pdftotext` extracts. Selection accuracy is the
percentage of those words whose box in `pdftotext -bbox` has its center inside their label.
"""

import argparse
import io
import itertools
import subprocess
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import img2pdf
import numpy as np
import ocrmypdf
import shapely
from common import Labels, extract_words, load_samples, print_table_header, print_table_row
from PIL import Image
from shapely import affinity

DATASET_DPI = dict(funsd=90, sroie=200)  # Approximate: the images have no resolution tags.
ENGINE_OPTIONS: dict[str, dict[str, Any]] = {
    "holotext": dict(plugins=["holotext_mm.ocrmypdf"]),
    "tesseract": dict(ocr_engine="tesseract"),
    "tesseract_300dpi": dict(ocr_engine="tesseract", oversample=300),
}
# The pages take these clockwise angles in turn. OCRmyPDF is not asked to correct them.
PAGE_ANGLES = dict(upright=[0], rotated=[90, 180, 270], skewed=[2, -4, 6])


class LabeledPage(NamedTuple):
    png: bytes
    words: list[tuple[str, shapely.Geometry]]  # Each word with its label's polygon, in points.


def build_page(pixels: np.ndarray, labels: Labels, dpi: int, angle: float) -> LabeledPage:
    """Rotate an image and its labels clockwise by `angle` degrees."""
    image = Image.fromarray(pixels)
    rotated = image.rotate(-angle, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    words = []
    for label in labels:
        if not label["ignore"]:
            points = np.reshape(label["polygon"], (-1, 2)) - np.divide(image.size, 2)
            polygon = affinity.rotate(shapely.Polygon(points * 72 / dpi), angle, (0, 0))
            polygon = affinity.translate(polygon, *np.divide(rotated.size, 2) * 72 / dpi)
            words += [(word, polygon) for word in extract_words(label.get("text") or "")]
    buffer = io.BytesIO()
    rotated.save(buffer, "PNG", dpi=(dpi, dpi), compress_level=1)
    return LabeledPage(buffer.getvalue(), words)


def count_words(page: LabeledPage, text: str, page_element: ElementTree.Element) -> list[int]:
    """Return the numbers of labelled, extracted, selectable and correctly positioned words."""
    expected = Counter(word for word, _ in page.words)
    selectable: Counter[str] = Counter()
    positioned: Counter[str] = Counter()
    for element in page_element:
        corners = [float(element.attrib[name]) for name in ("xMin", "yMin", "xMax", "yMax")]
        center = shapely.box(*corners).centroid
        for word in extract_words(element.text or ""):
            selectable[word] += 1
            positioned[word] += any(
                word == label and polygon.contains(center) for label, polygon in page.words
            )
    counters = expected, Counter(extract_words(text)), selectable, positioned
    return [(expected & counter).total() for counter in counters]


def evaluate_engine(pages: Sequence[LabeledPage], **options: Any) -> np.ndarray:
    """Run OCRmyPDF on a PDF of `pages`, and return the (page_count, 4) `count_words` results."""
    with tempfile.TemporaryDirectory() as directory:
        input_path, output_path = Path(directory, "in.pdf"), Path(directory, "out.pdf")
        input_path.write_bytes(img2pdf.convert([page.png for page in pages]))
        ocrmypdf.ocr(input_path, output_path, progress_bar=False, **options)
        text = subprocess.check_output(["pdftotext", output_path, "-"], encoding="utf-8")
        boxes = subprocess.check_output(["pdftotext", "-bbox", output_path, "-"])
    page_elements = ElementTree.fromstring(boxes).findall(".//{*}page")
    return np.array([count_words(*items) for items in zip(pages, text.split("\f"), page_elements)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["val", "test"], default="test")
    parser.add_argument("--images", type=int, default=15, help="evenly spaced images per dataset")
    parser.add_argument("--datasets", nargs="+", choices=DATASET_DPI, default=list(DATASET_DPI))
    parser.add_argument("--engines", nargs="+", choices=ENGINE_OPTIONS, default=ENGINE_OPTIONS)
    parser.add_argument("--variants", nargs="+", choices=PAGE_ANGLES, default=["upright"])
    parser.add_argument("--jobs", type=int, default=1, help="OCRmyPDF's --jobs")
    args = parser.parse_args()
    recall_headings = [f"word recall, {name}" for name in [*args.datasets, "all"]]
    print_table_header(["pages", "engine", *recall_headings, "selection accuracy"])
    for variant in args.variants:
        angles = itertools.cycle(PAGE_ANGLES[variant])
        datasets, pages = [], []
        for dataset in args.datasets:
            for sample in load_samples(dataset, args.split, args.images):
                datasets.append(dataset)
                pages.append(build_page(*sample, DATASET_DPI[dataset], next(angles)))
        for engine in args.engines:
            counts = evaluate_engine(pages, jobs=args.jobs, **ENGINE_OPTIONS[engine])
            totals = [counts[np.equal(datasets, name)].sum(0) for name in args.datasets]
            totals.append(counts.sum(0))
            ratios = [total[1] / total[0] for total in totals]
            ratios.append(totals[-1][3] / max(totals[-1][2], 1))
            print_table_row([variant, engine, *(f"{100 * ratio:.1f}" for ratio in ratios)])


if __name__ == "__main__":
    main()
