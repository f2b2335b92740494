"""Measure the rows of photographed receipts, the cells of tables, and the order of prose."""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import shapely
from common import Labels, print_table_header, print_table_row
from generated_prose import generate_prose
from generated_tables import generate_table

from holotext_mm import Detector, Result
from holotext_mm.data.splits import read_record_image, read_split

RECEIPT_ROWS_PATH = Path(__file__).with_name("receipt_rows.txt")


def read_receipt_pairs() -> dict[str, list[tuple[int, ...]]]:
    """Map each receipt's name to the instance indices of its labels and amounts."""
    rows = [row.split() for row in RECEIPT_ROWS_PATH.read_text().splitlines() if row[0] != "#"]
    return {name: [tuple(map(int, pair.split(":"))) for pair in pairs] for name, *pairs in rows}


def score_receipt(result: Result, labels: Labels, pairs: list[tuple[int, ...]]) -> list[bool]:
    """Return whether each amount is in its label's line or table row. A missed one is wrong.

    A table row must not contain the amount of another pair, so merging rows does not score.
    """
    word_shapes = [shapely.Polygon(word.polygon) for word in result.words]

    def find_row(index: int) -> tuple[int | None, int | None] | None:
        shape = shapely.Polygon(np.reshape(labels[index]["polygon"], (-1, 2))).convex_hull
        overlaps = shapely.area(shapely.intersection(word_shapes, shape))
        line_overlaps = np.bincount([word.line for word in result.words], overlaps)
        if line_overlaps.max() < 0.2 * shape.area:
            return None
        line_index = int(line_overlaps.argmax())
        block = result.blocks[result.lines[line_index].block]
        return (None, line_index) if block.table is None else (block.table, block.row)

    rows = [(find_row(label), find_row(amount)) for label, amount in pairs]
    amount_counts = Counter(amount_row for _, amount_row in rows)
    return [
        row is not None and row == label_row and amount_counts[row] == 1 for label_row, row in rows
    ]


def score_table(result: Result, cells: dict[tuple[int, int], np.ndarray]) -> list[bool]:
    """Return whether all words of each non-empty cell have its position in the largest table."""
    tables = result.tables
    table_index = max(range(len(tables)), key=lambda index: len(tables[index].blocks), default=-1)
    tree = shapely.STRtree([shapely.Polygon(word.polygon) for word in result.words])
    outcomes = []
    for (row, column), centers in cells.items():
        points, words = tree.query_nearest(shapely.points(centers), 5, all_matches=False)
        blocks = [result.blocks[result.lines[result.words[word].line].block] for word in words]
        positions = {(block.table, block.row, block.column) for block in blocks}
        outcomes.append(len(points) == len(centers) and positions == {(table_index, row, column)})
    return outcomes


def score_prose(result: Result, centers: np.ndarray) -> list[bool]:
    """Return whether each word is outside any table, and directly follows the previous one."""
    tree = shapely.STRtree([shapely.Polygon(word.polygon) for word in result.words])
    words = tree.nearest(shapely.points(centers))
    blocks = [result.blocks[result.lines[result.words[word].line].block] for word in words]
    ranks = np.unique(words, return_inverse=True)[1]  # Headings and insets are not counted.
    steps = np.diff(ranks, prepend=0)
    return [step in (0, 1) and block.table is None for step, block in zip(steps, blocks)]


def print_accuracy(name: str, pages: list[list[bool]]) -> None:
    """Print a row with the outcomes of some pages."""
    outcomes = np.concatenate(pages)
    exact_pages = f"{sum(map(all, pages))} of {len(pages)}"
    print_table_row([name, len(outcomes), f"{outcomes.mean():.1%}", exact_pages])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=["receipts", "tables", "prose"])
    parser.add_argument(
        "--split", choices=["val", "test"], default="test", help="of generated pages"
    )
    parser.add_argument("--images", type=int, default=100, help="the number of generated pages")
    parser.add_argument("--model", help="base (default), lite or an ONNX export")
    parser.add_argument("--threads", type=int, help="default: all cores")
    args = parser.parse_args()
    detector = Detector(args.model, threads=args.threads)

    if args.benchmark == "receipts":
        pairs, pages = read_receipt_pairs(), []
        for record in read_split("wildreceipt", "val"):
            result, name = detector(read_record_image(record)), Path(record["img_path"]).stem
            pages.append(score_receipt(result, record["instances"], pairs[name]))
        print_table_header(["dataset", "amounts", "in their label's row", "exact receipts"])
        print_accuracy("WildReceipt, validation", pages)
        return
    pages_by_type: dict[str, list[list[bool]]] = {}
    for index in range(args.images):
        if args.benchmark == "tables":
            table = generate_table(index, args.split)
            page_type, outcomes = table.style, score_table(detector(table.image), table.cells)
        else:
            image, page_type, centers = generate_prose(index, args.split)
            outcomes = score_prose(detector(image), centers)
        pages_by_type.setdefault(page_type, []).append(outcomes)
    unit = "cells" if args.benchmark == "tables" else "words"
    print_table_header(["page type", unit, "correct", "exact pages"])
    for page_type, pages in pages_by_type.items():
        print_accuracy(page_type, pages)
    print_accuracy("all", [page for pages in pages_by_type.values() for page in pages])


if __name__ == "__main__":
    main()
