# Yao et al.'s method on generated images, from scratch, in minutes and with no download.
_base_ = "_base_/holotext.py"

model = dict(
    backbone=dict(
        _delete_=True,
        type="TimmBackbone",
        model_name="resnet10t",
        out_indices=(0, 1, 2),
        pretrained=False,
    ),
    det_head=dict(postprocessor=dict(min_score=0.9)),
    scales=dict(longest_sides=[256]),
)

rendered_scenes = dict(
    _delete_=True,
    type="RenderedScenes",
    renderer=dict(
        size=(256, 256), fonts="builtin", kinds=dict(page=1, lone=0.2), text_height=(22, 40)
    ),
)
upright_crop = dict(type="RandomTextCrop", size=128, rotation_prob=0)
train_dataloader = dict(
    batch_size=8,
    num_workers=0,
    dataset=dict(
        rendered_scenes,
        length=1000,
        renderer=dict(rendered_scenes["renderer"], size=(128, 128)),
        pipeline=[_base_.load, _base_.labels, upright_crop, *_base_.finish],
    ),
)
val_dataloader = test_dataloader = dict(
    dataset=dict(rendered_scenes, length=40, test_mode=True, pipeline=_base_.test_pipeline)
)
train_cfg = dict(max_iters=300, val_interval=300)
optim_wrapper = dict(optimizer=dict(lr=1e-2, muon_ratio=4))
