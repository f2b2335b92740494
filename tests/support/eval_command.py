"""Running `holotext eval` on generated files."""

import json

from holotext_mm.cli import main


def make_word_polygon(position):
    """Return the polygon of the word at `position`, from 0, in a 640x60 image."""
    return [[100 * position + x, y] for x, y in [(10, 10), (90, 10), (90, 40), (10, 40)]]


def format_detections(image_name, *positions, **fields):
    """Return a JSON line with a detection at each position, scoring 0.9 - position / 10."""
    instances = [
        {"polygon": make_word_polygon(position), "score": 0.9 - position / 10}
        for position in positions
    ]
    return json.dumps({"image": image_name, "instances": instances, **fields}, ensure_ascii=False)


def run_eval_command(directory, capsys, image_names, lines, *options):
    """Score `lines` against labels in which image n has one word, at position n.

    Returns the exit status, the parsed output ("" if there is none) and stderr.
    """
    entries = [
        dict(img_path=name, width=640, height=60, instances=[{"polygon": make_word_polygon(index)}])
        for index, name in enumerate(image_names)
    ]
    label_path, detection_path = directory / "labels.json", directory / "detections.jsonl"
    label_path.write_text(json.dumps({"data_list": entries}), "utf-8-sig")
    detection_path.write_text("\r\n\r\n".join(lines), "utf-8-sig", "surrogateescape")
    status = main(["eval", str(detection_path), str(label_path), "--json", *map(str, options)])
    stdout, stderr = capsys.readouterr()
    return status, stdout and json.loads(stdout), stderr
