"""`holotext detect`: print the detections of each image or page as one JSON line."""

import argparse
import json
from pathlib import Path

from holotext_mm.cli.batch import (
    Batch,
    add_batch_arguments,
    build_page_fields,
    create_detector,
)
from holotext_mm.errors import InputError, translate_memory_errors
from holotext_mm.io.images import describe_source
from holotext_mm.runtime.detector import Detector
from holotext_mm.runtime.outputs import OutputPaths, OutputWriter
from holotext_mm.runtime.results import RESULT_LEVELS

OUTPUT_DIRECTORY_OPTIONS = dict(
    draw="write images with the detections outlined",
    crops="write a rectified crop of each instance",
    strokes="write binary masks of the text strokes",
    icdar="write ICDAR result files",
    labelme="write LabelMe label files",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_batch_arguments(parser)
    parser.add_argument(
        "--level", choices=RESULT_LEVELS, default="word", help="instances to output (default: word)"
    )
    parser.add_argument(
        "--quads", action="store_true", help="output quadrilaterals for curved text too"
    )
    parser.add_argument(
        "--no-chars", action="store_true", help="leave the character polygons out of the JSON"
    )
    for name, summary in OUTPUT_DIRECTORY_OPTIONS.items():
        parser.add_argument(f"--{name}", type=Path, metavar="DIR", help=summary)
    parser.add_argument("--mmocr", type=Path, metavar="FILE", help="write an MMOCR label file")


def run_command(args: argparse.Namespace) -> int:
    if args.level == "block" and args.mmocr:
        raise InputError("--level must be word, line or char for --mmocr, got block")
    directories = {name: getattr(args, name) for name in OUTPUT_DIRECTORY_OPTIONS}
    output_paths = OutputPaths(**directories, mmocr=args.mmocr)
    batch = Batch("detect", args, output_paths.exclude_outputs)
    detector = create_detector(Detector, args, quads=args.quads)
    writer = OutputWriter(output_paths, args.level, batch.files)
    for page, result in batch.process_pages(detector.detect_page):
        try:
            with translate_memory_errors(describe_source(page.path, page.number)):
                detections = result.to_dict(args.level, chars=not args.no_chars)
                print(json.dumps(build_page_fields(page) | detections), flush=True)
                for message in writer.write_page(str(page.path), page, result):
                    batch.report_error(message)
        except MemoryError as error:
            batch.report_error(error)
    writer.write_mmocr_file()
    return batch.exit_status
