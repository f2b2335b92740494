"""Select the color depth and the compression of a redacted page."""

import io
import struct
import zlib
from bisect import bisect_right
from typing import NamedTuple

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag

JPEG_QUALITIES = (50, 60, 70, 75, 80, 85, 88, 92)
MAX_JPEG_SIDE = 65500  # In pixels: the limit of libjpeg.
# As multiples of the original's size.
MAX_JPEG_GROWTH, MAX_LOSSLESS_GROWTH = 1.03, 1.5
# JPEG replaces lossless compression only if it is this many times smaller.
MIN_PHOTO_GAIN, MIN_SCAN_GAIN = 3, 1.5
# The gray pixels that rendering may add to a bilevel scan, by resampling or by a stamp on it.
MAX_RESAMPLED_FRACTION, MAX_STAMP_FRACTION = 0.1, 0.002


class ImageStream(NamedTuple):
    """The filter entries of a PDF image dictionary, and the encoded data."""

    entries: str
    data: bytes


def reduce_color_depth(pixels: np.ndarray) -> Image.Image:
    """Convert (H, W, 3) RGB pixels to a bilevel or grayscale image if that is lossless."""
    gray = pixels[..., 0]
    if not all(np.array_equal(gray, pixels[..., channel]) for channel in (1, 2)):
        return Image.fromarray(pixels)
    return Image.fromarray(gray if _measure_gray_fraction(gray) else gray > 0)


def select_jpeg_quality(image: Image.Image, original_size: float | None) -> int:
    """Return the highest quality at which `image` takes about `original_size` bytes."""
    if original_size is None:
        return JPEG_QUALITIES[-1]
    fitting_count = bisect_right(
        JPEG_QUALITIES,
        MAX_JPEG_GROWTH * original_size,
        key=lambda quality: len(_encode_jpeg(image, quality).data),
    )
    return JPEG_QUALITIES[max(fitting_count - 1, 0)]


def compress_pdf_image(
    image: Image.Image, original_size: float | None, is_scan: bool
) -> ImageStream:
    """Encode the image of a PDF page.

    Args:
        image: The page, in mode "1", "L" or "RGB".
        original_size: The size to keep in bytes, or None to compress only photos with loss.
        is_scan: Whether the original page consists of images only.
    """
    if image.mode == "1":
        return _encode_bilevel(image)
    lossless = _encode_flate(image)
    if max(image.size) > MAX_JPEG_SIDE:
        return lossless
    if original_size is not None and len(lossless.data) <= MAX_LOSSLESS_GROWTH * original_size:
        return lossless
    jpeg = _encode_jpeg(image, select_jpeg_quality(image, original_size))
    if original_size is not None and image.mode == "L" and len(jpeg.data) > 2 * original_size:
        # Only a bilevel original is this small.
        gray = np.asarray(image)
        if _measure_gray_fraction(gray) < (
            MAX_RESAMPLED_FRACTION if is_scan else MAX_STAMP_FRACTION
        ):
            return _encode_bilevel(Image.fromarray(gray > 127))
    min_gain = MIN_PHOTO_GAIN if original_size is None else MIN_SCAN_GAIN
    return jpeg if min_gain * len(jpeg.data) < len(lossless.data) else lossless


def _measure_gray_fraction(gray: np.ndarray) -> float:
    return np.count_nonzero((gray > 0) & (gray < 255)) / gray.size


def _describe_samples(image: Image.Image) -> str:
    color_space = "RGB" if image.mode == "RGB" else "Gray"
    return f"/ColorSpace/Device{color_space}/BitsPerComponent {1 if image.mode == '1' else 8}"


def _encode_jpeg(image: Image.Image, quality: int) -> ImageStream:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return ImageStream(f"{_describe_samples(image)}/Filter/DCTDecode", buffer.getvalue())


def _encode_flate(image: Image.Image) -> ImageStream:
    """Return the smaller of plain Flate, which suits print, and Flate with PNG prediction."""
    entries = f"{_describe_samples(image)}/Filter/FlateDecode"
    plain = ImageStream(entries, zlib.compress(image.tobytes()))
    if len(plain.data) < 0.05 * image.width * image.height or image.mode == "1":
        return plain
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=3)
    png, offset, chunks = buffer.getvalue(), 8, []
    while offset < len(png):
        length, chunk_type = struct.unpack_from(">I4s", png, offset)
        chunks += [png[offset + 8 : offset + 8 + length]] if chunk_type == b"IDAT" else []
        offset += length + 12
    parameters = f"/DecodeParms<</Predictor 15/Colors {len(image.mode)}/Columns {image.width}>>"
    return min(plain, ImageStream(entries + parameters, b"".join(chunks)), key=_count_bytes)


def _encode_bilevel(image: Image.Image) -> ImageStream:
    """Return the smaller of CCITT Group 4, and Flate, which suits dithered images."""
    buffer = io.BytesIO()
    # Group 4 has separate codes for runs of 0 (white) and of 1 (black).
    inverted = Image.fromarray(~np.asarray(image))
    inverted.save(buffer, "TIFF", compression="group4", tiffinfo={Tag.RowsPerStrip: image.height})
    tags = Image.Exif()
    tags.load(buffer.getvalue())
    data = buffer.getvalue()[tags[Tag.StripOffsets] :][: tags[Tag.StripByteCounts]]
    parameters = f"/DecodeParms<</K -1/Columns {image.width}/Rows {image.height}>>"
    group4 = ImageStream(f"{_describe_samples(image)}/Filter/CCITTFaxDecode{parameters}", data)
    return min(group4, _encode_flate(image), key=_count_bytes)


def _count_bytes(stream: ImageStream) -> int:
    return len(stream.data)
