_base_ = ["../_base_.py"]
data_root = "data/cocotext"

_urls = [
    "https://github.com/bgshih/cocotext/releases/download/dl/cocotext.v2.zip",
    "http://images.cocodataset.org/zips/train2014.zip",
]
_md5 = {
    "cocotext.v2.zip": "5e39f7d6f2f11324c6451e63523c440c",
    "train2014.zip": "0da8c0bd3d6becc4dcb32757491aca88",
}

# The test images have no public labels, so the validation images form the test split.
train_preparer, test_preparer = (
    dict(
        obtainer=dict(urls=_urls, md5=_md5, split="all"),
        gatherer=dict(label_patterns=["cocotext*.json", "coco_text*.json"], img_dir="raw/all"),
        parser=dict(format="cocotext", subset=subset),
    )
    for subset in ("train", "val")
)
