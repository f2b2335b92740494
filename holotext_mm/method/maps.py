"""The output maps of a detection network, and the constants shared with its training targets."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.geometry.rasterization import sample_nearest

SIZE_DIVISOR = 32  # The height and width of a network input are multiples of this.
SHRINK_RATIO = 0.27  # A text kernel is its polygon shrunk by this many text heights on every side.
MEAN_RGB = (124, 116, 104)  # Zero after normalization, like the padding in training.
Network = Callable[[Array], dict[str, Array]]  # (H, W, 3) RGB uint8 to named float32 maps.


@dataclass
class Maps:
    """An image and the maps that a network predicts for it.

    Attributes:
        image: (H, W, 3) RGB uint8.
        layers: float32 maps by name. Each is (H / stride, W / stride), for a stride of 1, 2, 4 and
            so on. Only `region` is required.

            - `region`: the probability of text.
            - `char`: the probability of a character center.
            - `cos`, `sin`: the cosine and sine of twice the orientation. Unlike the angle, they can
              be averaged.
            - `word`, `line`: the probability of a word or line kernel.
            - `word_margin`, `line_margin`: the log of the distance in pixels from the kernel to the
              text boundary.
            - `dx`, `dy`: a vector along the text, whose length is the logit that the text reads in
              that direction.
            - `strokes`: the refiner's confidence that a pixel belongs to a stroke.
    """

    image: Array
    layers: dict[str, Array]

    def __contains__(self, name: str) -> bool:
        return name in self.layers

    def get_stride(self, name: str) -> int:
        """Return the number of image pixels per cell of the map `name`."""
        return len(self.image) // len(self.layers[name])

    def upsample_layer(self, name: str) -> Array:
        """Return the map `name` at the size of the image."""
        layer = self.layers[name]
        return layer if self.get_stride(name) == 1 else cv2.resize(layer, self.image.shape[1::-1])

    def sample_layer(self, name: str, points: Array) -> Array:
        """Return the values of the map `name` at (..., 2) image coordinates."""
        return sample_nearest(self.layers[name], points / self.get_stride(name))

    def sample_doubled_angle(self, points: Array) -> Array:
        """Return the (..., 2) cosine and sine of twice the orientation at image coordinates."""
        cos, sin = self.sample_layer("cos", points), self.sample_layer("sin", points)
        return np.stack([cos, sin], axis=-1)
