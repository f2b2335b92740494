_base_ = ["../_base_.py"]
data_root = "data/msra_td500"

train_preparer = test_preparer = dict(
    obtainer=dict(urls=["http://www.iapr-tc11.org/dataset/MSRA-TD500/MSRA-TD500.zip"]),
    gatherer=dict(label_patterns=["*.gt"]),
    parser=dict(format="td500"),
    packer=dict(unit="line"),
)
