_base_ = ["../_base_.py"]
data_root = "data/totaltext"

# The image archive and the label archive, from the mirror that MMOCR's preparer uses.
_base_url = "https://universityofadelaide.box.com/shared/static/"
_archives = {
    "8xro7hnvb0sqw5e5rxm73tryc59j6s43.zip": "5b56d71a4005a333cf200ff35ce87f75",
    "2vmpvjb48pcrszeegx2eznzc4izan4zf.zip": "53377a83420b4a0244304467512134e8",
}

train_preparer = test_preparer = dict(
    obtainer=dict(urls=[_base_url + name for name in _archives], md5=_archives),
    gatherer=dict(label_patterns=["poly_gt_*.txt"]),
    parser=dict(format="totaltext"),
)
