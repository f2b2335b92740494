import gc
import json
import sys

import pytest
from PIL import Image

from tests.support.signs import draw_sign


@pytest.fixture(scope="session", autouse=True)
def freeze_imported_objects():
    """Exclude imports from the garbage collection that mmengine runs for each dataset."""
    gc.freeze()


@pytest.fixture(autouse=True)
def disable_config_formatting(monkeypatch):
    """Skip yapf, which mmengine runs four times per config and takes longer than an iteration."""
    if module := sys.modules.get("mmengine.config.config"):
        monkeypatch.setattr(module, "FormatCode", lambda text, **_: (text, False))


@pytest.fixture(scope="session")
def sign():
    return draw_sign([(40, 40, "NORTH STATION"), (40, 130, "Platform 27")])


@pytest.fixture(scope="session")
def data_root(tmp_path_factory):
    """Every dataset that a config names, each with a few drawn signs in every split."""
    root = tmp_path_factory.mktemp("data")
    images = []
    for index, text in enumerate(["OPEN DAILY", "Main Road", "EXIT 12", "Fresh fish", "Taxi"]):
        pixels, words = draw_sign([(10, 20 + 5 * index, text)], (160, 96), em=24)
        Image.fromarray(pixels).save(root / f"{index}.png")
        instances = [
            dict(polygon=p, bbox=p[:2] + p[4:6], bbox_label=0, ignore=False, text=word)
            for word, p in words
        ]
        images.append(dict(img_path=f"../{index}.png", height=96, width=160, instances=instances))
    for name in (
        "icdar2015",
        "icdar2013",
        "icdar2003",
        "msra_td500",
        "totaltext",
        "cocotext",
        "msra_td500_words",
        *("mtwi", "mtwi_words", "hindi_signs", "borndigital", "sroie", "sroie_words"),
        *("tapuscorpus", "tapuscorpus_words", "poilus", "poilus_words"),
        *("pages_web", "pages_pdf", "pages_charts"),
        *("icdar2015_chars", "totaltext_chars", "mine"),
        *("mlt17", "mlt17_korean", "vintext", "bkai", "ctw1500", "gnhk", "chartinfo"),
        *("pool_vietnamese", "pool_kannada", "pool_coco", "pool_memes", "pool_covers"),
        *("pool_posters", "pool_books", "pool_scans"),
    ):
        (root / name).mkdir()
        for split in ("train", "val", "test"):
            labels = dict(metainfo={}, data_list=images if split == "train" else images[:2])
            (root / name / f"textdet_{split}.json").write_text(json.dumps(labels))
    return root
