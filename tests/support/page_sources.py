"""A minimal substitute for the Debian documentation packages that `holotext pages` reads."""

import pytest
from matplotlib.figure import Figure

from holotext_mm.data.pages.sources import CODE_PATTERN, PDF_PATTERNS, PROSE_PATTERN

PARAGRAPHS = [
    f"Every package lists the others that it needs, and the tool installs all of them {index}."
    for index in range(40)
]


@pytest.fixture(scope="module")
def page_source_root(tmp_path_factory):
    """A directory for `holotext pages --sources`, with a file for every source pattern."""
    root, figure = tmp_path_factory.mktemp("page_sources"), Figure((3, 2))
    figure.text(0.1, 0.5, "A short manual")
    for patterns in PDF_PATTERNS.values():
        for pattern in patterns:
            path = root / pattern.replace("*", "x")
            path.parent.mkdir(parents=True, exist_ok=True)
            figure.savefig(path)
    for index, paragraph in enumerate(PARAGRAPHS):
        html_by_pattern = {
            PROSE_PATTERN: f'<div class="para">{paragraph}</div>',
            CODE_PATTERN: "<pre>x = 1 &lt; 2</pre>",
        }
        for pattern, html in html_by_pattern.items():
            directory = root / pattern.rpartition("/")[0].replace("*", "x")
            directory.mkdir(parents=True, exist_ok=True)
            (directory / f"{index}.html").write_text(html)
    return root
