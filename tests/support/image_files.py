"""Builds image files for the tests of image reading and of `holotext detect`."""

import io
from pathlib import Path

from PIL import ExifTags, Image


def build_exif(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif


def encode_to_bytes(image, file_format="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, file_format, **options)
    return buffer.getvalue()


def save_pixels(pixels, *paths, **options):
    """Save an array at each of `paths`, creating the parent directories."""
    for path in paths:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path, **options)


def save_two_page_tiff(pixels, path):
    """Save a TIFF whose first page is `pixels` and whose second page is blank and 9x9."""
    save_pixels(pixels, path, save_all=True, append_images=[Image.new("L", (9, 9))])
