"""An MMOCR dataset of synthetic images from the scene renderer."""

import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2
import numpy as np
from mmcv.transforms import LoadImageFromFile
from mmengine.dataset import BaseDataset
from mmocr.registry import DATASETS

from holotext_mm.data.render import Renderer, text_free_patches
from holotext_mm.data.splits import read_record_image, read_split
from holotext_mm.io.atomic_write import write_atomically
from holotext_mm.plugin.data.images import build_image_fields

FIRST_TEST_SEED = 2**31  # Training seeds are all smaller.


def load_backgrounds(dataset_names: Sequence[str], images_per_dataset: int) -> list[np.ndarray]:
    """Cut text-free RGB patches from the first `images_per_dataset` training images of each."""

    def extract_patches(seed: int, record: dict[str, Any]) -> list[np.ndarray]:
        polygons = [np.reshape(instance["polygon"], (-1, 2)) for instance in record["instances"]]
        return text_free_patches(read_record_image(record), polygons, np.random.default_rng(seed))

    records = [
        record
        for name in dataset_names
        for record in read_split(name, "train")[:images_per_dataset]
    ]
    with ThreadPoolExecutor() as pool:
        patches_per_image = pool.map(extract_patches, range(len(records)), records)
        return [patch for patches in patches_per_image for patch in patches]


@DATASETS.register_module()
class RenderedScenes(BaseDataset):
    """Synthetic images with exact word, character and line labels, rendered on demand.

    In training, every access renders a new scene. With `test_mode=True` the scenes are fixed, and
    their seeds never occur in training. Image loaders are removed from the pipeline.

    Args:
        length: Number of scenes. In training, it only sets this dataset's sampling weight
            relative to the datasets that it is concatenated with.
        renderer: Keyword arguments of `holotext_mm.data.render.Renderer`.
        background_datasets: Datasets whose text-free regions are used as backgrounds.
        images_per_dataset: Largest number of training images read from each background dataset.
        **kwargs: Options of mmengine's `BaseDataset`, such as `pipeline` and `test_mode`.
    """

    def __init__(
        self,
        length: int,
        renderer: dict[str, Any],
        background_datasets: Sequence[str] = (),
        images_per_dataset: int = 200,
        **kwargs: Any,
    ) -> None:
        self.length = length
        backgrounds = load_backgrounds(background_datasets, images_per_dataset)
        self.renderer = Renderer(**renderer, backgrounds=backgrounds)
        super().__init__(**kwargs)
        self.pipeline.transforms = [
            transform
            for transform in self.pipeline.transforms
            if not isinstance(transform, LoadImageFromFile)
        ]
        # MMOCR's visualizer reads each test image from a file.
        self.image_directory = (
            tempfile.TemporaryDirectory(prefix="holotext-") if self.test_mode else None
        )

    def load_data_list(self) -> list[dict[str, Any]]:
        return [dict(seed=FIRST_TEST_SEED + index) for index in range(self.length)]

    def get_data_info(self, idx: int) -> dict[str, Any]:
        data_info = super().get_data_info(idx)
        seed = data_info["seed"] if self.test_mode else int(np.random.randint(FIRST_TEST_SEED))
        scene = self.renderer.render(seed)
        image = cv2.cvtColor(scene.image, cv2.COLOR_RGB2BGR)
        if self.image_directory is None:
            image_path = f"scene_{seed}.png"  # Not a file: MMOCR's browse_dataset.py needs a name.
        else:
            image_path = f"{self.image_directory.name}/scene_{idx}.png"
            with write_atomically(image_path, sync=False) as temporary_path:
                # On Windows, cv2.imwrite fails on non-ASCII paths.
                temporary_path.write_bytes(cv2.imencode(".png", image)[1].tobytes())
        instances = [
            dict(
                polygon=word.polygon.ravel(),
                bbox=np.append(word.polygon.min(0), word.polygon.max(0)),
                bbox_label=0,
                ignore=False,
                text=word.text,
                char_polygons=word.chars,
            )
            for word in scene.words
        ]
        data_info |= dict(img_path=image_path, instances=instances, lines=scene.lines, exact=True)
        return data_info | build_image_fields(image)
