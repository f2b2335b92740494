_base_ = ["../_base_.py"]
data_root = "data/mtwi"

# The download requires a login. The test images have no public labels.
train_preparer = dict(
    obtainer=dict(homepage="https://tianchi.aliyun.com/dataset/137084", split="all"),
    gatherer=dict(label_patterns=["*.txt"], img_dir="raw/all"),
    parser=dict(format="icdar", literal=True),
    packer=dict(unit="line"),
)
test_preparer = None
