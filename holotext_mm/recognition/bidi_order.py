"""Conversion from visual to logical order with the Unicode bidirectional algorithm."""

import unicodedata
from collections.abc import Sequence

RIGHT_TO_LEFT_CLASSES = ("R", "AL")
# A token takes the first of these bidi classes that one of its characters has, or else "ON".
CLASS_PRIORITY = (*RIGHT_TO_LEFT_CLASSES, "L", "AN", "EN", "ET", "CS", "ES", "WS", "NSM")


def count_directional_chars(text: str) -> tuple[int, int]:
    """Return the numbers of strong right-to-left and strong left-to-right characters."""
    classes = list(map(unicodedata.bidirectional, text))
    return sum(map(classes.count, RIGHT_TO_LEFT_CLASSES)), classes.count("L")


def is_mostly_right_to_left(text: str) -> bool:
    """Return whether most letters of `text` belong to a right-to-left script."""
    right_to_left_count, left_to_right_count = count_directional_chars(text)
    return right_to_left_count > left_to_right_count


def reorder_tokens(tokens: Sequence[str], right_to_left: bool = False) -> list[tuple[int, str]]:
    """Convert the tokens of one line from visual to logical order, or back.

    Args:
        tokens: Characters, or clusters that stay intact, from left to right.
        right_to_left: Whether the page runs right to left. If not, the line does if most of its
            letters do, or those at both ends. A line without right-to-left letters is unchanged.

    Returns:
        The (index in `tokens`, text) of each token. Brackets in right-to-left runs are mirrored.
    """
    right_to_left_count, left_to_right_count = count_directional_chars("".join(tokens))
    if not right_to_left_count:
        return list(enumerate(tokens))

    from bidi import algorithm
    from bidi.mirror import MIRRORED

    # Reordering reverses nested runs, so applying it to visual text restores the logical order.
    classes = [_classify_token(token) for token in tokens]
    strong_classes = [name for name in classes if name in (*RIGHT_TO_LEFT_CLASSES, "L")]
    is_enclosed = "L" not in (strong_classes[0], strong_classes[-1])
    level = int(right_to_left or is_enclosed or right_to_left_count > left_to_right_count)
    entries = [  # The algorithm works on the classes, so "ch" is a placeholder.
        dict(ch="x", index=index, level=level, type=bidi_class, orig=bidi_class)
        for index, bidi_class in enumerate(classes)
    ]
    storage = algorithm.get_empty_storage()
    storage.update(base_level=level, base_dir="LR"[level], chars=entries)
    algorithm.explicit_embed_and_overrides(storage, False)
    algorithm.resolve_weak_types(storage, False)
    algorithm.resolve_neutral_types(storage, False)
    algorithm.resolve_implicit_levels(storage, False)
    algorithm.reorder_resolved_levels(storage, False)
    return [
        (entry["index"], MIRRORED.get(text, text) if entry["level"] % 2 else text)
        for entry in storage["chars"]
        for text in [tokens[entry["index"]]]
    ]


def _classify_token(token: str) -> str:
    classes = set(map(unicodedata.bidirectional, token))
    return next((bidi_class for bidi_class in CLASS_PRIORITY if bidi_class in classes), "ON")
