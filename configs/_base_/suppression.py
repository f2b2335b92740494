# Wang et al.'s background suppression: one region map, the refiner, then line formation.
_base_ = "vgg16_recipe.py"

model = dict(
    backbone=dict(out_indices=(2, 3, 4)),
    det_head=dict(
        maps=["region"],
        module_loss=dict(weights=dict(region=1.0), side_weight=1.0),
        # As in the paper, a region without strokes is rejected, and lines keep their outline.
        # The region map separates words, so `bridge` joins them into lines.
        postprocessor=dict(
            type="LineFormationPostprocessor", bare_regions=False, assemble_lines=False, bridge=24
        ),
    ),
    refiner=dict(type="BackgroundSuppression"),
    scales=dict(type="SlidingWindows", longest_sides=[256, 512, 1024]),
)
train_cfg = dict(max_iters=20000)
