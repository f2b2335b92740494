"""The source documents of the pages. A document and its translations belong to one split."""

import html
import re
import unicodedata
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from holotext_mm.errors import InputError

SOURCE_INSTALL_COMMAND = (
    "sudo apt-get install debian-handbook python3.11-doc r-doc-pdf octave-doc gnuplot-doc "
    "asymptote-doc bash-doc glpk-doc developers-reference debian-history maint-guide "
    "maint-guide-ru libtasn1-doc debian-reference-{en,de,fr,ja,zh-cn}"
)
PDF_PATTERNS = dict(
    train=(
        "R/doc/manual/R-*.pdf",
        "R/doc/manual/refman.pdf",
        "debian-reference/*.pdf",
        "doc/octave/*.pdf",
        "doc/asymptote/*.pdf",
        "doc/bash/*.pdf",
        "doc/debian-history/docs/*.pdf",
    ),
    val=("doc/glpk-doc/*.pdf", "developers-reference/*.pdf"),
    test=("doc/gnuplot/*.pdf", "doc/maint-guide*/*.pdf", "doc/libtasn1-doc/*.pdf"),
)
PROSE_PATTERN = "doc/debian-handbook/html/*/*.html"
CODE_PATTERN = "doc/python3*/html/library/*.html"
_MIN_PARAGRAPH_LENGTH = 61  # Characters.


@dataclass
class Corpus:
    """The text from which web pages and charts are generated.

    Attributes:
        paragraphs_by_script: Prose, keyed by the result of `detect_script`.
        code_samples: Source code listings.
    """

    paragraphs_by_script: dict[str, list[str]]
    code_samples: list[str]


def _find_source_files(source_root: Path, pattern: str) -> list[Path]:
    paths = sorted({path.resolve() for path in source_root.glob(pattern)})
    if not paths:
        raise InputError(f"{source_root / pattern} is missing. Run: {SOURCE_INSTALL_COMMAND}")
    return paths


def find_pdf_groups(source_root: Path, split: str) -> list[list[Path]]:
    """Return the PDFs of `split`, in groups that have the same visual style."""
    return [_find_source_files(source_root, pattern) for pattern in PDF_PATTERNS[split]]


def _assign_split(path: Path) -> str:
    """Assign a split by the hash of the file name: 10% validation, 10% test and 80% training."""
    return {0: "val", 1: "test"}.get(zlib.crc32(path.name.encode()) % 10, "train")


def _extract_passages(source_root: Path, pattern: str, split: str, element_regex: str) -> list[str]:
    """Return the unique matches of `element_regex` in the files of `split`, without HTML tags."""
    matches = []
    for path in _find_source_files(source_root, pattern):
        if _assign_split(path) == split:
            matches += re.findall(element_regex, path.read_text("utf-8"), re.DOTALL)
    return list(dict.fromkeys(html.unescape(re.sub(r"<[^>]*>", "", match)) for match in matches))


def detect_script(text: str) -> str:
    """Return the most common first word of the letters' Unicode names, such as "LATIN" or "CJK".

    Only a sample of the letters is counted. Any hiragana among them gives "HIRAGANA".
    """
    letters = [char for char in text[:90:3] if char.isalpha()]
    counts = Counter(unicodedata.name(letter, "?").split()[0] for letter in letters)
    return "HIRAGANA" if counts["HIRAGANA"] else max(counts, key=counts.__getitem__, default="?")


def read_corpus(source_root: Path, split: str) -> Corpus:
    """Read the prose and code of `split` from the documentation installed under `source_root`."""
    paragraphs_by_script = defaultdict(list)
    passages = _extract_passages(
        source_root, PROSE_PATTERN, split, r'<div class="para">(.*?)</div>'
    )
    for passage in passages:
        if len(paragraph := " ".join(passage.split())) >= _MIN_PARAGRAPH_LENGTH:
            paragraphs_by_script[detect_script(paragraph)].append(paragraph)
    code_samples = _extract_passages(source_root, CODE_PATTERN, split, r"<pre>(.*?)</pre>")
    return Corpus(dict(paragraphs_by_script), code_samples)
