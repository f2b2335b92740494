"""Overrides that make any config fast to run."""

OVERRIDES_BY_TYPE = dict(
    VGG16=dict(pretrained=False),
    TimmBackbone=dict(pretrained=False),
    RandomTextCrop=dict(size=64, longest_side=None, on_text_prob=1),
    FixedScales=dict(longest_sides=[64, 96]),
    SlidingWindows=dict(longest_sides=[96]),
    Resize=dict(scale=(128, 128)),
    Pad=dict(size=(128, 128)),
    SourceImagePad=dict(target_scale=128),
    TextDataset=dict(errors=None),
    ReplayPreprocessor=dict(batch_size=3, capacity=4, max_shift=0),
)


def shrink_config(node):
    """Modify a config dict in place to use small images, no downloads and no system fonts."""
    if isinstance(node, dict):
        node.update(OVERRIDES_BY_TYPE.get(node.get("type"), {}))
        if node.get("type") == "RenderedScenes":
            node["renderer"].update(size=(64, 64), fonts="builtin", scripts=None)
        node = list(node.values())
    for child in node if isinstance(node, list | tuple) else ():
        shrink_config(child)
