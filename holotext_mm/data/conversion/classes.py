"""Heuristics that distinguish class names from transcripts, and text classes from other classes.

Training splits a box into as many characters as its transcript has, and supervises every labeled
object as text, so confusing either pair corrupts the targets.
"""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from holotext_mm.data.formats.labels import Annotation, Sample
from holotext_mm.data.report import Report
from holotext_mm.errors import InputError

TEXT_CLASSES = ("text", "word", "words", "line", "textline", "text_line")
# Label names look like classes if a few repeated names cover most labels...
MAX_CLASS_COUNT = 50  # More repeated names than this are ordinary words.
MIN_REPEATED_FRACTION = 0.8
# ...or if one name covers a third of the labels and occurs at least this often.
MIN_DOMINANT_NAME_COUNT = 5
# One transcript cannot fit boxes whose aspect ratios differ by more than this factor.
MAX_ASPECT_RATIO_FACTOR = 2
MAX_LISTED_CLASSES = 10


def resolve_classes(
    samples: Sequence[Sample], text_classes: Collection[str], transcripts: bool, report: Report
) -> None:
    """Remove class names from the transcripts, and drop labels of non-text classes, in place.

    Args:
        samples: All samples of the dataset.
        text_classes: The value of `--classes`: class names that denote text, or "all".
        transcripts: The value of `--transcripts`: whether other label names are transcripts.
        report: Receives a note for every label that is changed or dropped.

    Raises:
        InputError: If a name in `text_classes` is unknown, or the labels are ambiguous.
    """
    labels = [label for sample in samples for label in sample.labels if not label.ignore]
    class_counts = Counter(label.class_name for label in labels if label.class_name)
    if unknown_classes := set(text_classes).difference(class_counts, ["all"]):
        raise InputError(
            f"--classes: no label has the class {min(unknown_classes)!r}; "
            f"{_format_counts(class_counts)}"
        )
    if not text_classes and not transcripts:
        text_classes = _infer_text_classes(labels)
        _clear_placeholder_transcripts(labels, report)
    for sample in samples:
        kept_labels = []
        for label in sample.labels:
            if label.ignore or label.class_name in (None, "text"):
                kept_labels.append(label)
            elif "all" in text_classes or label.class_name in text_classes:
                if label.text == label.class_name:
                    report.add_note(f"a class, not a transcript: '{label.text}'", label.location)
                    label.text = label.description
                kept_labels.append(label)
            elif text_classes and not (transcripts and label.text):
                report.add_note(f"skipped: class '{label.class_name}'", label.location)
            else:
                kept_labels.append(label)
        sample.labels = kept_labels


def _infer_text_classes(labels: Sequence[Annotation]) -> list[str]:
    """Return ["all"] if there is a single class, and [] if no name must be treated as a class."""
    # LabelMe has one field for both. Classes repeat across a dataset; most transcripts do not.
    name_counts = Counter(
        label.class_name for label in labels if label.class_name and label.class_name == label.text
    )
    if len(name_counts) == 1 and name_counts.total() > 1:
        return ["all"]
    if _has_class_like_repetition(name_counts):
        raise InputError(
            f"the label names repeat like class names; {_format_counts(name_counts)}. Pass "
            "--transcripts if they are transcripts. Otherwise list the text classes with "
            "--classes, or pass --classes all"
        )
    class_counts = Counter(
        label.class_name for label in labels if label.class_name and label.class_name != label.text
    )
    untranscribed_classes = {
        label.class_name.lower() for label in labels if label.class_name and not label.text
    }
    if len(class_counts) > 1 and untranscribed_classes.difference(TEXT_CLASSES):
        raise InputError(
            f"the labels have several classes; {_format_counts(class_counts)}. "
            "List the text classes with --classes, or pass --classes all"
        )
    return []


def _has_class_like_repetition(name_counts: Counter[str]) -> bool:
    repeated_counts = [count for count in name_counts.values() if count > 1]
    if not repeated_counts:
        return False
    label_count = name_counts.total()
    has_few_names = (
        len(repeated_counts) <= MAX_CLASS_COUNT
        and sum(repeated_counts) >= MIN_REPEATED_FRACTION * label_count
    )
    has_dominant_name = max(repeated_counts) >= max(MIN_DOMINANT_NAME_COUNT, label_count / 3)
    return has_few_names or has_dominant_name


def _clear_placeholder_transcripts(labels: Sequence[Annotation], report: Report) -> None:
    """Clear a constant transcript, which export scripts write when a format requires one."""
    labels = [label for label in labels if label.text and label.text != label.class_name]
    if len(labels) < 2 or len({label.text for label in labels}) > 1:
        return
    short_sides, long_sides = np.sort([np.ptp(label.points, axis=0) for label in labels]).T
    aspect_ratios = long_sides / short_sides
    has_varied_shapes = aspect_ratios.max() > MAX_ASPECT_RATIO_FACTOR * aspect_ratios.min()
    if labels[0].text == "text" or has_varied_shapes:
        for label in labels:
            report.add_note(f"a class, not a transcript: '{label.text}'", label.location)
            label.text = None


def _format_counts(class_counts: Counter[str]) -> str:
    most_common = class_counts.most_common(MAX_LISTED_CLASSES)
    listing = ", ".join(f"'{name}' ({count})" for name, count in most_common)
    suffix = " and more" if len(class_counts) > MAX_LISTED_CLASSES else ""
    return f"found {listing or 'no classes'}{suffix}"
