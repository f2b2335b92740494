"""Multi-scale inference at fixed image sizes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.maps import Maps, Network
from holotext_mm.method.multiscale.fusion import Fusion
from holotext_mm.method.multiscale.tiles import predict_maps, rescale_image, restore_layout
from holotext_mm.method.structures import Decoder, Layout, compute_text_heights

TILE_STEP, TILE_HALO = 1152, 96  # Pixels.


def drop_small_text(layout: Layout, min_height: float) -> None:
    """Remove the words and lines below `min_height` pixels from `layout`, in place."""
    layout.words, layout.lines = (
        list(compress(instances, compute_text_heights(instances) >= min_height))
        for instances in (layout.words, layout.lines)
    )


@dataclass
class FixedScales(Fusion):
    """The multi-scale test of Yao et al.: detects at fixed image sizes and fuses the detections.

    Args:
        longest_sides: The length in pixels of the image's longer side at each scale, or a single
            length.
        large: The minimum height of text that any scale but the finest may add, in pixels at that
            scale.
    """

    longest_sides: Sequence[int] | int = (480, 960)
    large: float = 28.0

    def compute_maps(
        self, image: Array, resized_image: Array, network: Network
    ) -> tuple[Maps, Array]:
        """Run `network` on `resized_image`, which is `image` at one scale.

        Returns:
            The maps, and the unpadded image whose coordinates they use.
        """
        return predict_maps(network, resized_image, TILE_STEP, TILE_HALO), resized_image

    def __call__(self, image: Array, network: Network, decode: Decoder) -> Layout:
        """Return the fused detections of an (H, W, 3) RGB image, in its coordinates."""
        layouts = {}
        for longest_side in np.atleast_1d(self.longest_sides).tolist():
            scale = longest_side / max(image.shape[:2])
            maps, unpadded_image = self.compute_maps(image, rescale_image(image, scale), network)
            layouts[scale] = restore_layout(decode(maps), unpadded_image, image)
        for scale in sorted(layouts)[:-1]:
            drop_small_text(layouts[scale], self.large / scale)
        return self.fuse_layouts(layouts)
