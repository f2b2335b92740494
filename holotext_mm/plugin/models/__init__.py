"""The detector and its components: backbones, neck, heads, losses and postprocessors."""
