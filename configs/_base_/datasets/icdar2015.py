# ICDAR 2015 without a training pipeline. The validation split is a fixed tenth of the training
# images.
train_dataloader = dict(
    batch_size=8,
    num_workers=4,
    sampler=dict(type="InfiniteSampler", shuffle=True),
    dataset=dict(type="TextDataset", sets=["icdar2015"], split="train"),
)

# This plugin's image loader. It applies the EXIF orientation in an inferencer only.
load_image = dict(type="LoadImageFromFile", _scope_="holotext_mm.plugin")
# The test pipeline does not resize, because `model.scales` does.
test_pipeline = [
    load_image,
    dict(type="LoadOCRAnnotations", with_polygon=True, with_bbox=True, with_label=True),
    dict(type="PackTextDetInputs", meta_keys=("img_path", "ori_shape", "img_shape", "instances")),
]
val_dataloader = dict(
    batch_size=1,
    num_workers=0,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(type="TextDataset", sets=["icdar2015"], split="val", pipeline=test_pipeline),
)
test_dataloader = dict(
    batch_size=1,
    num_workers=0,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(type="TextDataset", sets=["icdar2015"], split="test", pipeline=test_pipeline),
)

# A single score threshold of 0 keeps every detection. By default MMOCR would report the best of
# seven thresholds, selected on the split that it scores.
hmean = dict(type="HmeanIOUMetric", pred_score_thrs=dict(start=0.0, stop=0.5, step=1.0))
val_evaluator = [hmean]
test_evaluator = [hmean]
