"""Random Matplotlib charts."""

import logging
import math
import warnings
from functools import cache
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from holotext_mm.data.pages.content import MONTHS, TextGenerator, sample_script
from holotext_mm.data.pages.figure_labels import label_figure
from holotext_mm.data.pages.page import Page
from holotext_mm.data.pages.sources import Corpus
from holotext_mm.data.pages.styles import sample_font_family, sample_hex_color, sample_theme
from holotext_mm.data.render.random_source import RandomSource

# Matplotlib logs a warning each time that it substitutes the nearest font weight.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)

_HATCHES = ("//", "xx", "..", "\\\\\\", "++", "oo", "||", "--", "")
_CHART_TYPE_WEIGHTS = dict(bar=4, barh=1.5, line=3, scatter=1.2, pie=1.5, heatmap=0.6)
_SCRIPT_WEIGHTS = dict(LATIN=0.92, CJK=0.08)
_TEXT_COLOR_KEYS = ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color")


@cache
def _get_installed_families() -> set[str]:
    return set(font_manager.get_font_names())


def _sample_rc_params(rng: RandomSource, script: str) -> dict[Any, Any]:
    theme = sample_theme(rng, dark_probability=0.12)
    font_category = "cjk" if script == "CJK" else rng.choose_key(dict(sans=4, serif=1))
    family = sample_font_family(rng, font_category)
    font_size = rng.log_uniform(8.5, 17) * (1.3 if script == "CJK" else 1)
    max_saturation = 0 if rng.bernoulli(0.3) else 1
    colors = [sample_hex_color(rng, 0, 0.85, max_saturation) for _ in range(8)]
    has_all_spines, tick_direction = rng.bernoulli(0.5), rng.choice(("in", "out", "inout"))
    return dict.fromkeys(_TEXT_COLOR_KEYS, theme.text) | {
        "font.family": [family] * (family in _get_installed_families()) + ["DejaVu Sans"],
        "font.size": font_size,
        "font.weight": rng.choose_key(dict(normal=3, bold=1)),
        "text.parse_math": False,
        "text.antialiased": font_size < 10 or rng.bernoulli(0.7),
        "axes.unicode_minus": rng.bernoulli(0.4) and script != "CJK",
        "axes.formatter.useoffset": False,
        "axes.prop_cycle": cycler(color=colors),
        "axes.facecolor": theme.panel if rng.bernoulli(0.3) else theme.background,
        "figure.facecolor": theme.background,
        "legend.facecolor": theme.background,
        "legend.framealpha": 1,
        "legend.frameon": rng.bernoulli(0.6),
        "legend.labelspacing": rng.uniform(0.15, 0.8),
        "axes.grid": rng.bernoulli(0.5),
        "axes.axisbelow": True,
        "axes.grid.axis": rng.choice(("y", "both")),
        "axes.spines.top": has_all_spines,
        "axes.spines.right": has_all_spines,
        "grid.color": theme.rule,
        "grid.linestyle": rng.choice(("-", "-", "--", ":")),
        "xtick.major.pad": rng.uniform(1.5, 6),
        "ytick.major.pad": rng.uniform(1.5, 6),
        "xtick.direction": tick_direction,
        "ytick.direction": tick_direction,
        "xtick.major.size": rng.uniform(2, 8),
    }


def _sample_categories(text: TextGenerator, count: int) -> list[str]:
    """Return `count` tick labels: phrases, years, numbers, months, letters or ranges."""
    rng, first_year = text.rng, text.rng.randint(1950, 2020)
    candidates = (
        [text.sample_phrase(rng.choice((1, 1, 2))) for _ in range(count)],
        [str(first_year + index) for index in range(count)],
        [str(index + 1) for index in range(count)],
        [MONTHS[index % 12] for index in range(count)],
        [chr(ord("A") + index) for index in range(count)],
        [f"{10 * index}-{10 * index + 9}" for index in range(count)],
    )
    return rng.choices(candidates, (4, 2, 2, 1, 0.7, 0.7))[0]


