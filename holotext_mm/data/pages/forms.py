"""Random HTML blocks for filled-in forms and ruled paper."""

from html import escape

import numpy as np

from holotext_mm.data.pages.blocks import BlockGenerator, build_div, build_element
from holotext_mm.data.pages.content import UNSPACED_SCRIPTS

_GRID_COLUMN_COUNT = 8


class FormBlockGenerator(BlockGenerator):
    """A `BlockGenerator` that also builds forms and notes."""

    @property
    def _is_unspaced(self) -> bool:
        return self.text.script in UNSPACED_SCRIPTS

    def _sample_label(self, max_words: int, vertical: bool = False) -> str:
        """Return a field label. Chinese and Japanese ones may be letter-spaced or `vertical`."""
        rng = self.rng
        if not self._is_unspaced or not (vertical or rng.bernoulli(0.35)):
            return self._sample_words(max_words)
        label = self._sample_words(3)[: rng.randint(2, 7 if vertical else 4)]
        spacing = rng.uniform(0.1, 0.7 if vertical else 0.4 + 3.4 / max(len(label), 2))
        style = f"letter-spacing:{spacing}em;white-space:nowrap;display:inline-block;"
        return build_element("span", style + "writing-mode:vertical-rl" * vertical, label)

    def _sample_entry(self) -> str:
        """Return a field's content. Chinese and Japanese forms have filled and blank dates."""
        rng = self.rng
        if not (self._is_unspaced and rng.bernoulli(0.3)):
            return self._sample_value()
        year, month, day = rng.randint(1950, 2040), rng.randint(1, 12), rng.randint(1, 28)
        blank_date = build_element("span", f"letter-spacing:{rng.uniform(0.8, 2)}em", "年月日")
        date = rng.choice(("", " ")).join(map(str, (year, "年", month, "月", day, "日")))
        return rng.choice((date, blank_date, self._sample_words(1)[:1]))

    def _build_checkboxes(self) -> str:
        """Return labeled checkboxes. A checkbox character belongs to the word that it touches."""
        rng, children = self.rng, []
        uses_characters = self._is_unspaced and rng.bernoulli(0.7)
        checkbox_css = "width:1em;height:1em;line-height:1;text-align:center;flex:none;"
        checkbox_css += f"border:{self._sample_border()}"
        label_css = f"margin-right:{rng.uniform(0.1, 2) if uses_characters else 1.5}em"
        for _ in range(rng.randint(1, 4)):
            is_checked, label = rng.bernoulli(0.25), self._sample_words(2)
            if uses_characters:
                children.append(build_div(label_css, "☐☑"[is_checked], label[: rng.randint(1, 5)]))
            else:
                children += [build_div(checkbox_css, "X" * is_checked), build_div(label_css, label)]
        return build_div("display:flex;gap:.5em;align-items:baseline;white-space:nowrap", *children)

    def build_fields(self) -> str:
        """Return rows of labeled fields, with typed or handwritten entries."""
        rng, border, rows = self.rng, self._sample_border(), []
        font_category = rng.choose_key(dict(mono=4, handwriting=3, sans=2, serif=1))
        is_handwritten = font_category == "handwriting"
        entry_css = self._sample_font_css(font_category)
        entry_css += f"font-size:{rng.uniform(1, 1.6 if is_handwritten else 1.15)}em;"
        is_light = self.theme.background > "#c"  # Compares the red channel's first hex digit.
        if is_handwritten and is_light and rng.bernoulli(0.5):
            entry_css += "color:#1a2f8a;"
        entry_css += f"line-height:{rng.uniform(0.7, 1.3)};"
        entry_css += "flex:1;min-height:1em;min-width:fit-content;"
        # An entry can directly follow a full-width colon, whose glyph includes a gap.
        is_adjacent = self._is_unspaced and rng.bernoulli(0.5)
        if is_adjacent:
            entry_css += f"margin-left:{rng.uniform(-0.5, 0.3)}em;padding-right:1.5em;"
            entry_css += f"font-weight:{rng.choice((400, 700))};"
        else:
            entry_css += f"padding-left:{rng.uniform(0.9, 3)}em;"
        if not is_adjacent or rng.bernoulli(0.4):
            entry_css += f"{rng.choice(('border-bottom', 'border-bottom', 'border'))}:{border}"
        colon = ("：" if self._is_unspaced else ":") * (is_adjacent or rng.bernoulli(0.67))
        for _ in range(rng.randint(2, 8)):
            fields = ""
            for _ in range(rng.randint(1, 3)):
                fields += build_div("", self._sample_words(3), colon)
                fields += build_div(entry_css, self._sample_entry() * rng.bernoulli(0.75))
            row_css = "white-space:nowrap;display:flex;gap:.5em;align-items:baseline;"
            row_css += f"margin:{rng.uniform(0.3, 1)}em 0"
            content = self._build_checkboxes() if rng.bernoulli(0.2) else fields
            rows.append(build_div(row_css, content))
        return build_div(f"border:{border};padding:.4em" * rng.bernoulli(0.25), *rows)

    def build_grid_form(self) -> str:
        """Return a table in which labels and entries alternate, in cells of unequal widths."""
        rng, entry_css = self.rng, self._sample_font_css(self.rng.choice((None, "handwriting")))
        cell_css = f"border:1px solid {self.theme.text};padding:{rng.uniform(0.1, 0.8)}em .3em;"
        cell_css += f"text-align:{rng.choice(('left', 'center'))};"
        if self._is_unspaced:  # Text that wraps in a narrow cell would resemble vertical writing.
            cell_css += "white-space:nowrap;"
        row_count, rows = rng.randint(3, 9), []
        for _ in range(row_count):
            boundaries = sorted(rng.sample(range(1, _GRID_COLUMN_COUNT), rng.choice((1, 3, 5))))
            cells = ""
            for index, span in enumerate(np.diff([0, *boundaries, _GRID_COLUMN_COUNT])):
                if index % 2:
                    style = cell_css + entry_css
                    content = self._sample_entry() * rng.bernoulli(0.7)
                    if span > 3 and rng.bernoulli(0.3):
                        content = self._build_checkboxes()
                else:
                    style, content = cell_css, self._sample_label(2)
                cells += f'<td colspan={span} style="{style}">{content}</td>'
            rows.append(cells)
        if self._is_unspaced and rng.bernoulli(0.6):
            title = self._sample_label(3, vertical=True)
            rows[0] = f'<td rowspan={row_count} style="{cell_css}width:2em">{title}</td>{rows[0]}'
        style = "border-collapse:collapse;width:100%;margin:.5em 0"
        return build_element("table", style, *(build_element("tr", "", row) for row in rows))

    def build_notes(self) -> str:
        """Return handwritten or typed text, often on ruled paper whose lines cross it."""
        rng = self.rng
        line_pitch, is_handwritten = rng.uniform(1.15, 1.9), rng.bernoulli(0.65)
        ruling_css = f"background:linear-gradient({self.theme.rule} 1.3px,transparent 1.3px) "
        ruling_css += f"0 {line_pitch / 2 + rng.uniform(0.15, 0.45)}em/100% {line_pitch}em;"
        style = f"font-size:{rng.uniform(1.4, 2.4)}em;word-spacing:.15em;" * is_handwritten
        style += f"line-height:{line_pitch};"
        style += self._sample_font_css("handwriting" if is_handwritten else "mono")
        content = escape(self.text.sample_paragraph()[:220])
        style += ruling_css * rng.bernoulli(0.5 if is_handwritten else 0.9)
        return build_div(style, content)
