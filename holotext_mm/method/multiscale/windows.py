"""The multi-scale sliding-window inference of Wang et al."""

from dataclasses import dataclass

import cv2
import numpy as np

from holotext_mm.errors import InputError
from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.maps import SIZE_DIVISOR, Maps, Network
from holotext_mm.method.multiscale.scales import FixedScales
from holotext_mm.method.multiscale.tiles import predict_maps, rescale_image


@dataclass
class SlidingWindows(FixedScales):
    """Runs sliding windows at several scales, decodes each scale and fuses the detections.

    The maps of every scale are resized to the original image before decoding, so that the refiner
    sees the strokes at full resolution.

    Args:
        step: The distance between windows in pixels, a positive multiple of 32.
        halo: The context in pixels added on every side of a window, a multiple of 32.
        max_side: An image whose longer side exceeds this many pixels is decoded at this size.
    """

    step: int = 512
    halo: int = 64
    max_side: int = 2048

    def __post_init__(self) -> None:
        for name, minimum in (("step", SIZE_DIVISOR), ("halo", 0)):
            value = getattr(self, name)
            if value < minimum or value % SIZE_DIVISOR:
                raise InputError(
                    f"{type(self).__name__}: {name} must be a multiple of {SIZE_DIVISOR} and "
                    f">= {minimum}, got {value!r}"
                )

    def compute_maps(
        self, image: Array, resized_image: Array, network: Network
    ) -> tuple[Maps, Array]:
        """Run `network` on `resized_image`, and resize its maps to `image`, up to `max_side`."""
        decoding_image = rescale_image(image, min(self.max_side / max(image.shape[:2]), 1))
        maps = predict_maps(network, resized_image, self.step, self.halo)
        height, width = resized_image.shape[:2]
        layers = {}
        for name in maps.layers:
            unpadded_layer = maps.upsample_layer(name)[:height, :width]
            layers[name] = cv2.resize(unpadded_layer, decoding_image.shape[1::-1])
            if name.endswith("_margin"):  # The log of a distance, which scales with the image.
                layers[name] += np.log(max(decoding_image.shape[:2]) / max(height, width))
        return Maps(decoding_image, layers), decoding_image
