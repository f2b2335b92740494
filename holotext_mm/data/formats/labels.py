"""The data structures that every label reader returns."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import shapely

from holotext_mm.data.formats.polygons import orient_clockwise, parse_points
from holotext_mm.errors import InputError
from holotext_mm.method.geometry.repair import is_self_intersecting, untangle_quad

IGNORED_TRANSCRIPT = "###"  # Marks text that is excluded from training and scoring.
INVISIBLE_CHARACTER_PATTERN = r"[\0-\b\x0e-\x1b\x7f\u200b\ufeff]"
INCOMPLETE_CHARACTERS_NOTE = "kept: words without a box for each character"


@dataclass(slots=True)
class Annotation:
    """The label of one word or text line.

    Attributes:
        location: Position in the label file, such as "file:line", for messages.
        points: (N, 2) polygon in pixels, clockwise.
        text: The transcript, if known.
        ignore: Whether the label is excluded from training and scoring.
        char_polygons: (character_count, 4, 2) quads in pixels, if known.
        extra: Fields that are copied unchanged into the MMOCR instance.
        class_name: The object class. In LabelMe, it may be the transcript instead.
        description: The transcript to use if `text` is later identified as a class name.
    """

    location: str
    points: np.ndarray
    text: str | None
    ignore: bool
    char_polygons: np.ndarray | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    class_name: str | None = None
    description: str | None = None


@dataclass(slots=True)
class Sample:
    """The labels of one image.

    Attributes:
        label_path: The label file.
        location: Position in the label file, for messages.
        image_name: The image as the label file refers to it: a path, a file name or a stem.
        size: Width and height in pixels, if the label file declares them.
        labels: The words or text lines.
        notes: (message, location) pairs for the conversion report.
        extra: Fields that are copied unchanged into the image record.
    """

    label_path: Path
    location: str
    image_name: str
    size: tuple[int, int] | None = None
    labels: list[Annotation] = field(default_factory=list)
    notes: list[tuple[str, str]] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)

    def add_note(self, message: str, location: str) -> None:
        """Record a message for the conversion report."""
        self.notes.append((message, location))

    def add_label(
        self,
        location: str,
        coordinates: Any,
        text: object = None,
        ignore: object = False,
        char_polygons: np.ndarray | None = None,
        extra: dict[str, Any] | None = None,
        class_name: object = None,
        description: object = None,
    ) -> None:
        """Normalize raw values from a label file, and append them as an `Annotation`.

        `coordinates` is [x, y, x, y, ...] or [[x, y], ...] in pixels, in either direction. The
        other arguments are the attributes of `Annotation`. A polygon with zero area is skipped
        with a note.

        Raises:
            ValueError: If `coordinates` or `ignore` cannot be parsed.
        """
        points = parse_points(coordinates)
        if len(points) > 3 and (points[0] == points[-1]).all():  # An explicitly closed ring.
            points = points[:-1]
        if len(points) < 3 or shapely.convex_hull(shapely.linestrings(points)).area == 0:
            self.add_note("skipped: labels with zero area", location)
            return
        if is_self_intersecting(points):
            if len(points) == 4:
                points = untangle_quad(points)
                self.add_note("reordered: corners of self-intersecting quads", location)
            else:
                self.add_note("kept: self-intersecting polygons", location)
        transcript = _normalize_text(text)
        label = Annotation(
            location,
            orient_clockwise(points),
            transcript,
            ignore=transcript == IGNORED_TRANSCRIPT or _parse_boolean(ignore),
            char_polygons=char_polygons,
            extra=extra or {},
            class_name=_normalize_text(class_name),
            description=_normalize_text(description),
        )
        self.labels.append(label)

    def add_ignored_region(self, location: str, points: np.ndarray) -> None:
        """Ignore a text region without word or line polygons, so that it is not background."""
        if len(points):
            self.add_note("ignored: regions without word or line polygons", location)
            self.add_label(location, points, ignore=True)

    def check_size(self, image_path: Path, *allowed_sizes: tuple[int, int]) -> None:
        """Raise InputError if the label file declares a (width, height) not in `allowed_sizes`."""
        if self.size not in (None, *allowed_sizes):
            raise InputError(
                f"{self.location}: the labels declare width and height {self.size}, "
                f"but {image_path} is {allowed_sizes[0]}"
            )


def parse_image_size(width: Any, height: Any) -> tuple[int, int] | None:
    """Return (width, height), or None for null, 0 or -1, which tools write for an unknown size."""
    size = int(float(width or 0)), int(float(height or 0))
    return size if min(size) > 0 else None


def _normalize_text(text: object) -> str | None:
    """Return NFC text with plain spaces and no invisible characters, or None if it is empty.

    Training splits a label into one cell per code point, so each must be one visible character.
    """
    visible_text = re.sub(INVISIBLE_CHARACTER_PATTERN, "", "" if text is None else str(text))
    return normalize("NFC", re.sub(r"\s", " ", visible_text).strip()) or None


def _parse_boolean(flag: object) -> bool:
    """Parse a flag written as a boolean, a number or a string. The string "0" is false."""
    value = str(flag or 0).strip().lower()
    if value not in ("0", "false", "1", "1.0", "true"):
        raise ValueError(f"expected true or false, got {flag!r}")
    return value not in ("0", "false")
