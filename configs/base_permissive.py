# The base network from ImageNet weights, on datasets under CC BY and on generated images alone.
_base_ = "base.py"

permissive_names = ["sroie", "tapuscorpus", "poilus", "pages_web", "pages_pdf", "pages_charts"]
datasets = [
    dict(_base_.real_datasets["icdar2015"], times=10),
    *(_base_.real_datasets[name] for name in permissive_names),
    _base_.downscaled_pages,
    dict(_base_.rendered_scenes, length=6000, background_datasets=["icdar2015"]),
    _base_.rendered_documents,
]
train_dataloader = dict(dataset=dict(datasets=datasets))
val_dataloader = dict(dataset=dict(sets=["icdar2015", "pages_web"]))
