"""The pipeline transform that loads an image's words, characters and lines."""

import numpy as np
from mmcv.transforms import BaseTransform
from mmocr.registry import TRANSFORMS

from holotext_mm.method.labels import INK_MARGIN, join_words_into_lines, read_label
from holotext_mm.plugin.data.instances import (
    CHAR_TYPE,
    LINE_TYPE,
    TEXT_TYPE,
    TYPE_COUNT,
    Results,
    build_geometry_fields,
    concatenate_polygons,
)


@TRANSFORMS.register_module()
class LoadTextLabels(BaseTransform):
    """Loads words and their character boxes, and estimates the boxes that are not annotated.

    Polygons without area are dropped. If the image's record has `exact=True`, as generated data
    does, each polygon is tight around its glyphs and starts at the top-left corner of its text in
    reading direction.

    Args:
        with_lines: Also load the image's `lines`. If it has none, join its words into lines.
        margin: How far `CoreTargets` expands each polygon on every side, as a fraction of its
            height. With None, exact labels get 0.1, and other labels 0 because manually drawn
            polygons already include a margin.
    """

    def __init__(self, with_lines: bool = False, margin: float | None = None) -> None:
        self.with_lines = with_lines
        self.margin = margin

    def transform(self, results: Results) -> Results:
        is_exact = results.get("exact", False)
        polygons, instance_codes, ignore_flags = [], [], []
        word_polygons, label_metadata = [], {}
        for text_index, instance in enumerate(results["instances"]):
            label = read_label(instance, is_exact)
            if label is None:
                continue
            chars = [] if instance["ignore"] else list(label.chars.reshape(-1, 8))
            base_code = TYPE_COUNT * text_index
            polygons += [label.polygon.ravel(), *chars]
            instance_codes += [base_code + TEXT_TYPE] + [base_code + CHAR_TYPE] * len(chars)
            ignore_flags += [instance["ignore"]] + [False] * len(chars)
            label_metadata[text_index] = label.char_source, label.is_directed
            if not instance["ignore"]:
                word_polygons.append(label.polygon)
        if self.with_lines and results.get("unit") != "line":
            lines = results["lines"] if "lines" in results else join_words_into_lines(word_polygons)
            polygons += [np.ravel(line) for line in lines]
            instance_codes += [LINE_TYPE] * len(lines)
            ignore_flags += [False] * len(lines)
        results = results | build_geometry_fields(*concatenate_polygons(polygons))
        return results | dict(
            ordered_polygons=results["gt_polygons"],
            gt_bboxes_labels=np.array(instance_codes, np.int64),
            gt_ignored=np.array(ignore_flags, bool),
            label_metadata=label_metadata,
            margin=INK_MARGIN * is_exact if self.margin is None else self.margin,
        )
