"""Model-label the characters of datasets that have no character boxes."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from holotext_mm.labeling.derived_datasets import Instance, flatten_polygon, write_derived_dataset
from holotext_mm.method.cores.peaks import find_char_cuts
from holotext_mm.method.geometry.polygons import cut_polygon, measure_polygon
from holotext_mm.method.labels import are_cuts_plausible, read_label
from holotext_mm.method.maps import SIZE_DIVISOR, Network
from holotext_mm.method.multiscale.tiles import predict_maps, rescale_image
from holotext_mm.visualization.crops import rectify_text

CROP_MARGIN = 0.6  # On every side of a word, in text heights.
# In pixels.
INPUT_SIZES = ((28, 16), (22, 12), (36, 22), (30, 11))  # (text height, character width), in order.
MIN_WORD_SIDE = 4
TILE_STEP = 1280


def label_dataset_characters(dataset: str, network: Network) -> tuple[Path, list[bool]]:
    """Write the dataset `{dataset}_chars`, with `char_polygons` predicted by `network`.

    Returns:
        The new dataset directory, and for each non-ignored instance whether it was labeled.
    """
    is_labeled = []

    def add_char_polygons(image: np.ndarray, instances: list[Instance]) -> dict[str, Any]:
        for instance in instances:
            if instance["ignore"]:
                continue
            quads = predict_char_quads(image, instance, network)
            is_labeled.append(quads is not None)
            if quads is not None:
                instance["char_polygons"] = [flatten_polygon(quad) for quad in quads]
        return dict(instances=instances)

    return write_derived_dataset(dataset, "chars", add_char_polygons), is_labeled


def predict_char_quads(
    image: np.ndarray, instance: Instance, network: Network
) -> np.ndarray | None:
    """Predict the characters of one labeled word of an (H, W, 3) RGB image.

    Returns:
        (char_count, 4, 2) quads from the first of `INPUT_SIZES` whose prediction agrees with the
        transcript. None if none agrees, or if the word is tiny or already has character boxes.
    """
    label = read_label(instance)
    if label is None or label.char_source == "boxes":
        return None
    length, height = measure_polygon(label.polygon)
    if min(length, height) < MIN_WORD_SIDE:
        return None
    crop, margin = rectify_text(image, label.polygon, CROP_MARGIN), round(CROP_MARGIN * height)
    if label.char_source == "height":  # There is no transcript to validate the prediction against.
        input_height = INPUT_SIZES[0][0]
        word_size = (length * input_height / height, input_height)
        return cut_polygon(label.polygon, _predict_cuts(crop, margin, word_size, network))
    char_count = len(label.chars)
    for input_height, char_width in INPUT_SIZES:
        cuts = _predict_cuts(crop, margin, (char_width * char_count, input_height), network)
        if are_cuts_plausible(cuts, char_count):
            return cut_polygon(label.polygon, cuts)
    return None


def _predict_cuts(
    crop: np.ndarray, margin: float, word_size: tuple[float, float], network: Network
) -> np.ndarray:
    """Return the character boundaries of a rectified word, as fractions of its length.

    `crop` has `margin` pixels around the word, which is resized to `word_size` (length, height).
    """
    crop_size = np.array(crop.shape[1::-1])
    scales = word_size / (crop_size - 2 * margin)
    resized = rescale_image(crop, min(1.0, scales.max()))  # Stepwise, which keeps thin strokes.
    resized = cv2.resize(resized, (crop_size * scales).round().astype(int).tolist())
    maps = predict_maps(network, resized, TILE_STEP, SIZE_DIVISOR)
    word_quad = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * word_size + margin * scales
    return find_char_cuts(maps.layers["char"], [word_quad / maps.get_stride("char")])[0]
