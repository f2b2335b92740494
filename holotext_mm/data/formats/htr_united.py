"""HTR-United repositories: ALTO or PAGE XML next to METS files, with markup in the transcripts."""

import re
from pathlib import Path

from holotext_mm.data.formats import alto, page
from holotext_mm.data.formats.labels import Sample
from holotext_mm.data.formats.parsing import read_xml

READERS_BY_ROOT_TAG = {"alto": alto.read_samples, "PcGts": page.read_samples}
# "_" starts an underlined word, and "^" starts a superscript.
MARKUP_PATTERN = r"(?<!\S)_(?=[^\s_])|\^"
UNKNOWN_WORD = "~~~"


def read_samples(path: Path) -> list[Sample]:
    """Read an ALTO or PAGE file and strip the markup. Any other XML file has no samples."""
    root_tag = read_xml(path).tag.rpartition("}")[2]
    if root_tag not in READERS_BY_ROOT_TAG:
        return []
    samples = READERS_BY_ROOT_TAG[root_tag](path)
    for sample in samples:
        for label in sample.labels:
            text = re.sub(MARKUP_PATTERN, "", label.text or "")
            label.text = text if text and UNKNOWN_WORD not in text else None
    return samples
