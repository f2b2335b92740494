"""Compare the character errors of `Reader(lang=...)` and Tesseract alone in seven scripts.

The pages are generated from script_sentences.txt. A language's two splits share no sentence
and no font.
"""

import argparse
import io
import os
import subprocess
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from common import print_table_header, print_table_row
from PIL import Image, ImageDraw, ImageFont
from rapidfuzz.distance import Levenshtein

from holotext_mm import Reader
from holotext_mm.data.degradation import apply_gaussian_blur, apply_jpeg_compression

EUROPEAN_FONTS = dict(
    val=("DejaVuSans.ttf", "FreeSerif.ttf"),
    test=("NotoSans-Regular.ttf", "NotoSerif-Regular.ttf"),
)
FONTS = dict(  # From Debian's fonts-dejavu-core, fonts-freefont-ttf and fonts-noto-{core,cjk}.
    rus=EUROPEAN_FONTS,
    ell=EUROPEAN_FONTS,
    vie=EUROPEAN_FONTS,
    ara=dict(
        val=("DejaVuSans.ttf", "NotoNaskhArabic-Bold.ttf"),
        test=("NotoNaskhArabic-Regular.ttf", "NotoSansArabic-Regular.ttf"),
    ),
    heb=dict(
        val=("DejaVuSans.ttf", "FreeMono.ttf"),
        test=("FreeSans.ttf", "FreeSerif.ttf"),
    ),
    kor=dict(
        val=("NotoSansCJK-Bold.ttc", "NotoSerifCJK-Bold.ttc"),
        test=("NotoSansCJK-Regular.ttc", "NotoSerifCJK-Regular.ttc"),
    ),
    hin=dict(
        val=("NotoSansDevanagari-Bold.ttf", "NotoSerifDevanagari-Bold.ttf"),
        test=("NotoSansDevanagari-Regular.ttf", "NotoSerifDevanagari-Regular.ttf"),
    ),
)
RIGHT_TO_LEFT_CODES = ("ara", "heb")
CONDITIONS = ("clean", "photographed", "skewed")
SPLITS = ("val", "test")
MARGIN = 60  # In pixels.


def read_sentences(code: str, split: str) -> list[str]:
    """Return the sentences of one language: the even ones for "val", the odd ones for "test"."""
    text = Path(__file__).with_name("script_sentences.txt").read_text("utf-8")
    sentences = text.split(f"[{code}]\n")[1].split("[")[0].splitlines()
    return sentences[SPLITS.index(split) :: 2]


def draw_page(lines: list[str], font: ImageFont.FreeTypeFont, right_to_left: bool) -> np.ndarray:
    """Return an (H, W, 3) uint8 page with black `lines` on white."""
    width, pitch = round(max(map(font.getlength, lines))) + 2 * MARGIN, round(1.7 * font.size)
    page = Image.new("RGB", (width, pitch * len(lines) + 2 * MARGIN), "white")
    x, anchor = (width - MARGIN, "ra") if right_to_left else (MARGIN, "la")
    for index, line in enumerate(lines):
        ImageDraw.Draw(page).text((x, MARGIN + index * pitch), line, "black", font, anchor)
    return np.asarray(page)


def skew_page(page: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rotate `page` by 3 to 10 degrees, and add a scanner's blur and noise."""
    degrees = rng.uniform(3, 10) * rng.choice([-1, 1])
    rotated = Image.fromarray(page).rotate(
        degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white"
    )
    return add_sensor_noise(np.asarray(rotated), rng, blur_sigma=0.6, noise_sigma=4)


def photograph_page(page: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Show `page` in perspective on a desk, with uneven light, blur, noise and JPEG artifacts."""
    size = np.array(page.shape[1::-1])
    corners = (np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size).astype(np.float32)
    target_corners = corners + size * (0.1 + rng.uniform(-0.08, 0.08, (4, 2)))
    homography = cv2.getPerspectiveTransform(corners, target_corners.astype(np.float32))
    width, height = (1.2 * size).astype(int).tolist()
    photo = cv2.warpPerspective(page, homography, (width, height), borderValue=(150, 120, 90))
    light = cv2.resize(rng.uniform(0.55, 1, (2, 3)), (width, height))[..., None]
    return add_sensor_noise((30 + 0.85 * photo) * light, rng, blur_sigma=0.9, noise_sigma=5)


def add_sensor_noise(
    image: np.ndarray, rng: np.random.Generator, blur_sigma: float, noise_sigma: float
) -> np.ndarray:
    """Return `image` as uint8 after a Gaussian blur, Gaussian noise and JPEG compression."""
    blurred = apply_gaussian_blur(image.astype(np.float32), blur_sigma, blur_sigma)
    noisy = blurred + rng.normal(0, noise_sigma, (*image.shape[:2], 1))
    return apply_jpeg_compression(noisy.clip(0, 255).astype(np.uint8), 70)


def generate_pages(
    code: str, condition: str, split: str, page_count: int
) -> Iterator[tuple[np.ndarray, str]]:
    """Yield (image, text) for pages of six lines, with font sizes of 22 to 34 pixels."""
    for index in range(page_count):
        seed = list(FONTS).index(code), CONDITIONS.index(condition), SPLITS.index(split), index
        rng = np.random.default_rng(seed)
        font = ImageFont.truetype(FONTS[code][split][index % 2], int(rng.integers(22, 35)))
        lines = rng.permutation(read_sentences(code, split)).tolist()
        page = draw_page(lines, font, code in RIGHT_TO_LEFT_CODES)
        if condition != "clean":
            page = (skew_page if condition == "skewed" else photograph_page)(page, rng)
        yield page, "\n".join(lines)


def run_tesseract(image: np.ndarray, code: str) -> str:
    """Return the text from Tesseract's default pipeline."""
    png = io.BytesIO()
    Image.fromarray(image).save(png, "PNG", compress_level=1)
    command = ["tesseract", "stdin", "stdout", "-l", code]
    environment = os.environ | dict(OMP_THREAD_LIMIT="1")
    return subprocess.check_output(
        command, input=png.getvalue(), stderr=subprocess.DEVNULL, env=environment
    ).decode()


def count_char_errors(actual: str, expected: str) -> int:
    """Return the edit distance in NFC, with whitespace collapsed and direction marks removed."""
    actual = actual.replace("\u200e", "").replace("\u200f", "")
    texts = (" ".join(unicodedata.normalize("NFC", text).split()) for text in (actual, expected))
    return Levenshtein.distance(*texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=SPLITS, default="test")
    parser.add_argument("--languages", nargs="+", choices=FONTS, default=list(FONTS))
    parser.add_argument("--pages", type=int, default=4, help="pages per language and condition")
    parser.add_argument("--threads", type=int, help="default: all cores")
    args = parser.parse_args()
    headings = [name for condition in CONDITIONS for name in (f"{condition}, ours", "Tesseract")]
    print_table_header(["language", *headings])
    for code in args.languages:
        reader = Reader(threads=args.threads, lang=code)
        error_rates = []
        for condition in CONDITIONS:
            error_counts, char_count = np.zeros(2), 0
            for image, expected in generate_pages(code, condition, args.split, args.pages):
                texts = reader(image).text, run_tesseract(image, code)
                error_counts += [count_char_errors(text, expected) for text in texts]
                char_count += len(expected)
            error_rates += [f"{rate:.1f}" for rate in 100 * error_counts / char_count]
        print_table_row([code, *error_rates])


if __name__ == "__main__":
    main()
