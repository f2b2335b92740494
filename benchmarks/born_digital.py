"""Compare the word recall and the time of `Reader` and RapidOCR on born-digital PDFs.

The documents are manuals from Debian packages, and the expected words are those of Poppler's
pdftotext. Our time includes opening and rendering the file. RapidOCR gets the rendered pages.
"""

import argparse
import subprocess
import time
from collections import Counter
from pathlib import Path

import numpy as np
from common import (
    build_rapidocr,
    extract_words,
    get_rapidocr_text,
    print_table_header,
    print_table_row,
)

from holotext_mm import Reader
from holotext_mm.io.images import decode_pages

DOC_DIRECTORY = Path("/usr/share/doc")
# From the packages r-doc-pdf, glpk-doc, libtasn1-doc, debian-history, maint-guide-ru.
DOCUMENTS = (
    "r-doc-pdf/manual/R-intro.pdf",
    "glpk-doc/graphs.pdf",
    "libtasn1-doc/libtasn1.pdf",
    "debian-history/docs/project-history.de.pdf",
    "maint-guide-ru/maint-guide.ru.pdf",
)
CLOCKS = dict(wall=time.perf_counter, cpu=time.process_time)


def read_expected_words(path: Path, page_number: int) -> Counter[str]:
    """Return the words that pdftotext extracts from one page."""
    page_range = ["-f", str(page_number), "-l", str(page_number)]
    command = ["pdftotext", "-layout", *page_range, str(path), "-"]
    return Counter(extract_words(subprocess.check_output(command, text=True)))


def build_row(name: str, totals: np.ndarray) -> list[object]:
    """Format the page count, word count, both engines' recognized words, and both times."""
    page_count, word_count, *word_counts, seconds, baseline_seconds = totals
    recalls = [f"{100 * count / word_count:.1f}" for count in word_counts]
    times = [f"{1000 * total / page_count:.0f}" for total in (seconds, baseline_seconds)]
    speedup = f"{baseline_seconds / seconds:.1f}"
    return [name, int(page_count), int(word_count), *recalls, *times, speedup]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="PDFs (default: five Debian manuals)")
    parser.add_argument("--first-page", type=int, default=11)
    parser.add_argument("--pages", type=int, default=5, help="consecutive pages per document")
    parser.add_argument("--threads", type=int, help="threads of each engine (default: all cores)")
    parser.add_argument("--clock", choices=CLOCKS, default="wall")
    args = parser.parse_args()
    paths = args.paths or [DOC_DIRECTORY / name for name in DOCUMENTS]
    page_numbers = range(args.first_page, args.first_page + args.pages)
    get_time = CLOCKS[args.clock]
    reader, rapidocr = Reader(threads=args.threads), build_rapidocr(args.threads)
    warm_up_image = next(decode_pages(paths[0], pages=page_numbers)).pixels[:400]
    reader(warm_up_image)
    rapidocr(warm_up_image)
    headings = ["word recall, ours", "RapidOCR", "ms per page, ours", "RapidOCR", "speedup"]
    print_table_header(["document", "pages", "words", *headings])
    rows = []
    for path in paths:
        start_time = get_time()
        readings = list(reader.pages(path, page_numbers))
        seconds = get_time() - start_time
        start_time = get_time()
        baseline_texts = [get_rapidocr_text(rapidocr(reading.image)) for reading in readings]
        baseline_seconds = get_time() - start_time
        counts = np.zeros(3)
        for reading, baseline_text in zip(readings, baseline_texts):
            expected = read_expected_words(path, reading.page or 1)
            texts = "\n".join(line.text for line in reading.lines), baseline_text
            matches = (expected & Counter(extract_words(text)) for text in texts)
            counts += [words.total() for words in (expected, *matches)]
        rows.append(np.array([len(readings), *counts, seconds, baseline_seconds]))
        print_table_row(build_row(path.name, rows[-1]))
    print_table_row(build_row("all", np.sum(rows, 0)))


if __name__ == "__main__":
    main()
