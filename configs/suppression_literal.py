# Wang et al.'s detector with the paper's own refiner, decoding and loss, wherever an option
# restores them. docs/suppression.md explains each option.
_base_ = ["suppression_td500.py", "_base_/literal_decoding.py"]

refiner = dict(
    exclude_text_from_ring=False,
    upscale_patches=True,
    aspect=1_000_000,
    min_thickness=0,
    max_patches=1_000_000,
    slic_iterations=10,
    ring_samples=0,
    normalize_connectivity=False,
    refine_colors=False,
    min_area=0,
    max_edge=1,
)
postprocessor = dict(
    _base_.literal_decoding,
    peak_ratio=0,
    main_direction="edge_histogram",
    cut_offset_edges=False,
    relink_chains=False,
    min_share=0,
    merge_stacked_chars=False,
    margin=0,
)
# The paper gives no threshold. This one was selected on the validation split.
thresholds = dict(region_thr=0.5)
model = dict(
    refiner=refiner | thresholds,
    det_head=dict(module_loss=dict(max_beta=1), postprocessor=postprocessor | thresholds),
    scales=dict(large=0),
)
