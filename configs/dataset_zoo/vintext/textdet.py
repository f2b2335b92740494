_base_ = ["../_base_.py"]
data_root = "data/vintext"

# The labels of these images do not fit their pixels.
_excluded_images = ["im0035", "im0102", "im0844", "im0852", "im0935", "im1074"]

# The bundled models train on all three official splits, so they are merged.
train_preparer = dict(
    obtainer=dict(homepage="https://github.com/VinAIResearch/dict-guided", split="all"),
    gatherer=dict(label_patterns=["gt_*.txt"], img_dir="raw/all"),
    parser=dict(format="vintext", excluded_images=_excluded_images),
)
test_preparer = None
