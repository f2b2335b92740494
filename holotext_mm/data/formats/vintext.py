"""VinText: ICDAR 2015 text files, in which gt_7.txt labels the image im0007."""

from pathlib import Path

from holotext_mm.data.formats import icdar
from holotext_mm.data.formats.labels import Sample


def read_samples(path: Path) -> list[Sample]:
    """Read the words of one image."""
    (sample,) = icdar.read_samples(path, literal=True)
    sample.image_name = f"im{sample.image_name.zfill(4)}"
    return [sample]
