# MMOCR's DB head, loss and postprocessor on the backbone and neck of the lite network.
_base_ = "core_head.py"

thresholds = dict(mask_thr=0.5, unclip_ratio=2.0, min_text_score=0.7)
model = dict(
    det_head=dict(
        _delete_=True,
        type="DBHead",
        module_loss=dict(type="DBModuleLoss"),
        postprocessor=dict(type="DBPostprocessor", text_repr_type="quad", **thresholds),
    )
)

# DBModuleLoss generates its own targets from the word polygons.
load_words = dict(type="LoadOCRAnnotations", with_polygon=True, with_bbox=True, with_label=True)
train_pipeline = [
    load_words if step["type"] == "LoadTextLabels" else step
    for step in _base_.train_pipeline
    if step["type"] != "CoreTargets"
]
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
