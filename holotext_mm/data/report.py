"""The report of a dataset conversion, so that no label is dropped or changed silently."""

from collections import defaultdict
from collections.abc import Iterable


class Report:
    """Summary lines and notes collected during a conversion.

    Attributes:
        summary: Lines that precede the notes.
        notes: The locations, such as "file:line", to which each message applies.
    """

    def __init__(self) -> None:
        self.summary: list[str] = []
        self.notes: dict[str, list[str]] = defaultdict(list)

    def add_note(self, message: str, location: object) -> None:
        """Record that `message` applies to `location`."""
        self.notes[message].append(str(location))

    def add_notes(self, notes: Iterable[tuple[str, object]]) -> None:
        """Record (message, location) pairs."""
        for message, location in notes:
            self.add_note(message, location)

    def format_text(self, max_locations: int | None = None) -> str:
        """Return the summary, then each message with its first `max_locations` locations or all."""
        lines = list(self.summary)
        for message, locations in self.notes.items():
            listed_locations = locations[:max_locations]
            lines.append(f"{message} ({len(locations)})")
            lines += [f"  {location}" for location in listed_locations]
            if omitted_count := len(locations) - len(listed_locations):
                lines.append(f"  and {omitted_count} more")
        return "\n".join(lines)
