"""Pipeline transforms that decode images in the same way as `holotext detect`."""

import hashlib
import os
import warnings
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from mmengine import fileio
from mmocr.datasets import transforms
from mmocr.registry import TRANSFORMS

from holotext_mm.errors import InputError
from holotext_mm.io.atomic_write import write_atomically
from holotext_mm.io.images import read_image
from holotext_mm.plugin import registry
from holotext_mm.plugin.data.instances import Results

COLOR_TYPES = ("color", "color_ignore_orientation")


def build_image_fields(image: np.ndarray) -> Results:
    """Build the entries that an image loader adds to `results`."""
    return dict(img=image, img_shape=image.shape[:2], ori_shape=image.shape[:2])


@registry.TRANSFORMS.register_module()
class LoadImageFromFile(transforms.LoadImageFromFile):
    """MMOCR's image loader, with color images decoded by `holotext_mm.io.images`.

    A config selects it with `_scope_="holotext_mm.plugin"`.

    Args:
        to_float32: Return float32 instead of uint8 pixels.
        color_type: "color" applies the EXIF orientation, and "color_ignore_orientation" does not.
            MMOCR decodes all other types.
        imdecode_backend: The backend for images that MMOCR decodes.
        file_client_args: mmengine's deprecated file client options. If set, MMOCR decodes.
        min_size: Smallest accepted image side, in pixels.
        ignore_empty: Skip an unreadable or too small image with a warning instead of raising.
        backend_args: Options of the mmengine file backend, for remote storage.
    """

    def read_bgr_image(self, path: str | os.PathLike[str]) -> np.ndarray:
        """Read the first page of `path` as an (H, W, 3) BGR uint8 array."""
        is_remote = self.backend_args or "://" in str(path)
        source = fileio.get(path, self.backend_args) if is_remote else path
        image = read_image(source, exif=self.color_type == "color", page=1)
        height, width = image.shape[:2]
        if min(height, width) < self.min_size:
            raise InputError(
                f"{path}: both sides must be >= min_size ({self.min_size} pixels), "
                f"got {width}x{height}"
            )
        return cv2.cvtColor(image, cv2.COLOR_RGB2BGR, image)

    def transform(self, results: Results) -> Results | None:
        if self.color_type not in COLOR_TYPES or self.file_client_args:
            return super().transform(results)
        try:
            image = self.read_bgr_image(results["img_path"])
        except InputError as error:
            if not self.ignore_empty:
                raise
            warnings.warn(f"skipped: {error}", stacklevel=1)
            return None
        return results | build_image_fields(image.astype(np.float32) if self.to_float32 else image)


def replace_image_loader(transform: Any) -> Any:
    """Replace a `LoadImageFromFile` with this module's, set to ignore the EXIF orientation.

    Label coordinates refer to the image before EXIF transpose. Any other `transform` is returned
    unchanged.
    """
    if type(transform) not in (transforms.LoadImageFromFile, LoadImageFromFile):
        return transform
    loader = LoadImageFromFile()
    loader.__dict__.update(vars(transform))
    if loader.color_type == "color":
        loader.color_type = "color_ignore_orientation"
    return loader


@TRANSFORMS.register_module()
class LoadTrainingImage(LoadImageFromFile):
    """Loads an image through a cache. It ignores the EXIF orientation, as label coordinates do.

    Args:
        cache_gb: Size of each process's in-memory cache of decoded images, in GiB.
        cache_dir: Directory in which to cache decoded images instead. They are memory-mapped, so
            processes and later runs share them, and a crop reads only the pixels that it needs.
    """

    def __init__(self, cache_gb: float = 0.0, cache_dir: str | None = None) -> None:
        super().__init__(color_type="color_ignore_orientation")
        self.free_cache_bytes = cache_gb * 2**30
        self.cached_images: dict[str, np.ndarray] = {}
        self.cache_dir = cache_dir

    def _read_with_disk_cache(self, path: str, cache_directory: Path) -> np.ndarray:
        file_status = os.stat(path)
        key = (os.path.realpath(path), file_status.st_size, file_status.st_mtime_ns)
        cache_path = cache_directory / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}.npy"
        if not cache_path.exists():
            with write_atomically(cache_path, sync=False) as temporary_path:
                np.save(temporary_path, self.read_bgr_image(path))
        return np.asarray(np.load(cache_path, mmap_mode="c"))  # Copy-on-write.

    def _read_with_memory_cache(self, path: str) -> np.ndarray:
        image = self.cached_images.get(path)
        if image is None:
            image = self.read_bgr_image(path)
            if image.nbytes <= self.free_cache_bytes:
                self.free_cache_bytes -= image.nbytes
                self.cached_images[path] = image
        return image.copy()

    def transform(self, results: Results) -> Results:
        if self.cache_dir is None:
            image = self._read_with_memory_cache(results["img_path"])
        else:
            image = self._read_with_disk_cache(results["img_path"], Path(self.cache_dir))
        return results | build_image_fields(image)
