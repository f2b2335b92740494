"""Replacements for the compiled operators of mmcv that MMOCR's text detectors call.

`dependencies` installs them where mmcv is not compiled. Their signatures are mmcv's.
"""

import numpy as np
import torchvision.ops
from scipy import ndimage
from skimage.segmentation import watershed
from torch import Tensor

Size = int | tuple[int, int]


def contour_expand(
    kernel_mask: Tensor, internal_kernel_label: Tensor, min_kernel_area: int, kernel_num: int
) -> np.ndarray:
    """Expand PSENet's smallest kernels breadth-first over the text mask.

    Like mmcv's operator, with which MMOCR measured its published scores, and unlike the PSENet
    paper, this ignores the kernels of intermediate size.

    Args:
        kernel_mask: (K, H, W) uint8 masks, from the whole text to the smallest kernel.
        internal_kernel_label: (H, W) labels of the smallest kernels. 0 is the background.
        min_kernel_area: A kernel with fewer pixels is dropped.
        kernel_num: The number of labels, including the background.

    Returns:
        (H, W) instance labels.
    """
    labels = internal_kernel_label.numpy()
    areas = np.bincount(labels.ravel(), minlength=kernel_num)
    markers = labels * (areas >= min_kernel_area)[labels]
    if len(kernel_mask) < 2:
        return markers
    # Flooding a flat image is a breadth-first search. The negative levels make it visit the
    # markers in raster order, which decides ties as mmcv does.
    levels = np.arange(-labels.size, 0).reshape(labels.shape) * (markers > 0)
    return watershed(levels, markers, mask=(kernel_mask[0].numpy() > 0) | (markers > 0))


def pixel_group(
    score: Tensor,
    mask: Tensor,
    embedding: Tensor,
    kernel_label: Tensor,
    kernel_contour: Tensor,
    kernel_region_num: int,
    distance_threshold: float,
) -> list[list[float]]:
    """Expand PANet's kernels breadth-first over the text pixels with a similar embedding.

    Args:
        score: (H, W) text probabilities.
        mask: (H, W) bool text mask.
        embedding: (H, W, C) pixel embeddings.
        kernel_label: (H, W) kernel labels. 0 is the background.
        kernel_contour: (H, W), nonzero on the kernel pixels from which the expansion starts.
        kernel_region_num: The number of labels, including the background.
        distance_threshold: A pixel joins a kernel only if its embedding is closer than this to the
            kernel's mean embedding.

    Returns:
        For each label, its mean score, its pixel count, and then x and y of each pixel.
    """
    # The padding gives every pixel four neighbors in the flattened arrays.
    labels, is_text, is_contour = (
        np.pad(tensor.numpy(), 1).ravel() for tensor in (kernel_label, mask, kernel_contour)
    )
    vectors = np.pad(embedding.numpy(), ((1, 1), (1, 1), (0, 0))).reshape(len(labels), -1)
    areas = np.bincount(labels, minlength=kernel_region_num).clip(1)
    means = np.stack(
        [np.bincount(labels, channel, kernel_region_num) / areas for channel in vectors.T], axis=1
    )

    row_length = score.shape[1] + 2
    frontier = np.flatnonzero((labels > 0) & (is_contour > 0))
    while len(frontier):
        neighbors = (frontier[:, None] + (-1, 1, -row_length, row_length)).ravel()
        sources = labels[frontier].repeat(4)
        is_similar = np.square(vectors[neighbors] - means[sources]).sum(1) < distance_threshold**2
        accepted = np.flatnonzero(is_text[neighbors] & (labels[neighbors] == 0) & is_similar)
        # A pixel that several kernels reach in one step goes to the first in the queue.
        accepted = accepted[np.sort(np.unique(neighbors[accepted], return_index=True)[1])]
        frontier = neighbors[accepted]
        labels[frontier] = sources[accepted]

    groups, scores = [[0.0, 0.0] for _ in range(kernel_region_num)], score.numpy()
    label_image = labels.reshape(-1, row_length)[1:-1, 1:-1]
    for label, (y, x) in ndimage.value_indices(label_image, ignore_value=0).items():
        points = np.stack([x, y], axis=1)[np.lexsort((x, y))]
        groups[label] = [float(scores[y, x].mean()), len(x), *points.ravel().tolist()]
    return groups


def deform_conv2d(
    inputs: Tensor,
    offset: Tensor,
    weight: Tensor,
    stride: Size = 1,
    padding: Size = 0,
    dilation: Size = 1,
    groups: int = 1,
    deform_groups: int = 1,
    bias: bool = False,
    im2col_step: int = 32,
) -> Tensor:
    """Deformable convolution. torchvision infers both group counts from the tensor shapes."""
    return torchvision.ops.deform_conv2d(inputs, offset, weight, None, stride, padding, dilation)


def modulated_deform_conv2d(
    inputs: Tensor,
    offset: Tensor,
    mask: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size = 1,
    padding: Size = 0,
    dilation: Size = 1,
    groups: int = 1,
    deform_groups: int = 1,
) -> Tensor:
    """Deformable convolution v2, which multiplies each sample by its value in `mask`."""
    return torchvision.ops.deform_conv2d(
        inputs, offset, weight, bias, stride, padding, dilation, mask
    )
