"""Random HTML blocks for documents and application screens."""

import base64
from collections.abc import Callable
from html import escape

import cv2
import numpy as np

from holotext_mm.data.pages.content import TextGenerator
from holotext_mm.data.pages.styles import Theme, sample_font_stack, sample_hex_color, sample_theme

# Code point ranges of Font Awesome's pictograms.
_ICON_RANGES = ((0xF000, 0xF01E), (0xF03D, 0xF07F), (0xF0A0, 0xF0CA), (0xF0E0, 0xF0FC))


def build_element(tag: str, style: str, *children: str) -> str:
    """Return an HTML element with an inline style."""
    return f'<{tag} style="{style}">{"".join(children)}</{tag}>'


def build_div(style: str, *children: str) -> str:
    """Return a `div` element with an inline style."""
    return build_element("div", style, *children)


class BlockGenerator:
    """Generates HTML blocks. Each `build_` method returns one block, with lengths in ems.

    An optional string is written `text * rng.bernoulli(probability)`.

    Args:
        text: Generates the content, and supplies the random source.
        theme: The page's colors.
    """

    def __init__(self, text: TextGenerator, theme: Theme) -> None:
        self.text, self.theme, self.rng = text, theme, text.rng
        case_weights: dict[Callable[[str], str], float] = {str: 7, str.upper: 2, str.title: 1}
        self.convert_case = self.rng.choose_key(case_weights)

    def _sample_words(self, max_words: int, min_words: int = 1) -> str:
        return escape(self.convert_case(self.text.sample_phrase(max_words, min_words)))

    def _sample_value(self) -> str:
        sample_cell = self.text.create_cell_sampler(phrase_probability=0.45)
        return escape(sample_cell())

    def _sample_font_css(self, category: str | None = None) -> str:
        return f"font-family:{sample_font_stack(self.rng, category)};"

    def _sample_border(self) -> str:
        """Return a value for a CSS border property."""
        line_style = self.rng.choose_key(dict(solid=12, dotted=1, dashed=1))
        return f"{self.rng.choose_key({1: 8, 2: 2, 3: 0.4})}px {line_style} {self.theme.rule}"

    def _sample_icon(self) -> str:
        """Return an icon. It is the content of a pseudo-element, which gets no label."""
        code_point = self.rng.randint(*self.rng.choice(_ICON_RANGES))
        if code_point % 16 == 15:  # The font does not define these.
            code_point -= 1
        return f'<i data-icon="{chr(code_point)}"></i>'

    def _sample_emphasis_css(self) -> str:
        theme = self.theme
        return self.rng.choice(
            (
                "font-weight:bold",
                "font-style:italic",
                f"color:{theme.accent};text-decoration:underline {theme.accent}",
                f"text-decoration:underline {theme.text}",
                f"text-decoration:line-through {theme.text}",
                f"background:{theme.panel}",
                f"color:{theme.accent};{self._sample_font_css('mono')}",
            )
        )

    def _sample_dot_matrix_css(self) -> str:
        """Return CSS that masks text with a grid of dots, like a dot-matrix printer or LED sign."""
        pitch, radius = self.rng.randint(3, 5), self.rng.uniform(42, 62)
        mask = f"radial-gradient(#000 {radius}%,transparent {radius + 12}%) 0 0/{pitch}px {pitch}px"
        return f"mask:{mask};font-size:{pitch * self.rng.uniform(8, 12)}px;font-weight:bold;"

    def build_heading(self) -> str:
        """Return a heading, sometimes with a section number."""
        rng, theme = self.rng, self.theme
        style = f"font-size:{rng.log_uniform(1, 3)}em;"
        style += f"font-weight:{rng.choice((300, 400, 700, 700))};"
        style += f"text-align:{rng.choice(('start', 'start', 'center'))};{self._sample_font_css()}"
        style += rng.choose_key(
            {
                "": 5,
                f"color:{theme.accent}": 2,
                f"background:{theme.accent};color:{theme.background};padding:.2em": 1,
                f"border-bottom:{self._sample_border()}": 1,
                f"text-decoration:underline {theme.text}": 1,
                "letter-spacing:.12em": 0.6,
            }
        )
        number = f"{rng.randint(1, 12)}.{rng.randint(1, 9)} " * rng.bernoulli(0.2)
        return build_div(f"line-height:1.15;margin:.3em 0;{style}", number, self._sample_words(5))

    def build_prose(self) -> str:
        """Return paragraphs in one to three columns, with some emphasized phrases."""
        rng, paragraphs = self.rng, []
        column_count = rng.choose_key({1: 3, 2: 5, 3: 3})
        emphasis_probability = rng.choice((0, 0, 0.15, 0.3))
        for _ in range(rng.randint(1, 2) * (2 * column_count - 1)):
            words, phrases = self.text.sample_paragraph()[:520].split(" "), []
            for start in range(0, len(words), 3):
                phrase = escape(" ".join(words[start : start + 3]))
                if rng.bernoulli(emphasis_probability):
                    phrase = build_element("span", self._sample_emphasis_css(), phrase)
                phrases.append(phrase)
            paragraphs.append(build_div("margin-bottom:.5em", " ".join(phrases)))
        style = f"columns:{column_count} 18em;column-gap:{0.75 + 2 * rng.random() ** 2}em;"
        style += f"text-align:{rng.choice(('start', 'justify', 'justify'))};"
        style += f"column-rule:{self._sample_border()};" * rng.bernoulli(0.1)
        style += f"word-spacing:{rng.uniform(-0.05, 0.25)}em;" * rng.bernoulli(0.25)
        style += self._sample_emphasis_css() * rng.bernoulli(0.15)
        return build_div(style, *paragraphs)

    def build_list(self) -> str:
        """Return a bulleted or numbered list."""
        rng = self.rng
        marker_format = rng.choice(("", "", "{}. ", "({}) ", "- ", "[{}] "))
        item_count = rng.randint(2, 7)
        bullet = "none" if marker_format else rng.choice(("disc", "square", "circle"))
        items = [
            build_element("li", "", marker_format.format(index + 1), self._sample_words(9, 2))
            for index in range(item_count)
        ]
        return build_element("ul", f"list-style:{bullet};margin:.4em 0", *items)

    def build_contents(self) -> str:
        """Return a table of contents, whose leaders are characters or a dotted border."""
        rng, sample_number = self.rng, self.text.create_number_sampler()
        leader_text = rng.choice((".", ".", ". ", "_", "")) * 300
        leader_style = "flex:1;width:0;overflow:hidden;white-space:nowrap;"
        leader_style += f"margin:0 {rng.uniform(0.1, 0.6)}em;"
        leader_style += f"border-bottom:{rng.randint(1, 3)}px dotted;" * (not leader_text)
        leader = f'<div data-text="{leader_text}" style="{leader_style}"></div>'
        row_count, max_width, rows = rng.randint(3, 12), rng.uniform(22, 50), []
        for _ in range(row_count):
            title, number = build_div("", self._sample_words(5)), build_div("", sample_number())
            rows.append(build_div("display:flex;align-items:baseline", title, leader, number))
        return build_div(f"max-width:{max_width}em;margin:.5em 0", *rows)

    def _sample_cell_css(self, border: str, is_spreadsheet: bool) -> str:
        """Return the padding and borders of a table's cells."""
        rng = self.rng
        border_property = rng.choose_key(
            {"border": 25 if is_spreadsheet else 5, "border-bottom": 2, "border-left": 0.5, "": 2}
        )
        has_vertical_rules = border_property in ("border", "border-left")
        pad_x = rng.log_uniform(0.08, 1) if has_vertical_rules else rng.log_uniform(0.6, 2.5)
        pad_y = rng.uniform(0, 0.5) * rng.bernoulli(0.6)
        style = f"padding:{pad_y}em {pad_x}em;white-space:nowrap;"
        return f"{style}{border_property}:{border};" if border_property else style

    def build_table(self, is_spreadsheet: bool = False) -> str:
        """Return a table. A spreadsheet fills the screen, with column letters and row numbers."""
        rng, theme, border = self.rng, self.theme, self._sample_border()
        if is_spreadsheet:
            column_count, row_count = rng.randint(14, 20), 48
        else:
            column_count, row_count = rng.randint(2, 9), rng.randint(3, 16)
        phrase_probability = rng.choice((0, 0.3, 0.5))
        empty_probability = rng.choice((0, 0, 0.1, 0.4))
        samplers = [
            self.text.create_cell_sampler(0.7 if column == 0 else phrase_probability)
            for column in range(column_count)
        ]
        if rng.bernoulli(0.3):
            samplers[1:] = [samplers[1]] * (column_count - 1)
        alignments = rng.choices(("left", "right", "center"), (3, 4, 2), k=column_count)
        cell_css = self._sample_cell_css(border, is_spreadsheet)
        panel_css, is_striped = f"background:{theme.panel};", rng.bernoulli(0.2)
        inverted_css = f"background:{theme.accent};color:{theme.background};"
        header_css = cell_css + rng.choice((panel_css, "", inverted_css))
        if is_spreadsheet:
            titles = ["", *(chr(ord("A") + column) for column in range(column_count))]
        else:
            titles = [self._sample_words(1) for _ in range(column_count)]
        rows = [[build_element("th", header_css, title) for title in titles]]
        for row in range(row_count):
            cells, row_css = [], cell_css + panel_css * (is_striped and row % 2)
            if is_spreadsheet:
                number_css = f"{cell_css}{panel_css}text-align:center"
                cells.append(build_element("td", number_css, str(row + 1)))
            for sample_cell, alignment in zip(samplers, alignments):
                content = "" if rng.bernoulli(empty_probability) else escape(sample_cell())
                cells.append(build_element("td", f"{row_css}text-align:{alignment}", content))
            rows.append(cells)
        style = f"border-collapse:collapse;margin:.5em 0;line-height:{rng.uniform(1.05, 1.45)};"
        style += self._sample_font_css("mono") * rng.bernoulli(0.2)
        style += "width:100%" * rng.bernoulli(0.3)
        return build_element("table", style, *(build_element("tr", "", *cells) for cells in rows))

    def build_barcode(self) -> str:
        """Return a QR code or a barcode, which is not text, above digits, which are."""
        rng, sample_string = self.rng, self.text.sample_string
        if rng.bernoulli(0.5):
            modules = cv2.QRCodeEncoder.create().encode(sample_string(rng.randint(8, 150)))
            width = height = rng.uniform(4, 16)
        else:
            bar_widths = rng.choices((1, 1, 2, 3, 4), k=rng.randint(30, 70))
            gray_levels = np.arange(len(bar_widths)) % 2 * 255
            modules = np.repeat(gray_levels, bar_widths)[None].astype(np.uint8)
            width, height = rng.uniform(8, 20), rng.uniform(1.2, 7)
        png_base64 = base64.b64encode(cv2.imencode(".png", modules)[1].tobytes()).decode()
        image_css = f"width:{width}em;height:{height}em;image-rendering:pixelated;display:block"
        image = f'<img src="data:image/png;base64,{png_base64}" style="{image_css}">'
        digits = " ".join(sample_string(rng.randint(4, 7)) for _ in range(rng.randint(0, 2)))
        caption_css = f"font-size:{rng.uniform(1, 2)}em;line-height:{rng.uniform(0.9, 1.4)};"
        caption_css += f"word-spacing:{rng.uniform(0, 0.8)}em;{self._sample_font_css()}"
        caption = build_div(caption_css, digits)
        return build_div("margin:.6em;width:fit-content;text-align:center", image, caption)

    def build_numbers(self) -> str:
        """Return columns of numbers with no cell borders to group them with points and signs."""
        rng, text, columns = self.rng, self.text, []
        for _ in range(rng.randint(2, 5)):
            if rng.bernoulli(0.6):
                sample_number = text.create_amount_sampler()
            else:
                sample_number = text.create_number_sampler()
            style = f"font-size:{rng.log_uniform(0.9, 2.2)}em;line-height:{rng.uniform(1.1, 2.2)};"
            style += f"text-align:{rng.choice(('left', 'right'))};white-space:pre;direction:ltr;"
            numbers = "\n".join(sample_number() for _ in range(rng.randint(4, 9)))
            style += self._sample_font_css(rng.choice(("mono", None)))
            columns.append(build_div(style, escape(numbers)))
        return build_div(f"display:flex;flex-wrap:wrap;gap:1em {rng.uniform(2.5, 6)}em", *columns)

    def build_drawing(self) -> str:
        """Return an SVG of circles, rectangles and curves, none of which is text."""
        rng, shapes = self.rng, []
        for _ in range(rng.randint(2, 9)):
            x, y, size = rng.uniform(0, 300), rng.uniform(0, 80), rng.log_uniform(3, 50)
            fill = rng.choice(("none", sample_hex_color(rng, 0.2, 0.9)))
            paint = f'fill="{fill}" stroke="{self.theme.text}" stroke-width="{rng.uniform(0, 1.5)}"'
            points = " ".join(f"{x + rng.gauss(0, 40)},{y + rng.gauss(0, 25)}" for _ in range(3))
            height = rng.uniform(2, 30)
            candidates = (
                f'<circle cx="{x}" cy="{y}" r="{size / 2}" {paint}/>',
                f'<rect x="{x}" y="{y}" width="{size}" height="{height}" {paint}/>',
                f'<path d="M{x},{y} C{points}" {paint}/>',
            )
            shapes.append(rng.choice(candidates))
        style = f"width:{rng.uniform(10, 30)}em"
        return f'<svg viewBox="0 0 300 80" style="{style}">{"".join(shapes)}</svg>'

    def build_receipt(self) -> str:
        """Return a monospaced receipt with centered headers, items and prices."""
        rng, lines = self.rng, []
        line_length, sample_price = rng.randint(28, 44), self.text.create_amount_sampler()
        separator = (rng.choice(("-", "=", "*", "- ")) * line_length)[:line_length]
        for _ in range(rng.randint(2, 5)):
            for _ in range(rng.randint(1, 3)):
                lines.append(self.convert_case(self.text.sample_phrase(3)).center(line_length))
            quantity_format = rng.choice(("", "{} ", "{}  ", "{} x "))
            tax_code = rng.choice(("", "", " F", " T", "  A"))
            for _ in range(rng.randint(1, 7)):
                item = quantity_format.format(rng.choice("111234"))
                item += self.convert_case(self.text.sample_phrase(3))
                price = (sample_price() + tax_code).rjust(12)
                lines.append(item[: line_length - 14].ljust(line_length - 12) + price)
            lines.append(rng.choice((separator, "")))
        style = f"white-space:pre;line-height:{rng.uniform(1, 1.4)};"
        style += self._sample_font_css("receipt")
        style += f"transform:scaleX({rng.uniform(0.7, 1.1)});transform-origin:left;"
        style += self._sample_dot_matrix_css() * rng.bernoulli(0.3)
        return build_div(style, escape("\n".join(lines)))

    def build_displays(self) -> str:
        """Return seven-segment or dot-matrix displays."""
        rng, sample_string, panels = self.rng, self.text.sample_string, []
        for _ in range(rng.randint(1, 4)):
            theme = sample_theme(rng, dark_probability=0.5)
            if rng.bernoulli(0.6):
                value = sample_string(rng.randint(1, 3)) + rng.choice(("", ".", ":"))
                value += sample_string(rng.randint(1, 2))
                style = f"font-size:{rng.log_uniform(1.2, 5)}em;"
                style += self._sample_font_css("seven_segment")
                style += rng.choice(("", "font-style:italic", "font-weight:bold"))
            else:
                value = self._sample_value().upper()
                style = self._sample_font_css("receipt") + self._sample_dot_matrix_css()
            panel_css = f"background:{rng.choice((theme.background, theme.panel))};padding:.7em"
            panels.append(build_div(f"{panel_css};color:{theme.accent}", build_div(style, value)))
        style = "display:flex;flex-wrap:wrap;gap:1.5em;margin:.5em 0;direction:ltr"
        return build_div(style, *panels)

    def build_terminal(self, min_line_count: int = 8) -> str:
        """Return terminal output, sometimes with colored words and line numbers."""
        rng, lines = self.rng, []
        is_dark = self.theme.background < "#7"  # Compares the red channel's first hex digit.
        lightness_range = (0.55, 0.8) if is_dark else (0.2, 0.4)
        colors = [sample_hex_color(rng, *lightness_range) for _ in range(3)]
        color_probability, has_line_numbers = rng.choice((0, 0.1, 0.4)), rng.bernoulli(0.2)
        output = self.text.sample_terminal_output(min_line_count)
        for line_number, line in enumerate(output.splitlines(), rng.randint(1, 120)):
            words = escape(line).split(" ")
            for index, word in enumerate(words):
                if word and rng.bernoulli(color_probability):
                    words[index] = build_element("span", f"color:{rng.choice(colors)}", word)
            lines.append(f"{line_number:3}   " * has_line_numbers + " ".join(words))
        style = f"white-space:pre;direction:ltr;line-height:{rng.uniform(1.05, 1.45)};"
        return build_div(style + self._sample_font_css("mono"), "\n".join(lines))

    def build_toolbar(self) -> str:
        """Return a row of menu titles, tabs or buttons."""
        rng, theme, icon_probability = self.rng, self.theme, self.rng.choice((0, 0.5, 1))
        button_css = f"padding:.3em .7em;border-radius:{rng.uniform(0, 1)}em;"
        outlined_css = f"{button_css}border:{self._sample_border()}"
        filled_css = f"{button_css}background:{theme.panel}"
        inverted_css = f"{button_css}background:{theme.accent};color:{theme.background}"
        item_css = rng.choice(("", outlined_css, filled_css, "", inverted_css))
        item_count, items = rng.randint(2, 9), []
        gap = rng.uniform(0.2, 1) if item_css else rng.uniform(1, 2.5)
        for _ in range(item_count):
            icon = self._sample_icon() * rng.bernoulli(icon_probability)
            label = self._sample_words(2) * rng.bernoulli(1 - icon_probability / 3)
            items.append(build_div(item_css, icon, label))
        return build_div(f"display:flex;flex-wrap:wrap;gap:.4em {gap}em;margin:.5em 0", *items)

    def build_menu(self) -> str:
        """Return a list of files, messages or settings, with icons and sometimes values."""
        rng, sample_number = self.rng, self.text.create_number_sampler()
        has_values = rng.bernoulli(0.6)
        row_css = "display:flex;gap:2em;justify-content:space-between;"
        row_css += f"padding:{rng.uniform(0, 0.6)}em;"
        row_css += f"border-bottom:{self._sample_border()}" * rng.bernoulli(0.4)
        row_count, max_width, rows = rng.randint(3, 10), rng.uniform(14, 34), []
        for _ in range(row_count):
            label = build_div("", self._sample_icon(), self._sample_words(3))
            value = build_div("opacity:.6", sample_number() * has_values)
            rows.append(build_div(row_css, label, value))
        return build_div(f"max-width:{max_width}em", *rows)

    def build_cards(self) -> str:
        """Return dashboard cards, each with a title, a large value and a description."""
        rng, theme, cards = self.rng, self.theme, []
        for _ in range(rng.randint(2, 4)):
            gradient = f"linear-gradient({rng.uniform(0, 360)}deg,{theme.panel},{theme.background})"
            style = f"flex:1 12em;padding:.8em;border-radius:.5em;background:{gradient};"
            style += "box-shadow:0 1px 4px #0006"
            value_css = f"font-size:{rng.uniform(1, 2.6)}em;font-weight:bold"
            value = build_div(value_css, self._sample_value())
            body = build_div("font-size:.9em;opacity:.75", escape(self.text.sample_phrase(14, 3)))
            cards.append(build_div(style, self._sample_words(3), value, body))
        return build_div("display:flex;flex-wrap:wrap;gap:1em;margin:.6em 0", *cards)

    def build_keypad(self) -> str:
        """Return a grid of isolated characters: a calendar, a puzzle or a keyboard."""
        rng, cell_width = self.rng, self.rng.uniform(2.3, 3.2)
        has_borders, column_count = rng.bernoulli(0.6), rng.randint(3, 10)
        keys = rng.choice(([*map(str, range(1, 32))], [*"123456789", "", ""], [*"QWERTYUIOPASDJL"]))
        cell_width -= 0.8 * has_borders
        cell_css = f"line-height:{cell_width * rng.uniform(0.6, 1)}em;text-align:center;"
        cell_css += f"outline:1px solid {self.theme.rule}" * has_borders
        cell_count = column_count * rng.randint(2, 7)
        cells = [build_div(cell_css, rng.choice(keys)) for _ in range(cell_count)]
        style = f"display:grid;gap:1px;grid-template-columns:repeat({column_count},{cell_width}em)"
        return build_div(f"{style};margin:.6em 0", *cells)
