# The entries in which the base model differs from the lite model.
neck = dict(widths=[48, 64, 96, 128], blocks=[[], [64] * 3, [128] * 4, [256] * 5])
det_head = dict(postprocessor=dict(word_thr=0.3, word_score=0.55))
