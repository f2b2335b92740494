"""The validation split of a dataset without a textdet_val.json."""

import json

from holotext_mm.data.splits import read_split


def test_read_split_holds_out_disjoint_tenth_of_training_images(tmp_path):
    records = [dict(img_path=f"{index}.jpg") for index in range(1000)]
    (tmp_path / "textdet_train.json").write_text(json.dumps(dict(data_list=records)))
    train_paths, val_paths = (
        {record["img_path"] for record in read_split(str(tmp_path), split)}
        for split in ("train", "val")
    )
    assert len(train_paths | val_paths) == 1000
    assert not train_paths & val_paths
    assert 80 < len(val_paths) < 120
