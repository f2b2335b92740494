_base_ = ["../_base_.py"]
data_root = "data/hindi_signs"

_homepage = "https://github.com/dev-shah-2073/patchwise-scene-text-detection"

train_preparer = dict(
    obtainer=dict(homepage=_homepage, split="all"),
    gatherer=dict(label_patterns=["*annotation/*.txt"], img_dir="raw/all"),
    parser=dict(format="hindi_signs"),
)
test_preparer = None
