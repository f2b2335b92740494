"""Label formats, one module each. A reader takes a label file path and returns `Sample`s."""

from collections.abc import Callable
from functools import partial

from holotext_mm.data.formats import (
    alto,
    chartinfo,
    coco,
    cocotext,
    ctw1500,
    gnhk,
    hindi_signs,
    htr_united,
    icdar,
    icdar2003,
    labelme,
    mlt,
    mmocr_json,
    paddle,
    page,
    synthtext,
    td500,
    totaltext,
    vintext,
)
from holotext_mm.data.formats.labels import Sample

READERS: dict[str, Callable[..., list[Sample]]] = {
    "icdar": icdar.read_samples,
    "icdar-polygon": partial(icdar.read_samples, polygons=True),
    "paddle": paddle.read_samples,
    "labelme": labelme.read_samples,
    "coco": coco.read_samples,
    "mmocr": mmocr_json.read_samples,
    "alto": alto.read_samples,
    "page": page.read_samples,
    "icdar2003": icdar2003.read_samples,
    "td500": td500.read_samples,
    "totaltext": totaltext.read_samples,
    "synthtext": synthtext.read_samples,
    "cocotext": cocotext.read_samples,
    "hindi_signs": hindi_signs.read_samples,
    "htr-united": htr_united.read_samples,
    "mlt": mlt.read_samples,
    "vintext": vintext.read_samples,
    "ctw1500": ctw1500.read_samples,
    "gnhk": gnhk.read_samples,
    "chartinfo": chartinfo.read_samples,
}
