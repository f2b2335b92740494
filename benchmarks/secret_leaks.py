"""Measure what `holotext redact --match` leaks on generated scans with secrets.

Each page is a JPEG scan in a PDF. The command runs on all of them, and its copies are inspected.
"""

import argparse
import contextlib
import io
import random
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from common import extract_words, print_table_header, print_table_row
from PIL import Image, ImageDraw, ImageFont
from stdnum import iban, luhn

from holotext_mm.cli import main as run_command
from holotext_mm.io.images import read_image

PAGE_SIZE = (640, 320)
DPI = 150
MAX_LEAKED_INK = 0.03  # A secret with a larger fraction of its ink uncovered counts as a leak.
MAX_COVERED_LEVEL = 70  # The gray level of a covered pixel, after compression.
FONT_NAMES = (
    *("DejaVuSans", "DejaVuSerif", "DejaVuSansMono", "DejaVuSans-Bold", "LiberationSans-Regular"),
    *("LiberationSerif-Regular", "LiberationSerif-Italic", "LiberationMono-Regular"),
)
GIVEN_NAMES = ("Ian", "Ilse", "José", "Olivia", "Maximilian", "Zoë", "Priya", "Bill", "Noor")
FAMILY_NAMES = ("Ilves", "O'Neill", "Müller", "Okonkwo", "Lindqvist", "Hill", "Castellanos")
PROSE = (
    "please send the signed form to our office before the end of next month and keep a copy for "
    "your records because the payment was made by transfer after the claim had been reviewed"
)
LABELS = ("Holder", "Contact", "Account", "Reference", "Status", "Branch", "Remarks")
OPTIONS = (
    *("--preset", "phone,card,iban", "--match", r"\S+@\S+", "--match", r"\d{3}-\d{2}-\d{4}"),
    *("--match", f"({'|'.join(GIVEN_NAMES)}) ({'|'.join(FAMILY_NAMES)})"),
)

Word = tuple[str, int]  # The text, and the 1-based index of its secret or 0.


