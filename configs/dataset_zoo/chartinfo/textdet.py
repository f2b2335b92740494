_base_ = ["../_base_.py"]
data_root = "data/chartinfo"

_homepage = "https://www.dropbox.com/s/85yfkigo5916xk1/ICPR2022_CHARTINFO_UB_PMC_TRAIN_v1.0.zip"

train_preparer = dict(
    obtainer=dict(homepage=_homepage, split="all"),
    gatherer=dict(label_patterns=["pmc*.json"], img_dir="raw/all"),
    parser=dict(format="chartinfo"),
    packer=dict(unit="line"),
)
test_preparer = None
