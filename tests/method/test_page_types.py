"""The default model on synthetic pages of the types that detectors often fail on."""

import cv2
import numpy as np
import pytest
from PIL import Image

from holotext_mm import Detector
from tests.support.synthetic_page import MONO, SANS, SERIF, WORDS, SyntheticPage


@pytest.fixture(scope="module")
def detector():
    return Detector()


@pytest.fixture(scope="module")
def prose_page():
    page = SyntheticPage(700, 420)
    page.draw_paragraph(30, 30, 14, 640, SANS, 18)
    return page


def draw_qr_code(page, content, module_size, position):
    modules = cv2.QRCodeEncoder.create().encode(content)
    pixels = modules.repeat(module_size, 0).repeat(module_size, 1)
    page.image.paste(Image.fromarray(pixels), position)


@pytest.mark.parametrize(
    ("page_size", "cell_size"),
    [((520, 300), (64, 18)), pytest.param((2400, 1300), (100, 26), marks=pytest.mark.slow)],
)
def test_detector_finds_numbers_in_ruled_table(detector, page_size, cell_size):
    page, (cell_width, cell_height) = SyntheticPage(*page_size), cell_size
    for x in range(4, page.image.width - cell_width, cell_width):
        for y in range(4, page.image.height - cell_height, cell_height):
            page.draw.rectangle((x, y, x + cell_width, y + cell_height), outline="#333")
            page.draw_line(x + 4, y + 2, f"{page.rng.uniform(100, 9999):.2f}", em=13)
    page.assert_detected(detector)


@pytest.mark.parametrize("font", [SANS, SERIF, MONO])
@pytest.mark.parametrize("number_format", ["{:,.2f}", "-{:.1f}", ".{:.0f}"])
def test_number_box_includes_sign_and_separators(detector, font, number_format):
    page = SyntheticPage(660, 400)
    for x, em in (20, 17), (200, 22), (420, 27):
        for y in range(20, 360, 48):
            page.draw_line(x, y, number_format.format(page.rng.uniform(100, 60000)), font, em)
    page.assert_detected(detector)


def test_digit_column_is_not_merged_into_vertical_line(detector):
    page = SyntheticPage(400, 360)
    for y in range(20, 340, 22):
        page.draw_line(20, y, page.rng.choice(WORDS))
        page.draw_line(300, y, str(page.rng.randrange(10)))
    page.assert_detected(detector, "line")


@pytest.mark.parametrize("font", [SANS, SERIF])
def test_lines_are_split_at_one_em_gutter(detector, font):
    page = SyntheticPage(800, 420)
    for x in 20, 407:
        page.draw_paragraph(x, 20, 16, 370, font)
    page.assert_detected(detector, "line")


def test_detector_finds_words_in_dark_terminal(detector):
    page = SyntheticPage(620, 200, "#101418", "#d0d0d0")
    for y in range(8, 180, 19):
        mode = page.rng.choice(("-rw-r--r--", "drwxr-xr-x"))
        file_size = page.rng.randrange(1000, 9999)
        text = f"{mode} 1 anna staff {file_size} Mar 14 {page.rng.choice(WORDS)}.log"
        page.draw_line(8, y, text, MONO, 15)
    page.assert_detected(detector)


def test_detector_ignores_dot_leaders_and_barcodes(detector):
    page = SyntheticPage(640, 460)
    for y in range(20, 240, 32):
        end_x = page.draw_line(20, y, " ".join(page.rng.sample(WORDS, 2)), SERIF, 20)
        for x in range(round(end_x) + 4, 560, 6):
            page.draw.ellipse((x, y + 17, x + 1, y + 18), "black")
        page.draw_line(570, y, str(page.rng.randrange(20, 400)), SERIF, 20)
    draw_qr_code(page, "a code that is not text", 6, (40, 265))
    for x in range(300, 560, 7):
        page.draw.rectangle((x, 290, x + page.rng.randrange(5), 400), "black")
    page.assert_detected(detector)


@pytest.mark.parametrize("module_size", [3, 5, 8])
def test_detector_ignores_barcodes_beside_short_label(detector, module_size):
    page = SyntheticPage(800, 380)
    page.draw_line(30, 20, "Winter tyres", em=26)
    draw_qr_code(page, f"item {module_size} of a stock list", module_size, (480, 80))
    for x in range(40, 40 + 45 * module_size, module_size):
        bar_width = page.rng.randrange(module_size)
        page.draw.rectangle((x, 110, x + bar_width, 110 + 12 * module_size), "black")
    page.assert_detected(detector)


@pytest.mark.parametrize("font", [SANS, SERIF, MONO])
def test_detector_finds_isolated_characters_on_underlines_and_in_boxes(detector, font):
    page = SyntheticPage(520, 330)
    for y in range(20, 300, 34):
        page.draw_line(20, y, page.rng.choice(WORDS), font, 20)
        page.draw_line(230, y, page.rng.choice("XX2357"), font, 20)
        underline_y = page.words[-1][3] + 1
        page.draw.line((195, underline_y, 280, underline_y), "black", 2)
        page.draw_line(400, y, page.rng.choice("XX4689"), font, 20)
        page.draw.rectangle((page.words[-1] + [-6, -5, 5, 4]).tolist(), outline="black")
    page.assert_detected(detector)


def test_strikethrough_does_not_merge_words(detector):
    page = SyntheticPage(600, 260)
    for y in range(20, 240, 36):
        end_x = page.draw_line(20, y, " ".join(page.rng.sample(WORDS, 6)), em=20)
        page.draw.line((16, y + 13, end_x, y + 13), "black")
    page.assert_detected(detector)


def test_horizontal_text_has_zero_angle(detector, prose_page):
    prose_page.assert_detected(detector, "line")
    assert {round(word.angle, 6) for word in detector(prose_page.image).words} == {0}


@pytest.mark.parametrize("scale", [0.7, 1.4, 2, 2.8])
def test_lines_are_invariant_to_image_scale(detector, prose_page, scale):
    size = [round(scale * side) for side in prose_page.image.size]
    expected_lines = detector(prose_page.image).lines
    lines = detector(prose_page.image.resize(size, Image.LANCZOS)).lines
    assert len(lines) == len(expected_lines) == 14
    for line, expected_line in zip(lines, expected_lines):
        assert line.polygon / scale == pytest.approx(expected_line.polygon, abs=4)


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_lines_of_rotated_page_start_at_top_left_of_text(detector, prose_page, degrees):
    result = detector(prose_page.image.rotate(-degrees, expand=True))
    assert result.rotation == degrees % 360
    assert [line.angle for line in result.lines] == pytest.approx([degrees] * 14, abs=0.5)
    upright_crops = detector(prose_page.image).crops("line")
    for crop, upright_crop in zip(result.crops("line"), upright_crops, strict=True):
        crop = cv2.resize(crop, upright_crop.shape[1::-1]).astype(int)
        error = np.abs(crop - upright_crop).mean()
        assert error < 0.5 * np.abs(crop[::-1, ::-1] - upright_crop).mean()
