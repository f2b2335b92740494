"""NAME.txt of the Hindi signboard dataset. Each line is x1,x2,x3,x4,y1,y2,y3,y4,word::LANGUAGE."""

from pathlib import Path

from holotext_mm.data.formats.labels import Sample
from holotext_mm.data.formats.parsing import read_lines
from holotext_mm.io.text_files import locate_errors


def read_samples(path: Path) -> list[Sample]:
    """Read the quads of one image.

    Transcripts are dropped: English words have none, and a Devanagari glyph consists of several
    code points.
    """
    sample = Sample(path, str(path), path.stem)
    for location, line in read_lines(path):
        with locate_errors(location):
            if len(fields := line.split(",")) < 8:
                raise ValueError(f"expected x1,x2,x3,x4,y1,y2,y3,y4,word, got {line[:80]!r}")
            sample.add_label(location, list(zip(fields[:4], fields[4:8])))
    return [sample]
