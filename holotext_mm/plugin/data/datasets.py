"""An MMOCR dataset that reads dataset directories."""

import functools
import itertools
import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from mmengine.dataset import BaseDataset, Compose
from mmengine.logging import print_log
from mmocr.registry import DATASETS

from holotext_mm.data.splits import PUBLIC_DATASETS, get_image_key, read_split
from holotext_mm.errors import InputError
from holotext_mm.paths import get_data_root
from holotext_mm.plugin.data.images import replace_image_loader
from holotext_mm.plugin.data.instances import Results


def find_pipeline_config(dataset_config: dict[str, Any] | None) -> list[dict[str, Any]] | None:
    """Return the first pipeline in a dataset config, or None if it has none.

    The search descends into wrappers such as `ConcatDataset` and `RepeatDataset`.
    """
    while dataset_config and not dataset_config.get("pipeline"):
        first_child = next(iter(dataset_config.get("datasets", [])), None)
        dataset_config = dataset_config.get("dataset") or first_child
    return dataset_config["pipeline"] if dataset_config else None


@DATASETS.register_module()
class TextDataset(BaseDataset):
    """One split of one or more dataset directories.

    Args:
        sets: Dataset names under the data root, or absolute paths. Repeat a name to sample that
            dataset more often. A tuple lists alternatives, and the first that exists is read.
        split: "train", "val" or "test".
        preload: Number of leading pipeline transforms that run only once per image. Their results
            stay in memory and are shared by all workers, so these transforms must be
            deterministic, and later ones must not modify their results in place.
        errors: Path of a file from `holotext find_errors`. `RandomTextCrop` then positions a
            fraction of its crops on the hard examples that the file lists.
        **kwargs: Options of mmengine's `BaseDataset`, such as `pipeline` and `indices`.
    """

    def __init__(
        self,
        sets: Sequence[str | Sequence[str]],
        split: str,
        preload: int = 0,
        errors: str | None = None,
        **kwargs: Any,
    ) -> None:
        self.dataset_names = [sets] if isinstance(sets, str) else sets
        self.split = split
        self.hard_examples_path = errors
        super().__init__(test_mode=kwargs.pop("test_mode", split != "train"), **kwargs)
        self.pipeline.transforms = [
            replace_image_loader(transform) for transform in self.pipeline.transforms
        ]
        self.preloaded_results = self._preload_samples(preload) if preload else []

    def _preload_samples(self, transform_count: int) -> list[Results]:
        """Remove the first `transform_count` transforms and run them once per distinct image."""
        preload_pipeline = Compose(self.pipeline.transforms[:transform_count])
        del self.pipeline.transforms[:transform_count]
        paths = [self.get_data_info(index)["img_path"] for index in range(len(self))]
        index_by_path = {path: index for index, path in enumerate(paths)}

        def load_sample(index: int) -> Results:
            results = preload_pipeline(self.get_data_info(index))
            if "gt_polygons" in results:  # As lists, the same labels use ten times the memory.
                del results["instances"]
            return results

        print_log(f"Preloading {len(index_by_path)} images of {self.dataset_names}", "current")
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            samples = pool.map(load_sample, index_by_path.values())
            sample_by_path = dict(zip(index_by_path, samples))
        return [sample_by_path[path] for path in paths]

    def prepare_data(self, idx: int) -> Any:
        if self.preloaded_results:
            return self.pipeline(dict(self.preloaded_results[idx]))
        return self.pipeline(self.get_data_info(idx))

    def _select_existing_dataset(self, alternatives: Sequence[str]) -> str:
        """Return the first alternative that has a label file.

        If none has one, return one that `holotext prepare` creates, so that the error names it.
        """
        label_file = "textdet_test.json" if self.split == "test" else "textdet_train.json"
        existing = (
            name for name in alternatives if (get_data_root() / name / label_file).is_file()
        )
        preparable = (name for name in alternatives if name in PUBLIC_DATASETS)
        return next(itertools.chain(existing, preparable, alternatives))

    def load_data_list(self) -> list[dict[str, Any]]:
        read_cached_split = functools.cache(read_split)
        records = []
        for entry in self.dataset_names:
            name = entry if isinstance(entry, str) else self._select_existing_dataset(entry)
            records += read_cached_split(name, self.split)
        if not records:
            raise InputError(f"{self.dataset_names} has no images in its {self.split!r} split")
        if self.hard_examples_path is None:
            return records
        hard_examples = json.loads(Path(self.hard_examples_path).read_bytes())
        return [
            record | dict(errors=hard_examples.get(get_image_key(record["img_path"]), []))
            for record in records
        ]
