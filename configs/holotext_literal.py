# Yao et al.'s detector with the paper's own decoding and loss, wherever an option restores them.
# docs/method.md explains each option.
_base_ = ["holotext_td500.py", "_base_/literal_decoding.py"]

postprocessor = dict(
    _base_.literal_decoding,
    circular_chars=True,
    clamp_mean_edge=False,
    circular_orientation_mean=False,
    min_weight=0,
    eigen_floor=1e-6,
)
# The paper gives no threshold. This one was selected on the validation split.
thresholds = dict(region_thr=0.5)
model = dict(
    det_head=dict(module_loss=dict(max_beta=1), postprocessor=postprocessor | thresholds),
    scales=dict(large=0),
)
