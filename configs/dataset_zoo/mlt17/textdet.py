_base_ = ["../_base_.py"]
data_root = "data/mlt17"

# The bundled models train on the official validation split, so it is written as the train split.
train_preparer = dict(
    obtainer=dict(homepage="https://rrc.cvc.uab.es/?ch=8&com=downloads", split="all"),
    gatherer=dict(label_patterns=["gt_*.txt"], img_dir="raw/all"),
    parser=dict(format="mlt"),
)
test_preparer = None
