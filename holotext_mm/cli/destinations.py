"""Output paths for subcommands that write one file per input file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from holotext_mm.cli.batch import Batch
from holotext_mm.io.atomic_write import create_output_directory, write_atomically


class Destinations:
    """Maps each input file to a new file of the same name in an output directory.

    Args:
        output_directory: The directory to write to.
        input_paths: The subcommand's PATH arguments. The subdirectories of a directory among them
            are mirrored in `output_directory`.
        suffix: Appended to each input's full name, such as ".txt", unless the name ends with it.
    """

    def __init__(self, output_directory: Path, input_paths: list[str], suffix: str = "") -> None:
        self._output_directory = output_directory
        self._suffix = suffix
        self._input_directories = [Path(path) for path in input_paths if os.path.isdir(path)]
        self._output_paths: dict[str, Path] = {}  # Keyed by input path.

    def exclude_outputs(self, files: list[Path]) -> list[Path]:
        """Drop the `files` under the output directory, unless an input directory is under it."""
        output_directory = self._output_directory.resolve()
        if any(path.resolve().is_relative_to(output_directory) for path in self._input_directories):
            return files
        return [
            file for file in files if not file.parent.resolve().is_relative_to(output_directory)
        ]

    def assign_paths(self, batch: Batch) -> None:
        """Assign an output path to each of `batch.files`. Report and remove those that conflict."""
        create_output_directory(self._output_directory)
        sources_by_output: dict[Path, str] = {}
        for source in dict.fromkeys(batch.files):
            path = self._build_output_path(Path(source))
            if os.path.lexists(path):  # It may be an input, or the only copy of one.
                batch.report_error(f"{source}: {path} already exists and was not overwritten")
            elif path in sources_by_output:
                batch.report_error(
                    f"{source}: {path} is already the output of {sources_by_output[path]}, "
                    "which has the same name"
                )
            else:
                sources_by_output[path] = source
                self._output_paths[source] = path
        batch.files = list(self._output_paths)

    @contextmanager
    def write_atomically(self, source: str) -> Iterator[Path]:
        """Yield a temporary path that becomes the output of `source` if the block succeeds."""
        with write_atomically(self._output_paths[source], replace=False) as temporary_path:
            yield temporary_path

    def _build_output_path(self, source: Path) -> Path:
        root = next((path for path in self._input_directories if source.is_relative_to(path)), None)
        relative_path = source.relative_to(root) if root else None
        name = relative_path if relative_path and ".." not in relative_path.parts else source.name
        has_suffix = source.name.lower().endswith(self._suffix)
        return self._output_directory / f"{name}{'' if has_suffix else self._suffix}"
