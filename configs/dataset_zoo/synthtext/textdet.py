_base_ = ["../_base_.py"]
data_root = "data/synthtext"

# The authors have withdrawn the direct download and link to this torrent.
_homepage = "https://academictorrents.com/details/2dba9518166cbd141534cbf381aa3e99a087e83c"

train_preparer = dict(
    obtainer=dict(homepage=_homepage, split="all"),
    gatherer=dict(label_patterns=["gt.mat"], img_dir="raw/all"),
    parser=dict(format="synthtext"),
)
test_preparer = None
