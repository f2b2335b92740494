_base_ = ["../_base_.py"]
data_root = "data/sroie"

# MMOCR's mirror, because the official download requires a login.
_base_url = "https://download.openmmlab.com/mmocr/data/sroie/"
_train_archives = {"0325updated.task1train(626p).zip": "16137490f6865caac75772b9111d348c"}
_test_archives = {
    "task1&2_test(361p).zip": "1bde54705db0995c57a6e34cce437fea",
    "text.zip": "8c534653f252ff4d3943fa27a956a74b",
}
# As in MMOCR, duplicates such as X1(2).txt and label files without an image are skipped.
_gatherer = dict(label_patterns=["x*[0-9].txt"])
# X51006619503.txt has a comma that is not UTF-8.
_parser = dict(
    format="icdar",
    literal=True,
    ignored_transcript="***",
    encoding_errors="replace",
    allow_missing_images=True,
)

train_preparer = dict(
    obtainer=dict(urls=[_base_url + name for name in _train_archives], md5=_train_archives),
    gatherer=_gatherer,
    parser=_parser,
    packer=dict(unit="line"),
)
test_preparer = dict(
    obtainer=dict(
        urls=[_base_url + name for name in _test_archives],
        md5=_test_archives,
        split_sources=["text.zip", "text"],
    ),
    gatherer=_gatherer,
    parser=_parser,
    packer=dict(unit="line"),
)
