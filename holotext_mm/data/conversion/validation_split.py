"""Selection of the validation images, with related images kept in the same split."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import cv2
import numpy as np

from holotext_mm.data.report import Report

THUMBNAIL_SIZE = (32, 32)
NEAR_DUPLICATE_CORRELATION = 0.98  # Thumbnails that correlate more than this are near-duplicates.
CORRELATION_BLOCK_ROWS = 512  # Bounds the memory of the correlation matrix.


def compute_thumbnail(image: np.ndarray) -> np.ndarray:
    """Reduce an (H, W, 3) image to a (1024,) vector whose dot products are correlations."""
    resized_image = cv2.resize(image, THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA)
    gray_levels = resized_image.mean(2, dtype=np.float32)
    centered = gray_levels.ravel() - gray_levels.mean()
    return centered / max(np.linalg.norm(centered), 1)


def group_near_duplicates(thumbnails: Mapping[str, np.ndarray]) -> list[list[str]]:
    """Partition the image names so that copies and adjacent video frames are in one group."""
    names = sorted(thumbnails)
    vectors = np.array([thumbnails[name] for name in names])
    group_ids: list[int] = []
    groups = defaultdict(list)
    for start in range(0, len(names), CORRELATION_BLOCK_ROWS):
        end = start + CORRELATION_BLOCK_ROWS
        is_similar = vectors[start:end] @ vectors[:end].T > NEAR_DUPLICATE_CORRELATION
        for index, row in enumerate(is_similar, start):
            # An image joins the group of the first similar image. Groups are never merged.
            similar_indices = np.flatnonzero(row[:index])
            group_ids.append(group_ids[similar_indices[0]] if len(similar_indices) else index)
            groups[group_ids[-1]].append(names[index])
    # A layout that most images have, such as one form's, is what the model must be validated on,
    # so a majority group is split into single images.
    minority_groups, single_images = [], []
    for group in groups.values():
        if 2 * len(group) > len(names):
            single_images = [[name] for name in group]
        else:
            minority_groups.append(group)
    return minority_groups + single_images


def assign_splits(
    groups: Sequence[Sequence[str]],
    names_with_text: Collection[str],
    val_fraction: float,
    seed: int,
    report: Report,
) -> dict[str, list[str]]:
    """Assign groups of images to "train" and "val", so that both splits have text.

    Groups are ranked by a hash, so adding images moves few existing images between the splits.

    Args:
        groups: Image names that must be in the same split.
        names_with_text: The images with at least one label that is not ignored. Must not be empty.
        val_fraction: Target fraction of validation images.
        seed: Seed of the hash.
        report: Receives a note if one image has to be in both splits.

    Returns:
        The sorted image names of each split.
    """

    def count_text_images(group: Sequence[str]) -> int:
        return sum(name in names_with_text for name in group)

    def hash_group(group: Sequence[str]) -> bytes:
        return hashlib.sha256(os.fsencode(f"{seed}/{group[0]}")).digest()

    names = [name for group in groups for name in group]
    if sum(count_text_images(group) > 0 for group in groups) == 1:
        groups = [[name] for name in names]  # Both splits need text, so that group must be split.
    ranked_groups = sorted(groups, key=hash_group)
    text_groups = [group for group in ranked_groups if count_text_images(group)]
    background_groups = [group for group in ranked_groups if not count_text_images(group)]

    target_count = max(1, round(val_fraction * len(names_with_text)))
    max_count = min(2 * target_count, len(names_with_text) - 1)
    val_names: set[str] = set()
    selected_count = 0
    for group in text_groups:
        if selected_count < target_count and selected_count + count_text_images(group) <= max_count:
            val_names.update(group)
            selected_count += count_text_images(group)
    if not val_names:
        val_names.update(min(text_groups, key=count_text_images))
    val_names.update(*background_groups[: int(val_fraction * len(background_groups))])

    train_names = set(names) - val_names
    if len(names_with_text) == 1:
        message = "in both splits, so the validation score is unreliable: the only image with text"
        report.add_note(message, *names_with_text)
        train_names.update(names_with_text)
    return dict(train=sorted(train_names), val=sorted(val_names))
