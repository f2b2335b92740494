"""`holotext label_chars`, with the bundled model."""

import numpy as np
import pytest
from PIL import ImageFont

from holotext_mm.cli import main
from holotext_mm.data.splits import read_record_image, read_split
from tests.support.sign_dataset import write_sign_dataset
from tests.support.signs import draw_sign


def test_label_chars_labels_only_words_whose_char_count_matches(tmp_path, monkeypatch, capsys):
    image, [(_, first_box), (_, second_box)] = draw_sign([(40, 40, "NORTH SPEED")])
    instances = [
        dict(polygon=first_box, ignore=False, text="NORTH"),
        dict(polygon=second_box, ignore=False, text="far too many letters"),
    ]
    write_sign_dataset(tmp_path, image, instances)
    monkeypatch.setenv("HOLOTEXT_DATA", str(tmp_path))
    assert main(["label_chars", "signs"]) == 0

    [record] = read_split("signs_chars", "train")
    matching, mismatching = record["instances"]
    font = ImageFont.load_default(44)
    expected_right_edges = [40 + font.getlength("NORTH"[:count]) for count in range(1, 6)]
    assert np.array(matching["char_polygons"])[:, 2] == pytest.approx(expected_right_edges, abs=4)
    assert "char_polygons" not in mismatching
    assert (read_record_image(record) == image).all()
    assert len(read_split("signs_chars", "val")) == 1

    assert main(["label_chars", "signs"]) == 1
    assert "exists" in capsys.readouterr().err
