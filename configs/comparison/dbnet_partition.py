# The refiner and Yao et al.'s graph partition on DBNet's map. It loads dbnet.py's checkpoint.
_base_ = "dbnet_lines.py"

model = dict(
    refiner=dict(unclip_ratio=2.5),
    det_head=dict(postprocessor=dict(type="GraphPartitionPostprocessor", min_score=0.7)),
)
