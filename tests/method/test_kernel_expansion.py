"""The bundled models' decoder, on ideal maps."""

import numpy as np
import pytest

from holotext_mm.method.cores.decoder import KernelExpansion
from holotext_mm.method.cores.targets import build_kernel_targets
from holotext_mm.method.labels import Label
from holotext_mm.method.maps import Maps
from tests.support.shapes import compute_best_ious, make_box, make_kernel_maps, make_label


def test_kernel_expansion_separates_touching_words():
    words, line = [make_box(60, 50, 80, 20), make_box(140, 50, 80, 20)], make_box(100, 50, 160, 20)
    layout = KernelExpansion()(make_kernel_maps([make_label(word, 5) for word in words], [line]))
    ious = compute_best_ious(words, layout.words) + compute_best_ious([line], layout.lines)
    assert min(ious) > 0.85


@pytest.mark.parametrize(
    ("noise", "ink_level", "expected_count"), [(0, 0, 1), (40, 0, 0), (0, 200, 0)]
)
def test_low_confidence_word_requires_ink_on_uniform_background(noise, ink_level, expected_count):
    word = make_box(64, 32, 20, 24)
    layers = build_kernel_targets([Label(word, word[None])], [word], [], (32, 64), 2)
    layers |= dict(word=0.65 * layers["word"], cos=layers["region"], sin=0 * layers["region"])
    image = (200 + np.random.default_rng(0).uniform(-noise, noise, (64, 128, 3))).astype(np.uint8)
    image[22:42, 60:68] = ink_level
    assert len(KernelExpansion(plain_score=0.48)(Maps(image, layers)).words) == expected_count
