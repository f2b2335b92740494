"""Selection and decoding of the frames of an open PIL image, including EXIF transpose."""

from contextlib import nullcontext
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from holotext_mm.io.deep_color import is_deep_color, load_deep_color
from holotext_mm.io.rgb_conversion import convert_pillow_to_rgb
from holotext_mm.io.size_limit import check_image_size, exceeds_pillow_limit, override_pillow_limit

EXIF_TRANSPOSES = {  # The operation that corrects each EXIF orientation.
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
BIGTIFF_VERSION = 43
WHITE_IS_ZERO = 0  # In TIFF's PhotometricInterpretation tag.
REDUCED_RESOLUTION_FLAG = 1  # In TIFF's NewSubfileType tag.
TRANSPARENCY_MASK_FLAG = 4  # In TIFF's NewSubfileType tag.
REDUCED_RESOLUTION_SUBFILE_TYPE = 2  # In TIFF's deprecated SubfileType tag.


def find_page_frames(image: Any) -> list[int]:
    """Return the indices of the frames that are pages, without a TIFF's thumbnails and masks.

    Pyramid levels count as thumbnails. Every format other than TIFF has one page.
    """
    if image.format != "TIFF":
        return [image.tell()]  # A HEIC file opens at its primary image, which need not be frame 0.
    frame_count = image.n_frames
    file = image.fp
    file.seek(0)
    header = file.read(16)  # The header has 16 bytes in a BigTIFF, and otherwise 8.
    tags = ImageFileDirectory_v2(header if BIGTIFF_VERSION in header[2:4] else header[:8])
    frame_indices = []
    # Read the tags directly, because `image.seek` fails on a frame that Pillow cannot decode.
    for frame_index in range(frame_count):
        file.seek(tags.next)
        tags.load(file)
        is_auxiliary = (
            tags.get(Tag.NewSubfileType, 0) & (REDUCED_RESOLUTION_FLAG | TRANSPARENCY_MASK_FLAG)
            or tags.get(Tag.SubfileType) == REDUCED_RESOLUTION_SUBFILE_TYPE
        )
        if not is_auxiliary:
            frame_indices.append(frame_index)
    return frame_indices or [0]


def read_exif_orientation(image: Image.Image) -> int:
    """Return the EXIF orientation, from 1 to 8. A missing or invalid tag gives 1."""
    orientation = image.getexif().get(Tag.Orientation)
    return int(orientation) if orientation in EXIF_TRANSPOSES else 1


def decode_frame(image: Any, exif: bool) -> tuple[np.ndarray, int]:
    """Decode the current frame of a PIL image.

    Args:
        image: The open image.
        exif: Whether to apply the EXIF transpose. Pillow itself always applies a TIFF's.

    Returns:
        The (H, W, 3) uint8 RGB array, and the EXIF orientation that this function applied.
    """
    check_image_size(*image.size)
    with override_pillow_limit() if exceeds_pillow_limit(image) else nullcontext():
        decoded = load_deep_color(image) if is_deep_color(image) else _load_without_mmap(image)
        orientation = read_exif_orientation(image) if exif and image.format != "TIFF" else 1
        if orientation != 1:
            decoded = decoded.transpose(EXIF_TRANSPOSES[orientation])
        pixels = convert_pillow_to_rgb(decoded)
    if _is_deep_white_is_zero(image):
        np.invert(pixels, out=pixels)
    return pixels, orientation


def _is_deep_white_is_zero(image: Any) -> bool:
    """Pillow inverts a WhiteIsZero TIFF only if it has at most 8 bits per sample."""
    is_deep_tiff = image.format == "TIFF" and image.mode.startswith(("I", "F"))
    return is_deep_tiff and image.tag_v2.get(Tag.PhotometricInterpretation) == WHITE_IS_ZERO


def _load_without_mmap(image: Any) -> Image.Image:
    """Load with `filename` cleared. Pillow would memory-map the file and corrupt a rotated TIFF."""
    filename = getattr(image, "filename", "")
    image.filename = ""
    try:
        image.load()
    finally:
        image.filename = filename
    return image
