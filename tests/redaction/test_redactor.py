"""`Redactor`: covering all text, and covering the matches of a pattern."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from holotext_mm import InputError, Redactor
from holotext_mm.io.images import read_image
from tests.support.pdfs import write_pdf
from tests.support.redaction import crop_box
from tests.support.signs import draw_sign


def test_redactor_covers_all_text_and_preserves_background(sign):
    image, words = sign
    original, redactor = image.copy(), Redactor(threads=1)
    redacted, mask = redactor(image), redactor.mask(image)
    assert not any(crop_box(redacted, polygon).any() for _, polygon in words)
    assert mask.sum() < 3 * sum(crop_box(mask, polygon).size for _, polygon in words)
    assert (redacted[~mask] == original[~mask]).all() and (image == original).all()


@pytest.mark.parametrize("rot90_count", [0, 1])
def test_mask_closes_narrow_gaps_but_not_wide_gaps(rot90_count):
    image, words = draw_sign([(40, 90, "Total"), (122, 90, "due"), (380, 90, "today")], em=22)
    mask = np.rot90(Redactor(threads=1).mask(np.rot90(image, rot90_count)), -rot90_count)
    first, second, third = (polygon for _, polygon in words)
    first_left, top, second_right, third_left = map(round, (first[0], *second[1:3], third[0]))
    row = mask[top + 8]
    assert row[first_left:second_right].all()
    assert not row[second_right + 40 : third_left - 40].any()


def test_region_map_covers_text_without_detections(sign):
    mask = Redactor(threads=1, min_score=1).mask(sign[0])
    assert all(crop_box(mask, polygon).mean() > 0.85 for _, polygon in sign[1])


def test_match_covers_only_matching_words():
    image, words = draw_sign(
        [(20, 20, "Write to jane@example.com today"), (20, 90, "Card 4111 2222 3333 4444 ends")],
        (640, 180),
        em=30,
    )
    mask = Redactor(threads=1, match=[r"\S+@\S+", r"\d{16}"]).mask(image)
    for text, polygon in words:
        coverage = crop_box(mask, polygon).mean()
        assert coverage > 0.98 if "@" in text or text.isdigit() else coverage < 0.15, text


def test_match_covers_adjacent_word_with_empty_text():
    image, words = draw_sign([(20, 20, "Note this code 4321 5678 8765 today")], (640, 90), em=30)
    texts = ["", "this", "code", "43215678", "", "8765", "today"]
    mask = Redactor(threads=1, match=r"\d{12}", recogniser=lambda crops: texts).mask(image)
    coverages = [crop_box(mask, polygon).mean() for _, polygon in words]
    assert coverages == pytest.approx([0, 0, 0, 1, 1, 1, 0], abs=0.15)


def test_match_covers_both_halves_of_hyphenated_word():
    rows = [(20, 20, "Please write to anne-"), (20, 65, "marie@example.com today")]
    image, words = draw_sign(rows, (480, 130), em=30)
    mask = Redactor(threads=1, match=r"\S+@\S+").mask(image)
    assert [crop_box(mask, polygon).mean() > 0.5 for _, polygon in words] == [0, 0, 0, 1, 1, 0]


@pytest.mark.parametrize("match", ["(", "", []])
def test_redactor_rejects_invalid_or_empty_pattern(match):
    with pytest.raises(InputError, match=r"match must be .*(pattern|regular expression)"):
        Redactor(match=match)


@pytest.mark.parametrize(("background", "ink"), [(240, 0), (30, 230)])
def test_mask_covers_large_dot_matrix_print(background, ink):
    bitmap = Image.new("1", (30, 14))
    ImageDraw.Draw(bitmap).text((3, 1), "4471", 1, ImageFont.load_default_imagefont())
    image = np.full((14 * 16, 30 * 16, 3), background, np.uint8)
    for y, x in (16 * np.argwhere(np.array(bitmap))).tolist():
        cv2.circle(image, (x, y), 3, (ink,) * 3, -1)
    assert Redactor(threads=1).mask(image)[image[..., 0] == ink].mean() > 0.97


@pytest.mark.filterwarnings("ignore:.*may remain legible")
def test_match_searches_text_layer_of_pdf(tmp_path):
    write_pdf(tmp_path / "a.pdf", "Pay Jane now")
    redactor = Redactor(threads=1, match="Jane", recogniser=lambda crops: ["x"] * len(crops))
    is_ink = read_image(tmp_path / "a.pdf")[..., 0] < 128
    mask = redactor.mask(tmp_path / "a.pdf")
    assert mask[:, 76:142][is_ink[:, 76:142]].all() and not mask[:, :60].any()


def test_redactor_warns_about_unread_lines(sign):
    redactor = Redactor(threads=1, match="Jane", recogniser=lambda crops: [""] * len(crops))
    with pytest.warns(RuntimeWarning, match="matches may remain legible.*--lang"):
        redactor(sign[0])


def test_redactor_rejects_lang_without_patterns():
    with pytest.raises(InputError, match="lang requires match or preset"):
        Redactor(lang="rus")
