"""The limit on an image's pixel count, and its interaction with Pillow's global limit."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image

MAX_PIXELS = 200_000_000
TOO_LARGE_MESSAGE = f"over the limit of {MAX_PIXELS // 10**6} megapixels"

_pillow_limit_lock = threading.RLock()
if hasattr(os, "register_at_fork"):  # A child must not inherit the override or a held lock.
    os.register_at_fork(
        before=_pillow_limit_lock.acquire,
        after_in_parent=_pillow_limit_lock.release,
        after_in_child=_pillow_limit_lock.release,
    )


def check_image_size(width: int, height: int) -> None:
    """Raise ValueError if the image has more than `MAX_PIXELS` pixels."""
    if width * height > MAX_PIXELS:
        raise ValueError(f"{width}x{height} is {TOO_LARGE_MESSAGE}")


def exceeds_pillow_limit(image: Image.Image) -> bool:
    """Return whether `image` exceeds the host application's `Image.MAX_IMAGE_PIXELS`."""
    with _pillow_limit_lock:  # Wait until no other thread overrides the limit.
        return image.width * image.height > (Image.MAX_IMAGE_PIXELS or MAX_PIXELS)


@contextmanager
def override_pillow_limit() -> Iterator[None]:
    """Set `Image.MAX_IMAGE_PIXELS` to at least `MAX_PIXELS` within the `with` block.

    The setting is global to the process, so keep the block as short as possible.
    """
    with _pillow_limit_lock:
        original_limit = Image.MAX_IMAGE_PIXELS
        try:
            # None disables Pillow's limit, and is preserved.
            Image.MAX_IMAGE_PIXELS = original_limit and max(original_limit, MAX_PIXELS)
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = original_limit
