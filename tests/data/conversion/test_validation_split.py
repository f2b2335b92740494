"""The validation split of `holotext convert`."""

import numpy as np
from PIL import Image

from holotext_mm.cli import main
from tests.support.conversion import (
    QUAD_CSV,
    read_image_names,
    read_label_file,
    write_file,
    write_icdar_dataset,
)


def test_split_depends_on_seed_and_is_stable_when_images_are_added():
    write_icdar_dataset(30)
    assert main(["convert", "in", "out"]) == main(["convert", "in", "other", "--seed", "1"]) == 0
    train_names, val_names = read_image_names("train"), read_image_names("val")
    assert (len(train_names), len(val_names), len(train_names | val_names)) == (27, 3, 30)
    assert val_names != read_image_names("val", "other")
    write_icdar_dataset(31, "moved")
    assert main(["convert", "moved", "extended"]) == 0
    assert len(val_names - read_image_names("val", "extended")) <= 1


def test_small_dataset_has_text_in_both_splits():
    write_icdar_dataset(3)
    write_file("in/gt_2.txt", "")
    assert main(["convert", "in", "out", "--unit", "line"]) == 0
    assert len(read_image_names("val")) == 1 and "2.jpg" in read_image_names("train")
    assert read_label_file("val")["metainfo"]["unit"] == "line"


def test_near_duplicate_frames_stay_in_one_split():
    rng = np.random.default_rng(0)
    for scene in range(10):
        pixels = rng.integers(0, 240, (6, 12), np.uint8).repeat(8, 0).repeat(8, 1)
        for frame in range(3):
            write_file(f"in/{scene}_{frame}.txt", QUAD_CSV)
            noisy = pixels + rng.integers(0, 15, pixels.shape, np.uint8)
            Image.fromarray(noisy).save(f"in/{scene}_{frame}.png")
    assert main(["convert", "in", "out"]) == 0
    assert (
        len(read_image_names("val")) == 3
        and len({name[0] for name in read_image_names("val")}) == 1
    )