class GeneratedPage:
    """A page under construction, with the ink of each secret and the text of the other words."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.font_size = rng.randint(15, 22)
        self.font = ImageFont.truetype(f"{rng.choice(FONT_NAMES)}.ttf", self.font_size)
        self.line_height = round(self.font_size * rng.uniform(1.2, 1.5))
        self.layers = [Image.new("L", PAGE_SIZE)]  # The other ink, then that of each secret.
        self.secrets: list[str] = []
        self.other_words: list[str] = []

    def create_secret(self, secret_type: str | None = None) -> list[Word]:
        """Add a random secret, and return its words."""
        rng = self.rng
        digits = "".join(rng.choices("0123456789", k=18))
        card = f"4{digits[:14]}{luhn.calc_check_digit(f'4{digits[:14]}')}"
        user = rng.choice(("maria.gonzalez", "j_smith", "christopher", "li.wei+news", "ops2024"))
        dash = rng.choice("-–")
        secrets = dict(
            name=f"{rng.choice(GIVEN_NAMES)} {rng.choice(FAMILY_NAMES)}",
            email=f"{user}@{rng.choice(('example.com', 'mail.example.org', 'example-shop.net'))}",
            card=rng.choice((" ", " ", "-", "")).join(re.findall("....", card)),
            ssn=dash.join((digits[:3], digits[3:5], digits[5:9])),
            phone=rng.choice((f"+44 20 7946 {digits[:4]}", f"(415) 555-{digits[:4]}")),
            iban=iban.format(f"DE{iban.calc_check_digits(f'DE00{digits}')}{digits}"),
        )
        self.secrets.append(secrets[secret_type or rng.choice(list(secrets))])
        self.layers.append(Image.new("L", PAGE_SIZE))
        return [(word, len(self.secrets)) for word in self.secrets[-1].split()]

    def sample_prose(self, word_count: int) -> list[Word]:
        words = PROSE.split()
        start = self.rng.randrange(len(words) - word_count)
        return [(word, 0) for word in words[start : start + word_count]]

    def wrap_words(self, words: list[Word], width: float) -> list[list[Word]]:
        """Break lines as a browser does: at spaces, after dashes, or else inside a word."""
        lines: list[list[Word]] = [[]]
        for text, index in words:
            while True:
                used_width = self.font.getlength("".join(f"{word} " for word, _ in lines[-1]))
                length = len(text)
                while length and used_width + self.font.getlength(text[:length]) > width:
                    length -= 1
                if length == len(text):
                    lines[-1].append((text, index))
                    break
                dash_end = max(text.rfind(dash, 0, length) for dash in "-–") + 1
                length = dash_end or (0 if lines[-1] else length)
                lines[-1] += [(text[:length], index)] if length else []
                lines.append([])
                text = text[length:]
        return lines

    def draw_words(self, words: list[Word], x: float, y: float, width: float) -> float:
        """Draw wrapped text, and return the y below it."""
        for line in self.wrap_words(words, width):
            left = x
            for text, index in line:
                ImageDraw.Draw(self.layers[index]).text((left, y), text, 255, self.font)
                left += self.font.getlength(f"{text} ")
                self.other_words += [] if index else [text]
            y += self.line_height
        return y

    def draw_rectangle(self, *box: float) -> None:
        ImageDraw.Draw(self.layers[0]).rectangle(box, outline=255)

    def simulate_scan(self) -> tuple[Image.Image, list[np.ndarray]]:
        """Return the page with skew, blur and noise, and the ink mask of each secret."""
        skew = self.rng.uniform(-1.5, 1.5)
        inks = [np.array(layer.rotate(skew, Image.Resampling.BICUBIC)) for layer in self.layers]
        # Ink stays lighter than the covered pixels, so that they can be told apart.
        gray = cv2.GaussianBlur(245 - 0.55 * np.max(inks, 0), (0, 0), self.rng.uniform(0.3, 0.7))
        gray += np.random.default_rng(self.rng.getrandbits(32)).normal(0, 3, gray.shape)
        return Image.fromarray(gray.clip(0, 255).astype(np.uint8)), [ink > 127 for ink in inks[1:]]


def draw_prose(page: GeneratedPage) -> None:
    """Draw one column, possibly with line numbers, or two columns that the text flows through."""
    rng, words = page.rng, []
    for _ in range(2):
        words += page.sample_prose(rng.randint(4, 8)) + page.create_secret()
    words += page.sample_prose(4)
    style = rng.choice(("plain", "numbered", "columns"))
    width = 270 if style == "columns" else rng.randint(360, 520)
    lines = page.wrap_words(words, width)
    row_count = (len(lines) + 1) // 2 if style == "columns" else len(lines)
    for index, line in enumerate(lines):
        column, row = divmod(index, row_count)
        y = 20 + row * page.line_height
        if style == "numbered":
            page.draw_words([(str(index + 1), 0)], 20, y, 50)
        page.draw_words(line, 80 if style == "numbered" else 20 + 320 * column, y, width)


def draw_table(page: GeneratedPage) -> None:
    rng, is_ruled = page.rng, page.rng.random() < 0.5
    edges = [20, 120, 120 + rng.randint(170, 250), 500, 620]
    rows = [[[(label, 0)] for label in ("No", "Customer", "Status", "Total")]]
    for number in 17, 18:
        amount = f"{rng.uniform(1, 900):.2f}"
        rows.append([[(str(number), 0)], page.create_secret(), [("open", 0)], [(amount, 0)]])
    top = 15.0
    for row in rows:
        cells = list(zip(row, edges, edges[1:]))
        bottom = 6 + max(page.draw_words(w, x + 8, top + 6, end - x - 16) for w, x, end in cells)
        for _, left, right in cells if is_ruled else ():
            page.draw_rectangle(left, top, right, bottom)
        top = bottom


def draw_form(page: GeneratedPage) -> None:
    """Draw labels with a field, a comb field of one character per box, and a plain value."""
    for row, label in enumerate(page.rng.sample(LABELS, 3)):
        y = 25 + 85 * row
        page.draw_words([(f"{label}:", 0)], 15, y, 150)
        if row == 0:
            bottom = page.draw_words(page.create_secret(), 170, y, page.rng.randint(250, 430))
            page.draw_rectangle(162, y - 5, 620, bottom + 3)
        elif row == 1:
            words, pitch = page.create_secret("card"), page.rng.randint(24, 28)
            for index, digit in enumerate(re.sub(r"\D", "", page.secrets[-1])):
                x = 162 + index * pitch
                page.draw_rectangle(x, y - 5, x + pitch, y + page.font_size + 8)
                left = x + (pitch - page.font.getlength(digit)) / 2
                page.draw_words([(digit, words[0][1])], left, y, pitch)
        else:
            page.draw_words(page.sample_prose(3), 170, y, 430)


def draw_rotated_line(page: GeneratedPage) -> None:
    """Draw upright prose, and a secret that is rotated by 90, 180 or 270 degrees, or obliquely."""
    page.draw_words(page.sample_prose(14), 15, 20, 290)
    words = page.create_secret()
    page.draw_words(words, 330, 145, 295)
    angle = page.rng.choice((90, 180, 270, page.rng.uniform(-60, 60)))
    page.layers[-1] = page.layers[-1].rotate(angle, Image.Resampling.BICUBIC, center=(477, 160))


LAYOUTS: dict[str, Callable[[GeneratedPage], None]] = {
    "prose": draw_prose,
    "tables": draw_table,
    "forms": draw_form,
    "rotated lines": draw_rotated_line,
}


def inspect_copy(path: Path, page: GeneratedPage, inks: list[np.ndarray]) -> Counter[str]:
    """Count the secrets that remain in the pixels or the text, and the other words in the text."""
    is_visible = read_image(path)[..., 0] > MAX_COVERED_LEVEL
    text = subprocess.run(["pdftotext", path, "-"], capture_output=True, check=True).stdout.decode()
    words, expected = (
        Counter(extract_words(text)),
        Counter(extract_words(" ".join(page.other_words))),
    )
    counts = Counter(secrets=len(inks), words=expected.total(), found=(words & expected).total())
    for secret, ink in zip(page.secrets, inks):
        is_leaked = is_visible[ink].mean() > MAX_LEAKED_INK
        is_in_text = any(word in words - expected for word in extract_words(secret))
        counts.update(
            leaked=int(is_leaked or is_in_text), in_text=int(is_in_text and not is_leaked)
        )
        if is_leaked or is_in_text:
            print(f"{path.name}: leaked {secret!r}")
    return counts


def measure_leaks(args: argparse.Namespace, directory: Path) -> None:
    (directory / "scans").mkdir(parents=True)
    samples = []
    for index in range(args.pages):
        layout = list(LAYOUTS)[index % len(LAYOUTS)]
        page = GeneratedPage(random.Random(f"{args.seed} {index}"))
        LAYOUTS[layout](page)
        image, inks = page.simulate_scan()
        image.save(directory / "scans" / f"{index}.pdf", resolution=DPI, quality=75)
        samples.append((layout, page, inks))
    arguments = ["redact", str(directory / "scans"), "-o", str(directory / "copies"), *OPTIONS]
    arguments += ["--model", args.model, "--threads", str(args.threads)]
    with contextlib.redirect_stderr(io.StringIO()) as messages:
        run_command(arguments)
    print(*re.findall("holotext redact: .*", messages.getvalue()), sep="\n")

    totals = {layout: Counter[str]() for layout in (*LAYOUTS, "all")}
    for index, (layout, page, inks) in enumerate(samples):
        counts = inspect_copy(directory / "copies" / f"{index}.pdf", page, inks)
        totals[layout] += counts
        totals["all"] += counts
    headings = ["secrets", "leaked", "covered but in the text layer", "other words searchable"]
    print_table_header(["layout", *headings])
    for layout, counts in totals.items():
        leaks = f"{counts['leaked']} ({counts['leaked'] / counts['secrets']:.1%})"
        searchable = f"{counts['found'] / counts['words']:.1%}"
        print_table_row([layout, counts["secrets"], leaks, counts["in_text"], searchable])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=200, help="at least 4")
    parser.add_argument("--seed", type=int, default=3, help="0 to 2 are for development")
    parser.add_argument("--model", default="base", help="base, lite or an ONNX export")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the files in a new DIR")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        measure_leaks(args, args.keep or Path(temporary_directory))


if __name__ == "__main__":
    main()