def _plot_heatmap(axes: Any, rng: RandomSource, values: np.ndarray) -> None:
    axes.imshow(values, cmap=rng.choice(("Pastel1", "coolwarm", "Wistia")), aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        axes.text(column, row, f"{value:.2f}", ha="center", va="center", color="black")
    axes.grid(False)


def _format_ticks(
    axes: Any, rng: RandomSource, categories: list[str], is_crowded: bool, max_value: float
) -> None:
    """Label the x axis with `categories`, rotated if crowded, and format the y axis."""
    rotation = rng.choice((30, 45, 45, 60, 90, 90, -45, -90)) if is_crowded else 0
    alignment = "center" if rotation % 90 == 0 else "right" if rotation > 0 else "left"
    axes.set_xticks(np.arange(len(categories)), categories, rotation=rotation, ha=alignment)
    axes.yaxis.set_major_locator(ticker.MaxNLocator(rng.randint(4, 11)))
    if max_value > 20 and rng.bernoulli(0.4):
        axes.yaxis.set_major_formatter(rng.choice(("{x:.0f}%", "${x:,.0f}", "{x:,.1f}")))


def _plot_random_data(axes: Any, text: TextGenerator, width_ems: float) -> None:
    """Plot a chart of a random type in `axes`, whose width is `width_ems`."""
    rng, numpy_rng = text.rng, np.random.default_rng(text.rng.getrandbits(32))
    chart_type = rng.choose_key(_CHART_TYPE_WEIGHTS)
    category_count, series_count = rng.randint(3, int(width_ems / 2)), rng.choice((1, 1, 2, 3))
    if chart_type in ("pie", "barh", "heatmap"):
        category_count = min(category_count, 7)
    max_value = 10 ** rng.uniform(-0.5, 4.5)
    categories = _sample_categories(text, category_count)
    label_pitch_ems = 0.6 * max(map(len, categories)) + rng.uniform(0.4, 1.2)
    label_capacity = int(width_ems / label_pitch_ems)
    if chart_type in ("bar", "line") and label_capacity > 3 and rng.bernoulli(0.6):
        # Closely spaced tick labels are hard examples: they must not be merged into one line.
        category_count, categories = label_capacity, rng.choices(categories, k=label_capacity)
    lower_bound = -1 if rng.bernoulli(0.25) else 0
    values = numpy_rng.uniform(lower_bound, 1, (series_count, category_count)) * max_value
    positions, has_hatching = np.arange(category_count), rng.bernoulli(0.25)
    value_format = f"%.{max(0, 2 - int(math.log10(max_value) + 1))}f"
    if chart_type == "pie":
        percent_format = rng.choice((None, "%.0f%%", "%.1f%%"))
        sizes = abs(values[0]) + max_value / 3
        axes.pie(sizes, labels=categories, autopct=percent_format, pctdistance=0.7)
        return
    if chart_type == "heatmap":
        _plot_heatmap(axes, rng, numpy_rng.uniform(-1, 1, (category_count, category_count)))
        return
    for index, series in enumerate(values):
        label, marker = text.sample_phrase(2), rng.choice("osD^vx+*.")
        if chart_type in ("bar", "barh"):
            bar_width, hatch = 0.8 / series_count, rng.choice(_HATCHES) * has_hatching
            centers = positions + (index - (series_count - 1) / 2) * bar_width
            plot_bars = getattr(axes, chart_type)
            bars = plot_bars(
                centers, series, bar_width, label=label, hatch=hatch, edgecolor="black"
            )
            if series_count == 1 and rng.bernoulli(0.55):
                axes.bar_label(bars, fmt=value_format, padding=2)
        elif chart_type == "line":
            line_style, fill_style = rng.choice(("-", "-", "--", ":")), rng.choice(("full", "none"))
            axes.plot(
                positions, series, line_style, marker=marker, fillstyle=fill_style, label=label
            )
            if series_count == 1 and rng.bernoulli(0.4):
                for x, y in zip(positions, series):
                    axes.annotate(value_format % y, (x, y), (2, 6), textcoords="offset points")
        else:
            points = numpy_rng.normal(0, max_value, (2, rng.randint(8, 60)))
            axes.scatter(*points, marker=marker, label=label)
    if chart_type == "barh":
        axes.set_yticks(positions, categories)
    elif chart_type != "scatter":
        _format_ticks(axes, rng, categories, category_count > label_capacity, max_value)
    axes.set(
        xlabel=text.sample_phrase(3) * rng.bernoulli(0.5),
        ylabel=text.sample_phrase(3) * rng.bernoulli(0.6),
    )
    if series_count > 1 or rng.bernoulli(0.2):
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def render_chart(rng: RandomSource, corpus: Corpus) -> Page:
    """Render and label a random chart whose text comes from `corpus`."""
    text = TextGenerator(rng, corpus, sample_script(rng, corpus, _SCRIPT_WEIGHTS))
    rc_params = _sample_rc_params(rng, text.script)
    width_ems, font_size = rng.uniform(30, 52), rc_params["font.size"]
    with matplotlib.rc_context(rc_params), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Matplotlib warns of tight layouts and missing glyphs.
        size_pixels = np.round(np.array([1, rng.uniform(0.55, 0.8)]) * width_ems * font_size)
        # At 72 dpi, one point is one pixel.
        figure = Figure(tuple(size_pixels / 72), dpi=72, layout="tight")
        axes = figure.add_subplot()
        _plot_random_data(axes, text, 0.8 * width_ems)
        axes.set_title(text.sample_phrase(6) * rng.bernoulli(0.7))
        return label_figure(figure)
