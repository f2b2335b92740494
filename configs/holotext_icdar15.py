# Yao et al.'s detector, trained on ICDAR 2015 alone.
_base_ = "_base_/holotext_vgg16.py"

# The text is small, so the larger test scale is the images' own size.
model = dict(scales=dict(longest_sides=[640, 1280], large=40))
