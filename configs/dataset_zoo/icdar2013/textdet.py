_base_ = ["../_base_.py"]
data_root = "data/icdar2013"

_base_url = "https://rrc.cvc.uab.es/downloads/"
_train_archives = {
    "Challenge2_Training_Task12_Images.zip": "a443b9649fda4229c9bc52751bad08fb",
    "Challenge2_Training_Task1_GT.zip": "f3a425284a66cd67f455d389c972cce4",
    "Challenge2_Training_Task2_GT.zip": None,
}
_test_archives = {
    "Challenge2_Test_Task12_Images.zip": "af2e9f070c4c6a1c7bdb7b36bacf23e3",
    "Challenge2_Test_Task1_GT.zip": "3191c34cd6ac28b60f5a7db7030190fb",
}

train_preparer = dict(
    obtainer=dict(urls=[_base_url + name for name in _train_archives], md5=_train_archives),
    gatherer=dict(label_patterns=["gt_*.txt"]),
    parser=dict(format="icdar", char_file_template="{}_GT.txt"),
)
test_preparer = dict(
    obtainer=dict(urls=[_base_url + name for name in _test_archives], md5=_test_archives),
    gatherer=dict(label_patterns=["gt_*.txt"]),
    parser=dict(format="icdar"),
)
