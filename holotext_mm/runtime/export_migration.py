"""Migration of export metadata from earlier formats, so that a model keeps its behavior.

Each step upgrades by one format, and uses the class and field names of the format that it reads.
"""

from collections.abc import Callable
from typing import Any

Options = dict[str, Any]  # One component: its class name under "type", and its fields.

_FUSION_RENAMES = {
    "trust": "height_weights",
    "doubt": "max_quality_deficit",
    "tiny": "small_height_ratio",
    "sure": "small_quality_thr",
}
# The fields that format 6 renames, by the class name in format 5.
FORMAT_6_RENAMES = {
    "CoreGrowth": {"levelling": "snap_tolerance", "plain": "max_background_variation"},
    "AdaptiveScales": {
        **_FUSION_RENAMES,
        "small": "small_text_height",
        "turn": "correct_orientation",
        "trace": "region_thr",
        "enlarged": "max_upscaled_pixels",
        "hint": "coarse_trigger_height",
    },
    "FixedScales": _FUSION_RENAMES,
    "SlidingWindows": _FUSION_RENAMES,
}


def _upgrade_to_format_2(options: Options) -> None:
    """Format 1 had no separate score threshold for text on a uniform background."""
    if options["type"] == "CoreGrowth":
        options["plain_score"] = options["word_score"]


def _upgrade_to_format_3(options: Options) -> None:
    """Format 2 did not correct the page orientation."""
    if options["type"] == "AdaptiveScales":
        options["turn"] = False


def _upgrade_to_format_4(options: Options) -> None:
    """Format 3 ignored the character heatmap in scores, and left a 2.5-pixel margin unscaled."""
    if options["type"] == "CoreGrowth":
        options.update(relief=0.0, inset=2.5 * (options.get("grow", 1) - 1))


def _upgrade_to_format_5(options: Options) -> None:
    """Format 4 never skipped a coarse pass, and did not split lines at gutters."""
    if options["type"] == "AdaptiveScales":
        options["hint"] = 0.0
    elif options["type"] == "CoreGrowth":
        options["gutters"] = False


def _upgrade_to_format_6(options: Options) -> None:
    """Rename fields and one class. Format 5 neither backtracked nor retried small text.

    The other fields that format 6 adds default to the old behavior.
    """
    for old_name, new_name in FORMAT_6_RENAMES.get(options["type"], {}).items():
        if old_name in options:
            options[new_name] = options.pop(old_name)
    if options["type"] == "CoreGrowth":
        options["type"] = "KernelExpansion"
    elif options["type"] == "AdaptiveScales":
        options.update(backtrack=False, retry_area_ratio=0.0)


UPGRADE_STEPS: dict[int, Callable[[Options], None]] = {
    2: _upgrade_to_format_2,
    3: _upgrade_to_format_3,
    4: _upgrade_to_format_4,
    5: _upgrade_to_format_5,
    6: _upgrade_to_format_6,
}


def migrate_components(components: dict[str, Options], format_version: int) -> None:
    """Upgrade the components of an export from `format_version` to the current format, in place."""
    for target_version, upgrade_options in UPGRADE_STEPS.items():
        if format_version < target_version:
            for options in components.values():
                upgrade_options(options)
