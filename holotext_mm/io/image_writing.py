"""Image writing, optionally with an embedded checksum that marks the file as safe to overwrite."""

import io
import os
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from holotext_mm.errors import InputError
from holotext_mm.io.atomic_write import write_atomically

SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    ".png": dict(format="PNG", compress_level=1),
    ".jpg": dict(format="JPEG", quality=90),
}
# Byte offset of the checksum block: the end of PNG's IHDR chunk, or of JPEG's JFIF segment.
CHECKSUM_OFFSETS = {".png": 33, ".jpg": 20}
JPEG_COMMENT_MARKER = b"\xff\xfe"


def encode_image(image: Image.Image | np.ndarray, path: Path, **options: Any) -> bytes:
    """Return the bytes that `PIL.Image.save(path, **options)` would write.

    Encoding in memory is necessary because Pillow does not detect a short write to a real file.
    """
    buffer = io.BytesIO()
    buffer.name = str(path)  # Pillow selects the format, or its variant, from the suffix.
    pillow_image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    pillow_image.save(buffer, **options)
    return buffer.getvalue()


def write_image(pixels: np.ndarray, path: Path, sync: bool = False, **options: Any) -> None:
    """Write an image atomically, without a checksum.

    Args:
        pixels: An (H, W, 3) RGB or (H, W) grayscale uint8 array.
        path: The output path, whose suffix selects the format.
        sync: Whether to call fsync. See `write_atomically`.
        **options: Passed to `PIL.Image.save`.
    """
    with write_atomically(path, sync=sync) as temporary_path:
        temporary_path.write_bytes(encode_image(pixels, path, **options))


def write_image_with_checksum(
    image: Image.Image | np.ndarray, path: Path, sync: bool = False
) -> None:
    """Write an image atomically, with a checksum that allows a later run to overwrite it.

    Args:
        image: A PIL image, or an (H, W, 3) RGB or (H, W) grayscale uint8 array.
        path: The output path, with the suffix ".png" or ".jpg".
        sync: Whether to call fsync. See `write_atomically`.

    Raises:
        InputError: `path` exists without a valid checksum, so the user created or edited it.
    """
    if os.path.lexists(path) and not has_valid_checksum(path):
        raise InputError(f"{path} has no valid holotext checksum and was not overwritten")
    data = encode_image(image, path, **SAVE_OPTIONS[path.suffix])
    offset = CHECKSUM_OFFSETS[path.suffix]
    checksum_block = _build_checksum_block(data, path.suffix)
    with write_atomically(path, sync=sync) as temporary_path:
        temporary_path.write_bytes(data[:offset] + checksum_block + data[offset:])


def has_valid_checksum(path: Path) -> bool:
    """Return whether `path` is an unmodified output of `write_image_with_checksum`."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    data = path.read_bytes()
    start = CHECKSUM_OFFSETS[path.suffix]
    end = start + len(_build_checksum_block(b"", path.suffix))
    return data[start:end] == _build_checksum_block(data[:start] + data[end:], path.suffix)


def _build_checksum_block(data: bytes, suffix: str) -> bytes:
    """Build a JPEG comment segment or a PNG tEXt chunk that contains the CRC-32 of `data`."""
    text = b"holotext %08x" % zlib.crc32(data)
    if suffix == ".jpg":
        return JPEG_COMMENT_MARKER + struct.pack(">H", len(text) + 2) + text
    chunk_data = b"Software\0" + text
    chunk = b"tEXt" + chunk_data
    return struct.pack(">I", len(chunk_data)) + chunk + struct.pack(">I", zlib.crc32(chunk))
