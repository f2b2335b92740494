"""Decoding of color images with more than 8 bits per sample.

Pillow keeps only the high byte of each sample, which can be zero in every pixel.
"""

from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps
from PIL.ExifTags import Base as Tag

from holotext_mm.io.rgb_conversion import convert_array_to_rgb

SEPARATE_PLANES = 2  # The value of TIFF's PlanarConfiguration tag.
J2K_SIZE_MARKERS = b"\xff\x4f\xff\x51"  # SOC and SIZ, with which a JPEG 2000 codestream starts.
J2K_DEPTH_OFFSET = 42  # From those markers to the first component's bit depth minus 1.
J2K_HEADER_SEARCH_BYTES = 2**16


def is_deep_color(image: Any) -> bool:
    """Return whether an open PIL image, not yet decoded, is RGB(A) with over 8 bits per sample."""
    if image.mode not in ("RGB", "RGBA") or not getattr(image, "tile", None):
        return False
    if image.format == "TIFF":
        return bool(np.max(image.tag_v2.get(Tag.BitsPerSample, 8)) == 16)
    if image.format == "JPEG2000":
        image.fp.seek(0)
        header = image.fp.read(J2K_HEADER_SEARCH_BYTES)
        start = header.find(J2K_SIZE_MARKERS)
        return 0 <= start < len(header) - J2K_DEPTH_OFFSET and header[start + J2K_DEPTH_OFFSET] >= 8
    decoder_arguments = image.tile[0].args
    if image.format == "PPM":  # The arguments are a raw mode, and the maximum value if not 255.
        return isinstance(decoder_arguments, tuple) and decoder_arguments[-1] > 255
    return image.format == "PNG" and ";16" in str(decoder_arguments)


def load_deep_color(image: Any) -> Image.Image:
    """Decode the current frame of an `is_deep_color` image, and normalize it to 8-bit RGB."""
    frame_index = image.tell()
    image.fp.seek(0)
    if image.format == "TIFF" and image.tag_v2.get(Tag.PlanarConfiguration) == SEPARATE_PLANES:
        return _load_planar_tiff(image)
    data = np.frombuffer(image.fp.read(), np.uint8)
    _, frames = cv2.imdecodemulti(data, cv2.IMREAD_UNCHANGED, range=(frame_index, frame_index + 1))
    if not frames:
        raise ValueError("the file is damaged or truncated")
    frame = frames[0]
    conversion = cv2.COLOR_BGR2RGB if frame.shape[2] == 3 else cv2.COLOR_BGRA2RGBA
    return Image.fromarray(convert_array_to_rgb(cv2.cvtColor(frame, conversion, frame)))


def _load_planar_tiff(image: Any) -> Image.Image:
    """Decode with tifffile, because OpenCV reads 16-bit planes as interleaved samples."""
    import tifffile  # Imported lazily: the layout is rare.

    with tifffile.TiffFile(image.fp, name="image.tif") as tiff:
        page: Any = tiff.pages[image.tell()]
        if page.compression not in tifffile.TIFF.DECOMPRESSORS:  # LZW needs imagecodecs.
            return Image.fromarray(convert_array_to_rgb(np.asarray(image).astype(np.uint16)))
        samples = np.moveaxis(page.asarray()[: len(image.mode)], 0, -1)
    decoded = Image.fromarray(convert_array_to_rgb(samples))
    decoded.getexif()[Tag.Orientation] = image.tag_v2.get(Tag.Orientation, 1)
    return ImageOps.exif_transpose(decoded)
