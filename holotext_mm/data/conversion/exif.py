"""EXIF transpose of image files and of their label coordinates."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from holotext_mm.io.atomic_write import write_atomically
from holotext_mm.io.image_writing import write_image
from holotext_mm.io.images import read_header, read_image

AXIS_SWAP_ORIENTATIONS = (5, 6, 7, 8)
# The orientations that flip each axis, after any axis swap.
X_FLIP_ORIENTATIONS = (2, 3, 6, 7)
Y_FLIP_ORIENTATIONS = (3, 4, 7, 8)


@dataclass(frozen=True)
class ImageFile:
    """An image file and its header fields.

    Attributes:
        path: The file.
        format: Pillow's name of the file format.
        raw_size: Width and height before EXIF transpose, in pixels.
        orientation: The EXIF orientation, from 1 (identity) to 8.
        page_count: Number of pages, which can exceed 1 in a TIFF.
    """

    path: Path
    format: str
    raw_size: tuple[int, int]
    orientation: int
    page_count: int

    @classmethod
    def open(cls, path: Path) -> "ImageFile":
        """Read the header of the image at `path`."""
        header = read_header(path)
        return cls(path, header.format, header.size, header.orientation, header.page_count)

    @property
    def transposed_size(self) -> tuple[int, int]:
        """Width and height after EXIF transpose, in pixels."""
        return self.raw_size[::-1] if self.orientation in AXIS_SWAP_ORIENTATIONS else self.raw_size

    def transpose_points(self, points: np.ndarray) -> np.ndarray:
        """Map (..., 2) points from the coordinates before EXIF transpose to those after it."""
        if self.orientation in AXIS_SWAP_ORIENTATIONS:
            points = points[..., ::-1]
        flip_x = self.orientation in X_FLIP_ORIENTATIONS
        flip_y = self.orientation in Y_FLIP_ORIENTATIONS
        return np.where([flip_x, flip_y], self.transposed_size - points, points)

    def read_pixels(self) -> np.ndarray:
        """Return the first page after EXIF transpose, as labeling tools show it: (H, W, 3) RGB."""
        return read_image(self.path, page=1)

    def save_transposed(self, output_path: Path) -> Path:
        """Copy the file, or re-encode it if it needs a transpose or has several pages.

        Returns:
            The path written. Re-encoding changes its suffix to .jpg or .png.
        """
        if self.orientation == 1 and self.page_count == 1:
            with write_atomically(output_path, sync=False) as temporary_path:
                shutil.copyfile(self.path, temporary_path)
            return output_path
        is_jpeg = self.format in ("JPEG", "MPO")  # Phones write MPO files with a .jpg suffix.
        output_path = output_path.with_suffix(".jpg" if is_jpeg else ".png")
        write_image(self.read_pixels(), output_path, quality=95, subsampling=0)
        return output_path
