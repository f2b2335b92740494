"""Generation of scanned pages with columns of prose, whose words have a known order."""

import numpy as np
from generated_tables import FONTS, MARGIN, WORDS, simulate_scan
from PIL import Image, ImageDraw, ImageFont

FEATURES = ("plain", "quotation", "image", "drop cap", "heading")


def generate_prose(index: int, split: str) -> tuple[np.ndarray, str, np.ndarray]:
    """Generate a page of two or three columns, justified or ragged, with one of `FEATURES`.

    Returns:
        The RGB image, its feature, and the (n, 2) centers of the body's words in reading order.
    """
    rng = np.random.default_rng([index, list(FONTS).index(split), 1])
    feature, em = FEATURES[index % len(FEATURES)], int(rng.integers(15, 22))
    font = ImageFont.truetype(str(rng.choice(FONTS[split])), em)
    column_count, row_count = rng.integers(2, 4), int(rng.integers(12, 22))
    width = font.getlength("n") * rng.uniform(22, 42)
    gutter, pitch = em * rng.uniform([1.2, 1.15], [3, 1.5])
    is_justified, has_indents = rng.random(2) < 0.5
    top = MARGIN + (3 * pitch if feature == "heading" else 0)
    size = int(2 * MARGIN + column_count * (width + gutter)), int(top + row_count * pitch + MARGIN)
    page = Image.new("L", size, 255)
    draw = ImageDraw.Draw(page)

    indents = np.zeros((column_count, row_count, 2))  # On the left and the right of each line.
    x, y = MARGIN + width + gutter / 2, top + 4 * pitch
    if feature == "heading":
        draw.text(
            (MARGIN, MARGIN),
            "Annual review of our regional office",
            0,
            font.font_variant(size=2 * em),
        )
    elif feature == "drop cap":
        rows = int(rng.integers(2, 5))
        initial_font = font.font_variant(size=((rows - 1) * pitch + 0.7 * em) / 0.7)
        letter = str(rng.choice(list("ABDEHMOSTW")))
        draw.text((MARGIN, top + (rows - 1) * pitch + 0.9 * em), letter, 0, initial_font, "ls")
        indents[0, :rows, 0] = initial_font.getlength(letter) + em * rng.uniform(0.1, 0.4)
    elif feature != "plain":
        text = "New address\nafter review" if feature == "quotation" else "The warehouse"
        inset_font = font.font_variant(size=em * (1.3 if feature == "quotation" else 0.85))
        half_width = inset_font.getlength(text.split("\n")[0]) / 2
        indents[0, 4:9, 1] = indents[1, 4:9, 0] = half_width + 1.5 * em - gutter / 2
        if feature == "image":
            draw.rectangle((x - half_width, y + em / 2, x + half_width, y + 3.5 * pitch), 130)
        text_y = y + pitch * (2.5 if feature == "quotation" else 4.2)
        draw.multiline_text((x, text_y), text, 0, inset_font, "mm", align="center")

    centers, is_paragraph_start = [], False
    for column, row in np.ndindex(column_count, row_count):
        if is_paragraph_start and not has_indents:
            is_paragraph_start = False
            continue
        left = indents[column, row, 0] + 1.5 * em * is_paragraph_start
        line_width = width - left - indents[column, row, 1]
        is_paragraph_start = (column > 0 or row > 4) and rng.random() < 0.15
        max_width = line_width * (rng.uniform(0.3, 0.9) if is_paragraph_start else 1)
        words = list(rng.choice(WORDS, 16))
        while len(words) > 1 and font.getlength(" ".join(words)) > max_width:
            words.pop()
        lengths, space = [font.getlength(word) for word in words], font.getlength(" ")
        if is_justified and not is_paragraph_start:
            space = (line_width - sum(lengths)) / max(len(words) - 1, 1)
        x, baseline = MARGIN + column * (width + gutter) + left, top + row * pitch + 0.9 * em
        for word, length in zip(words, lengths):
            draw.text((x, baseline), word, 0, font, "ls")
            centers.append((x + length / 2, baseline - 0.3 * em))
            x += length + space
    image, matrix = simulate_scan(rng, np.asarray(page))
    return image, feature, np.array(centers) @ matrix[:, :2].T + matrix[:, 2]
