"""gt_NAME.txt of ICDAR 2017 MLT. Each line is x1,y1,x2,y2,x3,y3,x4,y4,script,transcript."""

from collections.abc import Collection
from pathlib import Path

from holotext_mm.data.formats.labels import Sample
from holotext_mm.data.formats.parsing import read_lines
from holotext_mm.io.text_files import locate_errors


def read_samples(
    path: Path, required_script: str | None = None, allowed_scripts: Collection[str] | None = None
) -> list[Sample]:
    """Read the words of one image, or return no sample if the image is filtered out.

    Args:
        path: The label file.
        required_script: A script, such as "Korean", that at least one word must have.
        allowed_scripts: The scripts that the words may have. None allows all.
    """
    sample, scripts = Sample(path, str(path), path.stem.removeprefix("gt_")), set()
    for location, line in read_lines(path):
        with locate_errors(location):
            if len(fields := line.split(",", 9)) < 10:
                raise ValueError(f"expected eight numbers, script,transcript, got {line[:80]!r}")
            sample.add_label(location, fields[:8], fields[9])
            scripts.add(fields[8])
    has_required_script = required_script is None or required_script in scripts
    has_only_allowed_scripts = allowed_scripts is None or scripts.issubset(allowed_scripts)
    return [sample] if has_required_script and has_only_allowed_scripts else []
