_base_ = ["../_base_.py"]
data_root = "data/borndigital"

_base_url = "https://rrc.cvc.uab.es/downloads/"
_train_archives = ["Challenge1_Training_Task12_Images.zip", "Challenge1_Training_Task1_GT.zip"]
_test_archives = ["Challenge1_Test_Task12_Images.zip", "Challenge1_Test_Task1_GT.zip"]

train_preparer = dict(
    obtainer=dict(urls=[_base_url + name for name in _train_archives]),
    gatherer=dict(label_patterns=["gt_*.txt"]),
    parser=dict(format="icdar"),
)
test_preparer = dict(
    obtainer=dict(urls=[_base_url + name for name in _test_archives]),
    gatherer=dict(label_patterns=["gt_*.txt"]),
    parser=dict(format="icdar"),
)
