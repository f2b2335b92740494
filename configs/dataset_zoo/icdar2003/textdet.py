_base_ = ["../_base_.py"]
data_root = "data/icdar2003"

_base_url = "http://www.iapr-tc11.org/dataset/ICDAR2003_RobustReading/"

train_preparer, test_preparer = (
    dict(
        obtainer=dict(urls=[url]),
        # segmentation.xml is preferred because it also has the character boundaries.
        gatherer=dict(label_patterns=["segmentation.xml", "words.xml"]),
        parser=dict(format="icdar2003"),
    )
    for url in (_base_url + "TrialTrain/scene.zip", _base_url + "TrialTest/scene.zip")
)
