_base_ = ["../_base_.py"]
data_root = "data/gnhk"

# Training crops handwriting at its stored size, so the photos are downscaled here.
train_preparer = test_preparer = dict(
    obtainer=dict(homepage="https://goodnotes.com/gnhk/"),
    gatherer=dict(label_patterns=["eng_*.json"]),
    parser=dict(format="gnhk"),
    packer=dict(max_side=1024),
)
