# Wang et al.'s refiner and line formation on DBNet's map. It loads dbnet.py's checkpoint.
_base_ = "dbnet.py"

# DBNet predicts shrunk words, which truncate letters, so the refiner unclips them first.
model = dict(
    refiner=dict(type="BackgroundSuppression", mode="replace", region_thr=0.45, unclip_ratio=2.0),
    det_head=dict(
        postprocessor=dict(
            _delete_=True,
            type="LineFormationPostprocessor",
            text_repr_type="quad",
            region_thr=0.45,
            min_score=0.6,
            word_gap=1.0,  # A region is already one word.
        )
    ),
)
