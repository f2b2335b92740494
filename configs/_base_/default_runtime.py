custom_imports = dict(imports=["holotext_mm.plugin"])
default_scope = "mmocr"
env_cfg = dict(
    mp_cfg=dict(mp_start_method="fork", opencv_num_threads=0),
    dist_cfg=dict(backend="nccl"),  # gloo replaces it if there is no GPU.
    resource_limit=65536,  # Each preloaded image is memory-mapped, and holds a file descriptor.
)
model_wrapper_cfg = dict(type="AnyDeviceDataParallel", broadcast_buffers=False)
randomness = dict(seed=0, diff_rank_seed=True)
load_from = None
resume = False

default_hooks = dict(
    logger=dict(type="LoggerHook", interval=10, log_metric_by_epoch=False),
    checkpoint=dict(type="SafeCheckpointHook", by_epoch=False, interval=500, max_keep_ckpts=3),
    visualization=dict(
        type="VisualizationHook", _scope_="holotext_mm.plugin", interval=1, enable=False
    ),
)
custom_hooks = [dict(type="PlainCheckpointHook")]
log_level = "INFO"
log_processor = dict(type="LogProcessor", window_size=50, by_epoch=False)
visualizer = dict(
    type="TextDetLocalVisualizer", name="visualizer", vis_backends=[dict(type="LocalVisBackend")]
)
