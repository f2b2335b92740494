"""The resolution of images and PDF pages, in pixels per inch."""

import math
from typing import Any

from PIL.ExifTags import Base as Tag

from holotext_mm.errors import InputError

Resolution = tuple[float, float]  # Along x and y.
DEFAULT_DPI = 150  # For a PDF page without images.
MAX_TAGGED_DPI = 10**6
INCH_UNIT = 2
UNITS_PER_INCH = {INCH_UNIT: 1, 3: 2.54}  # By the ResolutionUnit tag: inches and centimeters.
# PNG and BMP store whole pixels per meter, so that 300 dpi is read as 299.9994.
METRIC_ROUNDING_ERROR = 0.0254 / 2


def check_dpi(dpi: float | None) -> None:
    """Raise InputError unless `dpi` is None, or finite and positive."""
    if dpi is not None and not 0 < dpi < math.inf:
        raise InputError(f"dpi must be a finite number > 0, got {dpi:g}")


def read_resolution(image: Any) -> Resolution | None:
    """Return the resolution tags of a PIL image's current frame, or None without valid ones."""
    try:
        x_dpi, y_dpi = map(float, _read_tagged_values(image))
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        return None
    if not (1 <= x_dpi <= MAX_TAGGED_DPI and 1 <= y_dpi <= MAX_TAGGED_DPI):
        return None
    return _round_dpi(x_dpi), _round_dpi(y_dpi)


def _read_tagged_values(image: Any) -> Any:
    # Pillow's `info` has default values for a TIFF, and for a JPEG with EXIF, without such tags.
    has_jfif_unit = image.info.get("jfif_unit") in (1, 2)
    if "dpi" in image.info and (has_jfif_unit or image.format not in ("TIFF", "JPEG", "MPO")):
        return image.info["dpi"]
    tags = image.tag_v2 if image.format == "TIFF" else image.getexif()
    factor = UNITS_PER_INCH[tags.get(Tag.ResolutionUnit, INCH_UNIT)]
    return float(tags[Tag.XResolution]) * factor, float(tags[Tag.YResolution]) * factor


def _round_dpi(dpi: float) -> float:
    return float(round(dpi)) if abs(dpi - round(dpi)) <= METRIC_ROUNDING_ERROR else round(dpi, 2)
