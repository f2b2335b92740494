"""SynthText's gt.mat: the name, word quads, character quads and text lines of each image."""

from pathlib import Path

import numpy as np

from holotext_mm.data.formats.labels import Sample
from holotext_mm.errors import InputError
from holotext_mm.io.text_files import locate_errors


def read_samples(path: Path) -> list[Sample]:
    """Read one sample per image."""
    from scipy.io.matlab import MatReadError, loadmat  # Slow to import, and needed only here.

    with locate_errors(path):
        try:
            variables = loadmat(path)
        except MatReadError as error:
            raise InputError(f"{path}: {error}") from error
        columns = [variables[key][0] for key in ("imnames", "wordBB", "charBB", "txt")]
    samples = []
    for (image_name,), word_boxes, char_boxes, lines in zip(*columns):
        with locate_errors(location := f"{path}: {image_name}"):
            sample = Sample(path, location, str(image_name))
            word_quads, char_quads = _convert_quads(word_boxes), _convert_quads(char_boxes)
            _add_words(sample, " ".join(lines).split(), word_quads, char_quads)
        samples.append(sample)
    return samples


def _convert_quads(array: np.ndarray) -> np.ndarray:
    """Return (N, 4, 2) quads from MATLAB's (2, 4, N), which is (2, 4) when N is 1."""
    return array.reshape(2, 4, -1).T.astype(float).round(1)


def _add_words(
    sample: Sample, words: list[str], word_quads: np.ndarray, char_quads: np.ndarray
) -> None:
    char_offsets = np.cumsum([0, *map(len, words)])
    if len(words) == len(word_quads) and char_offsets[-1] == len(char_quads):
        char_quads_by_word = np.split(char_quads, char_offsets[1:])
        for quad, word, char_polygons in zip(word_quads, words, char_quads_by_word):
            sample.add_label(sample.location, quad, word, char_polygons=char_polygons)
    else:
        sample.add_note("kept: word boxes only, because the text does not match", sample.location)
        for quad in word_quads:
            sample.add_label(sample.location, quad)
