"""Regenerate the result tables and MMOCR's model index from docs/results.csv."""

import csv
import re
from pathlib import Path
from typing import Any

import yaml

from holotext_mm.io.atomic_write import write_text

ROOT = Path(__file__).parents[1]
Row = dict[str, str]

# Each dict maps CSV columns to table headings.
SCORE_COLUMNS = dict(precision="precision", recall="recall", hmean="F")
ZOO_COLUMNS = (
    dict(name="method", train_config="training config", config="test config", set="test dataset")
    | dict(images="images", protocol="protocol", **SCORE_COLUMNS, published="the paper")
    | dict(iou="F at IoU 0.5", command="command")
)
ABLATION_COLUMNS = dict(set="dataset", name="variant", **SCORE_COLUMNS, options="`--cfg-options`")
GROUND_TRUTH_COLUMNS = dict(set="dataset", name="ground-truth maps", **SCORE_COLUMNS)
TABLE_COLUMNS = dict(
    zoo=ZOO_COLUMNS,
    single_dataset=dict(config="training and test config", compute="budget", **SCORE_COLUMNS),
    published=dict(name="detector", data="pretraining", **SCORE_COLUMNS),
    holistic=ABLATION_COLUMNS,
    truth=GROUND_TRUTH_COLUMNS,
    stages=GROUND_TRUTH_COLUMNS,
    budget=dict(name="detector", config="config", **SCORE_COLUMNS),
    ablations=ABLATION_COLUMNS,
)
# By the prefix of a method's config names, which is also its directory in configs/.
PAPERS = dict(
    holotext=dict(
        Title="Scene Text Detection via Holistic, Multi-Channel Prediction",
        URL="https://arxiv.org/abs/1606.09002",
    ),
    suppression=dict(
        Title="Multi-orientation Scene Text Detection Leveraging Background Suppression"
    ),
)


def read_rows() -> list[Row]:
    """Return the rows of docs/results.csv."""
    return list(csv.DictReader((ROOT / "docs/results.csv").read_text("utf-8").splitlines()))


def format_cell(row: Row, column: str) -> str:
    """Return the Markdown of one table cell."""
    if column == "command":
        options = f" --cfg-options {row['options']}" if row["options"] else ""
        return f"`python tools/test.py configs/{row['config']}.py {row['checkpoint']}{options}`"
    if column == "train_config" and not row[column]:
        return "none"
    is_code = row[column] and column in ("config", "train_config", "options")
    return f"`{row[column]}`" if is_code else row[column]


def format_table(name: str, rows: list[Row]) -> str:
    """Return a Markdown table of the rows whose `table` column equals `name`."""
    columns = TABLE_COLUMNS[name]
    table_rows = [row for row in rows if row["table"] == name]
    body = [[format_cell(row, column) for column in columns] for row in table_rows]
    lines = [list(columns.values()), ["---"] * len(columns), *body]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def render_page(path: str, rows: list[Row]) -> str:
    """Return a page with a new table between each `<!-- NAME -->` and `<!-- end -->`."""
    return re.sub(
        r"<!-- (\w+) -->\n.*?<!-- end -->",
        lambda match: f"<!-- {match[1]} -->\n\n{format_table(match[1], rows)}\n<!-- end -->",
        (ROOT / path).read_text("utf-8"),
        flags=re.DOTALL,
    )


def build_model_entry(method: str, row: Row) -> dict[str, Any]:
    """Return a zoo row as an entry of an OpenMMLab metafile."""
    metadata = {"Training Data": row["data"], "Training Resources": row["compute"]}
    if row["train_config"]:
        metadata["Training Config"] = f"configs/{row['train_config']}.py"
    metrics = {f"hmean-{row['protocol']}": row["hmean"], "hmean-iou": row["iou"]}
    return {
        "Name": f"{Path(row['checkpoint']).stem}_{row['set']}",
        "In Collection": method,
        "Config": f"configs/{row['config']}.py",
        "Metadata": metadata,
        "Results": [
            dict(
                Task="Text Detection",
                Dataset=row["set"],
                Metrics={name: round(float(value) / 100, 3) for name, value in metrics.items()},
            )
        ],
        "Weights": row["checkpoint"],
    }


def render_files() -> dict[str, str]:
    """Return the content of each generated file, by its path in the repository."""
    rows = read_rows()
    files = {"docs/results.md": render_page("docs/results.md", rows)}
    metafile_paths = []
    for method, paper in PAPERS.items():
        zoo_rows = [x for x in rows if x["table"] == "zoo" and x["config"].startswith(method)]
        readme_path, metafile_path = (
            f"configs/{method}/{x}" for x in ("README.md", "metafile.yml")
        )
        metafile = dict(
            Collections=[dict(Name=method, Paper=paper, README=readme_path)],
            Models=[build_model_entry(method, row) for row in zoo_rows],
        )
        files[readme_path] = render_page(readme_path, zoo_rows)
        files[metafile_path] = yaml.safe_dump(metafile, sort_keys=False)
        metafile_paths.append(metafile_path)
    return files | {"model-index.yml": yaml.safe_dump(dict(Import=metafile_paths))}


if __name__ == "__main__":
    for relative_path, content in render_files().items():
        write_text(ROOT / relative_path, content)
