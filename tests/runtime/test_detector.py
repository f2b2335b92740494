"""`Detector` with the bundled default model."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from holotext_mm import Detector, InputError
from tests.support.shapes import compute_best_ious
from tests.support.signs import draw_sign


@pytest.fixture(scope="module")
def detector():
    return Detector()


def test_detector_finds_words_lines_and_chars_of_sign(detector, sign):
    image, labels = sign
    result = detector(image)
    assert [word.line for word in result.words] == [0, 0, 1, 1]
    for (text, box), word in zip(labels, result.words):
        assert compute_best_ious([box], [word])[0] > 0.6 and abs(word.angle) < 4
        assert abs(len(word.chars) - len(text)) <= 1
    assert [char for line in result.lines for char in line.chars] == result.chars
    assert all(char in result.words[char.word].chars for char in result.chars)


@pytest.mark.parametrize("degrees", [-60, -45, 30, 60, 85])
def test_line_angle_is_positive_for_clockwise_rotation(detector, sign, degrees):
    image = Image.fromarray(sign[0]).rotate(-degrees, Image.BICUBIC, expand=True, fillcolor="gray")
    assert [line.angle for line in detector(image).lines] == pytest.approx([degrees] * 2, abs=3)


@pytest.mark.parametrize(
    ("rows", "image_size", "font_size"),
    [
        ([(150, 500, "STOP")], (4000, 3000), 1300),
        ([(2100, 1500, "Small print here")], (4000, 3000), 18),
        ([(20, y, "Total amount") for y in (30, 4000, 7950)], (500, 8000), 20),
        ([(400, 4, "Where are you going")], (1920, 44), 28),
        ([(8, 2, "7")], (40, 48), 34),
    ],
    ids=["large text", "small text", "long receipt", "subtitle", "isolated digit"],
)
def test_default_scales_handle_extreme_image_and_text_sizes(detector, rows, image_size, font_size):
    image, labels = draw_sign(rows, image_size, font_size)
    words = detector(image).words
    assert len(words) == len(labels)
    assert min(compute_best_ious([box for _, box in labels], words)) > 0.5


@pytest.mark.parametrize("shape", [(1, 1), (300, 400), (1, 5000), (2000, 3000)])
@pytest.mark.parametrize("gray_level", [0, 255])
def test_blank_image_gives_empty_result(detector, shape, gray_level):
    result = detector(np.full(shape, gray_level, np.uint8))
    assert result.to_dict() == dict(width=shape[1], height=shape[0], instances=[])
    assert result.crops() == [] and not result.stroke_mask().any()


def test_concurrent_calls_match_sequential_calls(detector, sign):
    images = [sign[0][:, : 300 + 20 * index] for index in range(6)]
    with ThreadPoolExecutor(3) as pool:
        concurrent_results = list(pool.map(lambda image: detector(image).to_dict(), images))
    assert concurrent_results == [detector(image).to_dict() for image in images]


def test_stroke_mask_matches_text_pixels(detector, sign):
    mask, expected = detector(sign[0]).stroke_mask(), sign[0][..., 0] < 128
    assert (mask & expected).sum() / (mask | expected).sum() > 0.8


@pytest.mark.parametrize(("side", "font_size"), [(32, 26), (64, 24), (64, 44), (128, 90)])
def test_detector_finds_every_isolated_digit(detector, side, font_size):
    x, y = side / 2 - 0.3 * font_size, side / 2 - 0.6 * font_size
    for digit in "0123456789":
        image, [(_, box)] = draw_sign([(x, y, digit)], (side, side), font_size)
        [word] = detector(image).words
        expected_center = np.reshape(box, (4, 2)).mean(0)
        assert word.polygon.mean(0) == pytest.approx(expected_center, abs=font_size / 5)


def test_detector_rejects_non_onnx_model_file():
    with pytest.raises(InputError, match="not an ONNX file"):
        Detector(__file__)


def test_unknown_model_error_lists_bundled_models():
    with pytest.raises(InputError, match=r"^light: .* base and lite"):
        Detector("light")


@pytest.mark.parametrize("pages", [2, "1-2", ["1"]])
def test_pages_argument_of_wrong_type_raises_type_error(detector, pages):
    with pytest.raises(TypeError, match=r"^pages must contain 1-based page numbers, such as \[2\]"):
        list(detector.pages(np.zeros((9, 9), np.uint8), pages=pages))


def test_detect_command_imports_no_other_subsystem():
    script = "import sys, holotext_mm.cli.detect; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    packages = [f"holotext_mm.{name}" for name in ("recognition", "redaction", "scoring", "data")]
    assert not {*packages, "torch", "scipy.sparse"} & {*modules}
