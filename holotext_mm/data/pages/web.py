"""Complete HTML documents and application screens, assembled from blocks."""

from typing import NamedTuple

from holotext_mm.data.pages.blocks import build_div
from holotext_mm.data.pages.content import TextGenerator
from holotext_mm.data.pages.forms import FormBlockGenerator
from holotext_mm.data.pages.sources import Corpus
from holotext_mm.data.pages.styles import sample_font_stack, sample_theme
from holotext_mm.data.render.random_source import RandomSource


class PageType(NamedTuple):
    """The sampling parameters of one type of web page.

    Attributes:
        weight: Relative frequency of the type.
        dark_probability: Probability of a dark theme.
        block_weights: Relative frequency of each block. The key `name` selects
            `FormBlockGenerator.build_<name>`. Empty if the type has a fixed layout.
    """

    weight: float
    dark_probability: float
    block_weights: dict[str, float]


PAGE_TYPES = dict(
    article=PageType(0.17, 0.15, dict(prose=8, heading=2, list=1, contents=0.7, drawing=0.5)),
    report=PageType(0.13, 0.08, dict(table=6, heading=1.5, prose=1, contents=1.5, terminal=0.5)),
    numbers=PageType(0.1, 0.1, dict(numbers=4, barcode=1)),
    form=PageType(
        0.22, 0, dict(fields=5, grid_form=3.5, heading=2, prose=1, notes=1, table=1, barcode=0.4)
    ),
    app=PageType(
        0.14, 0.35, dict(toolbar=4, menu=3, cards=2, heading=1, table=1, keypad=1.2, drawing=1)
    ),
    receipt=PageType(0.07, 0, dict(receipt=4, barcode=1.5, heading=0.5)),
    notes=PageType(0.02, 0.05, dict(notes=1)),
    displays=PageType(0.03, 0.4, dict(displays=3, barcode=1, keypad=1)),
    spreadsheet=PageType(0.06, 0.1, {}),
    terminal=PageType(0.07, 0.7, {}),
)
BASE_CSS = """
* { font-variant-ligatures: none } td, th { font-size: inherit } html { overflow: hidden }
[data-text]::before { content: attr(data-text) }
[data-icon]::before { content: attr(data-icon); font: normal 1.1em FontAwesome; margin: 0 .45em }
"""
_BLOCKS_PER_COLUMN = 9
_MAX_VIEWPORT_SIDE = 1200  # Pixels.


def _build_body(blocks: FormBlockGenerator, page_type: str, column_count: int) -> str:
    if page_type == "spreadsheet":
        return blocks.build_toolbar() + blocks.build_table(is_spreadsheet=True)
    if page_type == "terminal":
        return blocks.build_terminal(min_line_count=40)
    columns = []
    for _ in range(column_count):
        content = ""
        for _ in range(_BLOCKS_PER_COLUMN):
            block_type = blocks.rng.choose_key(PAGE_TYPES[page_type].block_weights)
            content += getattr(blocks, f"build_{block_type}")()
        columns.append(build_div("flex:1;min-width:0;overflow:hidden", content))
    return build_div("display:flex;gap:2.5em", *columns)


def generate_web_page(rng: RandomSource, corpus: Corpus) -> tuple[str, int, int]:
    """Return the HTML of a random page, and the width and height of its viewport in pixels."""
    page_type = rng.choose_key({name: entry.weight for name, entry in PAGE_TYPES.items()})
    # Chinese forms have distinctive layouts, so they are oversampled.
    is_chinese_form = (
        page_type == "form" and "CJK" in corpus.paragraphs_by_script and rng.bernoulli(0.25)
    )
    text = TextGenerator(rng, corpus, "CJK" if is_chinese_form else None)
    theme = sample_theme(rng, PAGE_TYPES[page_type].dark_probability)
    blocks = FormBlockGenerator(text, theme)
    font_size = rng.log_uniform(10, 18) if rng.bernoulli(0.7) else rng.log_uniform(16, 30)
    if text.script in ("CJK", "HIRAGANA", "HANGUL", "ARABIC"):
        font_size *= 1.25
    width_ems = rng.uniform(44, 64) if page_type == "article" else rng.uniform(36, 62)
    width = int(min(font_size * width_ems, _MAX_VIEWPORT_SIDE))
    height = int(min(font_size * rng.uniform(28, 40), _MAX_VIEWPORT_SIDE))
    column_count = 2 if page_type in ("app", "receipt") and width > 46 * font_size else 1
    body = _build_body(blocks, page_type, column_count)
    font_stack = sample_font_stack(rng, "sans" if page_type == "app" else None)
    font_weight, line_height = rng.choose_key({400: 9, 700: 1}), rng.uniform(1.1, 1.6)
    style = f"font:{font_weight} {font_size:.1f}px/{line_height} {font_stack};"
    style += f"background:{theme.background};color:{theme.text};margin:{rng.uniform(0.2, 2.5)}em;"
    if text.script == "ARABIC":
        style += "direction:rtl"
    return f'<!doctype html><style>{BASE_CSS}</style><body style="{style}">{body}', width, height
