"""The results table of a comparison, as terminal text, CSV, Markdown and LaTeX."""

import csv
import io
import re
from collections.abc import Callable, Mapping, Sequence

Row = Mapping[str, str | float]
Tables = Mapping[str, Sequence[Row]]  # For each dataset name, one row per detector.

# The heading and format specification of each printed column.
PRINTED_COLUMNS = {
    "detector": ("detector", ""),
    "precision": ("precision", ".4f"),
    "recall": ("recall", ".4f"),
    "hmean": ("F", ".4f"),
    "ms_per_image": ("ms/image", ".0f"),
    "million_parameters": ("M params", ".2f"),
    "megabytes": ("MB", ".1f"),
    "score_thr": ("threshold", "g"),
}
FORMULA_PREFIXES = ("=", "+", "-", "@")
SCORE_HEADINGS = {"precision": "P", "recall": "R", "hmean": "F"}
MARKDOWN_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "\\`*_[]|"} | {char: f"&#{ord(char)};" for char in "&<>~$"}
)
LATEX_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    # At the start of a row, "[" and "*" would be arguments of the preceding line break.
    | {char: f"{{{char}}}" for char in "[*`"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def format_table(rows: Sequence[Row]) -> str:
    """Align `PRINTED_COLUMNS` of `rows`, followed by any per-category recalls of COCO-Text."""
    category_columns = {key: (key, ".4f") for key in rows[0] if key.startswith("recall_")}
    columns = []
    for key, (heading, format_spec) in (PRINTED_COLUMNS | category_columns).items():
        cells = [heading, *(format(row[key], format_spec) for row in rows)]
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if format_spec else cell.ljust(width) for cell in cells])
    return "\n".join("  ".join(line) for line in zip(*columns))


def format_csv(tables: Tables) -> str:
    """Return all columns, with one row per dataset and detector."""
    rows = [row for table in tables.values() for row in table]
    buffer = io.StringIO()
    column_names = list(dict.fromkeys(key for row in rows for key in row))
    writer = csv.DictWriter(buffer, column_names)
    writer.writeheader()
    writer.writerows({key: _format_csv_cell(value) for key, value in row.items()} for row in rows)
    return _escape_surrogates(buffer.getvalue())


def format_markdown(tables: Tables) -> str:
    """Return a table with one row per detector, and its scores on each dataset in percent."""

    def escape_name(name: str) -> str:
        return _normalize_name(name).translate(MARKDOWN_ESCAPES)

    header = ["Detector", "Parameters (M)"] + [
        f"{escape_name(title)} {heading}"
        for title in _build_dataset_titles(tables)
        for heading in SCORE_HEADINGS.values()
    ]
    alignments = ["---"] + ["---:"] * (len(header) - 1)
    rows = [header, alignments, *_build_summary_rows(tables, escape_name)]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def format_latex(tables: Tables) -> str:
    """Return the table of `format_markdown` as a `tabular`, which needs no LaTeX package."""

    def escape_name(name: str) -> str:
        # The empty group prevents the ligature of two hyphens.
        return re.sub("-(?=-)", "-{}", _normalize_name(name).translate(LATEX_ESCAPES))

    def format_row(cells: Sequence[str]) -> str:
        return " & ".join(cells) + r" \\"

    score_count = len(SCORE_HEADINGS)
    titles = [
        rf"\multicolumn{{{score_count}}}{{c}}{{{escape_name(title)}}}"
        for title in _build_dataset_titles(tables)
    ]
    lines = [
        rf"\begin{{tabular}}{{lr{'r' * score_count * len(tables)}}}",
        r"\hline",
        format_row(["", "", *titles]),
        format_row(["Detector", "Parameters (M)", *list(SCORE_HEADINGS.values()) * len(tables)]),
        r"\hline",
        *map(format_row, _build_summary_rows(tables, escape_name)),
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _build_dataset_titles(tables: Tables) -> list[str]:
    """Name each dataset and its protocol, and the images unless they are the whole test split."""
    titles = []
    for name, (row, *_) in tables.items():
        details = row["protocol"]
        if row["images"] != row["split_images"]:
            details = f"{details}, {row['images']} of {row['split_images']} {row['split']} images"
        elif row["split"] != "test":
            details = f"{details}, {row['split']} split"
        titles.append(f"{name} ({details})")
    return titles


def _build_summary_rows(tables: Tables, escape_name: Callable[[str], str]) -> list[list[str]]:
    """Return the name, the parameter count and the scores on every dataset of each detector."""
    return [
        [escape_name(str(rows[0]["detector"])), f"{rows[0]['million_parameters']:.1f}"]
        + [f"{100 * float(row[key]):.1f}" for row in rows for key in SCORE_HEADINGS]
        for rows in zip(*tables.values())
    ]


def _escape_surrogates(text: str) -> str:
    """Escape the bytes of a file name that is not valid UTF-8."""
    return text.encode(errors="backslashreplace").decode()


def _normalize_name(name: str) -> str:
    """Return `name` as one line of encodable text."""
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", _escape_surrogates(name))


def _format_csv_cell(value: str | float) -> str | float:
    """Round a number, or escape a string that a spreadsheet would evaluate as a formula."""
    if not isinstance(value, str):
        return round(value, 6)
    return f"'{value}" if value.lstrip().startswith(FORMULA_PREFIXES) else value
