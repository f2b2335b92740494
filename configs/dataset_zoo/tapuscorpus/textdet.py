_base_ = ["../_base_.py"]
data_root = "data/tapuscorpus"

_url = "https://github.com/HTR-United/tapuscorpus/archive/HEAD.zip"

train_preparer = dict(
    obtainer=dict(urls=[_url], split="all"),
    gatherer=dict(label_patterns=["*.xml"], img_dir="raw/all"),
    parser=dict(format="htr-united", allow_missing_images=True),
    packer=dict(unit="line"),
)
test_preparer = None
