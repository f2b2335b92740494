"""A one-image dataset for the tests of the labeling commands."""

import json

from PIL import Image


def write_sign_dataset(data_root, image, instances):
    """Write the dataset `signs`, with the same image in its training and validation splits."""
    (data_root / "signs").mkdir()
    Image.fromarray(image).save(data_root / "signs/a.png")
    labels = dict(data_list=[dict(img_path="a.png", instances=instances)])
    for split in ("train", "val"):
        (data_root / f"signs/textdet_{split}.json").write_text(json.dumps(labels))
