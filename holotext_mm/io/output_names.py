"""Names of output files."""

import itertools
from collections.abc import Iterator
from pathlib import PurePath


def generate_numbered_names(stem: str) -> Iterator[str]:
    """Yield `stem`, `stem`-2, `stem`-3 and so on, without end."""
    return (_format_numbered_name(stem, number) for number in itertools.count(1))


def _format_numbered_name(stem: str, number: int) -> str:
    return stem if number == 1 else f"{stem}-{number}"


class UniqueNames:
    """Allocates file stems that are unique even on a case-insensitive file system."""

    def __init__(self) -> None:
        self._casefolded_names: set[str] = set()
        # Where the search resumes for each casefolded stem, so that duplicates take linear time.
        self._next_numbers: dict[str, int] = {}

    def find_unused_name(self, stem: str) -> str:
        """Return the first of `stem`, `stem`-2, `stem`-3, ... that is not reserved."""
        casefolded_stem = stem.casefold()
        number = self._next_numbers.get(casefolded_stem, 1)
        while _format_numbered_name(casefolded_stem, number) in self._casefolded_names:
            number += 1
        if number > 1:
            self._next_numbers[casefolded_stem] = number
        return _format_numbered_name(stem, number)

    def reserve_name(self, name: str) -> None:
        """Mark `name` as used."""
        self._casefolded_names.add(name.casefold())

    def allocate_name(self, stem: str) -> str:
        """Reserve and return the result of `find_unused_name(stem)`."""
        name = self.find_unused_name(stem)
        self.reserve_name(name)
        return name


def build_copy_stem(path: str, page_number: int | None) -> str:
    """Return the stem of the PNG copy that label files reference instead of the file at `path`.

    It is "NAME.pageN" for a page of a PDF or TIFF. If `page_number` is None it is "NAME.upright",
    for a photo after EXIF transpose.
    """
    return PurePath(path).stem + (f".page{page_number}" if page_number else ".upright")
