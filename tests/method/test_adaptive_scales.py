"""Scale selection and orientation correction, with stub networks that treat red pixels as text."""

import numpy as np
import pytest

from holotext_mm import InputError
from holotext_mm.method.geometry.polygons import EMPTY_QUADS, compute_angles
from holotext_mm.method.holistic.decoder import GraphPartition
from holotext_mm.method.maps import SHRINK_RATIO
from holotext_mm.method.multiscale.adaptive import AdaptiveScales
from holotext_mm.method.multiscale.scales import FixedScales
from holotext_mm.method.pipeline import DetectionPipeline
from holotext_mm.method.structures import Layout, TextInstance
from tests.support.shapes import compute_best_ious, make_box


def predict_region(image):
    return dict(region=(image[..., 0] > 200).astype(np.float32))


def predict_region_and_height(image):
    region = predict_region(image)["region"]
    heights = np.tile(region.sum(0), (len(region), 1))
    return dict(region=region, line_margin=np.log(SHRINK_RATIO * heights + 1e-3))


def predict_region_and_direction(image):
    """Predict that the text starts at its green end."""
    region = predict_region(image)["region"]
    center, start = (np.argwhere(mask).mean(0) for mask in (region, image[..., 1] > 200))
    dy, dx = (center - start) / np.hypot(*(center - start))
    cos, sin = (dx**2 - dy**2) * region, np.zeros_like(region)
    return dict(region=region, cos=cos, sin=sin, dx=4 * dx * region, dy=4 * dy * region)


def record_input_shapes(network):
    """Return a wrapper of `network`, and the list to which it appends each input's shape."""
    input_shapes = []

    def run_network(image):
        input_shapes.append(image.shape[:2])
        return network(image)

    return run_network, input_shapes


def detect_words(scales, image, network):
    return DetectionPipeline(scales, GraphPartition(use_chars=False))(image, network).words


@pytest.mark.parametrize(
    "scales", [FixedScales([300, 900]), AdaptiveScales(pixels=6e4, min_scale=0)]
)
def test_each_word_is_detected_once_in_original_coordinates(scales):
    image = np.zeros((600, 900, 3), np.uint8)
    image[50:250, 100:700] = image[400:414, 300:420] = 255
    words = detect_words(scales, image, predict_region)
    expected = [make_box(400, 150, 600, 200), make_box(360, 407, 120, 14)]
    assert len(words) == 2
    assert min(compute_best_ious(expected, words)) > 0.8


def test_coarse_line_without_words_does_not_replace_fine_line():
    word = TextInstance(make_box(300, 200, 200, 40), 0.9, EMPTY_QUADS)

    def decode_maps(maps):
        if len(maps.image) == 448:
            return Layout([word], [word])
        return Layout([], [TextInstance(make_box(100, 70, 150, 120), 0.9, EMPTY_QUADS)])

    scales = AdaptiveScales(correct_orientation=False)
    [line] = scales(np.zeros((448, 640, 3), np.uint8), predict_region, decode_maps).lines
    assert line.polygon == pytest.approx(word.polygon)


@pytest.mark.parametrize(
    ("shape", "expected_shape"), [((720, 1280), (736, 1280)), ((960, 1280), (832, 1088))]
)
def test_first_pass_downscales_only_large_images_to_full_blocks(shape, expected_shape):
    network, input_shapes = record_input_shapes(predict_region)
    AdaptiveScales()(np.zeros((*shape, 3), np.uint8), network, lambda maps: Layout())
    assert input_shapes[0] == expected_shape


def test_low_probability_region_triggers_higher_resolution_pass():
    image = np.zeros((640, 960, 3), np.uint8)
    image[400:412, 300:420] = 255

    def run_network(resized_image):
        probability = 0.25 if len(resized_image) == 320 else 1
        return dict(region=predict_region(resized_image)["region"] * probability)

    words = detect_words(AdaptiveScales(pixels=1, min_scale=0.5, step=100), image, run_network)
    assert compute_best_ious([make_box(360, 406, 120, 12)], words)[0] > 0.9


@pytest.mark.parametrize(
    ("rot90_count", "expected_angle", "expected_start"),
    [(0, 0, (50, 40)), (1, 90, (88, 50)), (2, 180, (270, 88)), (3, -90, (40, 270))],
)
def test_rotated_image_is_corrected_and_detections_are_mapped_back(
    rot90_count, expected_angle, expected_start
):
    upright_image = np.zeros((128, 320, 3), np.uint8)
    upright_image[40:64, 50:250, 0] = upright_image[40:64, 50:60, 1] = 255
    image = np.rot90(upright_image, -rot90_count).copy()
    network, input_shapes = record_input_shapes(predict_region_and_direction)
    [word] = detect_words(AdaptiveScales(step=100), image, network)
    assert input_shapes[-1] == (128, 320) and len(input_shapes) == 1 + (rot90_count > 0)
    assert compute_angles([word.polygon])[0] == pytest.approx(expected_angle)
    assert word.polygon[0] == pytest.approx(expected_start, abs=2)


def test_height_map_restricts_higher_resolution_pass_to_small_text():
    image = np.zeros((1280, 1920, 3), np.uint8)
    image[100:160, 100:900] = image[1000:1012, 1500:1620] = 255
    network, input_shapes = record_input_shapes(predict_region_and_height)
    words = detect_words(AdaptiveScales(pixels=1, min_scale=0.5, step=100), image, network)
    expected = [make_box(500, 130, 800, 60), make_box(1560, 1006, 120, 12)]
    assert len(words) == 2 and min(compute_best_ious(expected, words)) > 0.9
    assert input_shapes[0] == (640, 960) and max(map(max, input_shapes[1:])) <= 320


@pytest.mark.parametrize(("text_height", "expected_sides"), [(20, [864, 96]), (100, [864, 288])])
def test_coarser_pass_is_skipped_unless_large_text_is_predicted(text_height, expected_sides):
    image = np.zeros((864, 864, 3), np.uint8)
    image[300 : 300 + text_height, 100:700] = 255
    network, input_shapes = record_input_shapes(predict_region_and_height)
    AdaptiveScales(large=40)(image, network, lambda maps: Layout())
    assert [height for height, _ in input_shapes] == expected_sides


def test_adaptive_scales_rejects_step_that_would_not_terminate():
    with pytest.raises(InputError, match=r"step must be a number >= 1\.2, got 1"):
        AdaptiveScales(step=1)


@pytest.mark.parametrize(
    ("backtrack", "expected_sides"), [(True, [864, 96, 288]), (False, [864, 96])]
)
def test_skipped_pass_runs_if_only_coarser_pass_predicts_text(backtrack, expected_sides):
    image = np.zeros((864, 864, 3), np.uint8)
    image[300:400, 100:700] = 255
    network, input_shapes = record_input_shapes(
        lambda tile: predict_region_and_height(tile * (len(tile) < 864))
    )
    AdaptiveScales(large=40, backtrack=backtrack)(image, network, lambda maps: Layout())
    assert [height for height, _ in input_shapes] == expected_sides
