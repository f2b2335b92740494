_base_ = ["../_base_.py"]
data_root = "data/mlt17_korean"

# The images of the official training split that have Korean text, and no other script but Latin.
train_preparer = dict(
    obtainer=dict(homepage="https://rrc.cvc.uab.es/?ch=8&com=downloads"),
    gatherer=dict(label_patterns=["gt_*.txt"]),
    parser=dict(format="mlt", required_script="Korean", allowed_scripts=["Korean", "Latin"]),
)
test_preparer = None
