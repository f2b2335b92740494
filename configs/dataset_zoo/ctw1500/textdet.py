_base_ = ["../_base_.py"]
data_root = "data/ctw1500"

# The training image 0992 is img561 of Total-Text's test split.
train_preparer = test_preparer = dict(
    obtainer=dict(homepage="https://github.com/Yuliang-Liu/Curve-Text-Detector"),
    gatherer=dict(label_patterns=["*[0-9].xml", "*[0-9].txt"]),
    parser=dict(format="ctw1500", excluded_images=["0992"]),
    packer=dict(unit="line"),
)
