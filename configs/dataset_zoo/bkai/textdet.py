_base_ = ["../_base_.py"]
data_root = "data/bkai"

train_preparer = dict(
    obtainer=dict(homepage="https://aihub.vn/competitions/214"),
    gatherer=dict(label_patterns=["gt_*.txt"]),
    parser=dict(format="icdar", literal=True),
)
test_preparer = None
