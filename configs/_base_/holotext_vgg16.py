# The thresholds of checkpoints/holotext_vgg16.pth. The config of each dataset adjusts a few.
_base_ = "vgg16_recipe.py"

model = dict(
    det_head=dict(
        postprocessor=dict(
            region_thr=0.3,
            char_thr=0.3,
            peak_ratio=0.55,
            min_char=15,
            word_gap=0.4,
            word_dip=0.2,
            bridge=8,
            grow=1.1,
            short_doubt=5,
            min_score=0.79,
        )
    )
)
