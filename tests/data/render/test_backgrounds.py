"""Text-free background patches."""

import numpy as np

from holotext_mm.data.render import text_free_patches
from tests.support.rendered_scenes import render_scenes


def test_text_free_patches_exclude_text_and_are_used_as_backgrounds():
    photo = np.full((300, 400, 3), (0, 200, 0), np.uint8)
    photo[100:140, 50:250] = 255
    polygon = np.array([[50, 100], [250, 100], [250, 140], [50, 140]], np.float32)
    rng = np.random.default_rng(0)
    patches = text_free_patches(photo, [polygon], rng)
    assert patches[0].size > photo.size / 3
    assert all((patch == (0, 200, 0)).all() for patch in patches)
    assert text_free_patches(photo[90:150], [polygon], rng) == []
    images = [scene.image for scene in render_scenes("scene", 5, backgrounds=patches)]
    red, green, _ = np.median(images, axis=(0, 1, 2))
    assert green > red + 100
