"""Yao et al.'s ground-truth maps."""

from holotext_mm.method.holistic.targets import holistic_targets
from tests.support.shapes import make_box, make_label


def test_holistic_targets_rasterize_word_and_ignored_region():
    labels, ignored = [make_label(make_box(32, 16, 48, 16), 3)], [make_box(32, 44, 20, 8)]
    targets = holistic_targets(labels, ignored, (64, 64))
    assert targets["region"].sum() == 48 * 16 and targets["region"][8:24, 8:56].all()
    assert targets["char"].sum() == 3 * 8 * 8 and targets["char"][12:20, 12:20].all()
    assert targets["orientation"][16, 32] == 0.5
    assert (targets["valid"] == 0).sum() == 160 and not targets["valid"][44, 32]
