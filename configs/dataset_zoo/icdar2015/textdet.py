_base_ = ["../_base_.py"]
data_root = "data/icdar2015"

_base_url = "https://rrc.cvc.uab.es/downloads/"
_train_archives = {
    "ch4_training_images.zip": "c51cbace155dcc4d98c8dd19d378f30d",
    "ch4_training_localization_transcription_gt.zip": "3bfaf1988960909014f7987d2343060b",
}
_test_archives = {
    "ch4_test_images.zip": "97e4c1ddcf074ffcc75feff2b63c35dd",
    "Challenge4_Test_Task1_GT.zip": None,  # No digest: MMOCR uses the end-to-end task's labels.
}

train_preparer = dict(
    obtainer=dict(urls=[_base_url + name for name in _train_archives], md5=_train_archives),
    gatherer=dict(label_patterns=["gt_*.txt"]),
    parser=dict(format="icdar", literal=True),
)
test_preparer = dict(
    obtainer=dict(urls=[_base_url + name for name in _test_archives], md5=_test_archives),
    gatherer=dict(label_patterns=["gt_*.txt"]),
    parser=dict(format="icdar", literal=True),
)
