"""Wang et al.'s Eq. 2 to 5, on the superpixels of one region and its background ring.

The public functions are named after the paper's terms.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import scipy

from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.grouping.graph import build_sparse_graph

SLIC_ITERATIONS = 2
RING_SAMPLES = 24  # Eq. 2 and 4 sum over this many evenly spaced pixels of the ring.
MIN_DIVISOR = 1e-3  # Keeps normalization from amplifying rounding errors on a uniform patch.


@dataclass
class Saliency:
    """The result of Eq. 5 for one patch.

    Attributes:
        superpixels: (h, w) superpixel index of each pixel.
        confidence: (h, w) float32 values of Eq. 5, divided by their maximum.
    """

    superpixels: Array
    confidence: Array


def superpixels(lab: Array, step: float, iterations: int = SLIC_ITERATIONS) -> Array:
    """Return the (h, w) SLIC labels of an (h, w, 3) Lab image, with seeds `step` pixels apart."""
    from skimage.segmentation import slic  # Slow to import, and most runs do not need it.

    return slic(
        lab,
        n_segments=max(int(lab[..., 0].size / step**2), 1),
        compactness=0.15,  # scikit-image scales the colors to [0, 1].
        max_num_iter=iterations,
        convert2lab=False,
        min_size_factor=0.2,
        start_label=0,
    )


def _find_adjacent_labels(labels: Array, label_count: int) -> Array:
    """Return the (m, 2) pairs of adjacent labels. Pixels labeled `label_count` are skipped."""
    keys = []
    for first, second in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])):
        is_boundary = first != second
        low = np.minimum(first[is_boundary], second[is_boundary])
        high = np.maximum(first[is_boundary], second[is_boundary])
        keys.append((low * label_count + high)[high < label_count])
    return np.column_stack(np.divmod(np.unique(np.concatenate(keys)), label_count))


def _normalize_min_max(values: Array, is_valid: Array | None = None) -> Array:
    """Scale `values` to [0, 1]. The minimum is taken over the entries of `is_valid`."""
    minimum = values.min() if is_valid is None else values[is_valid].min()
    return (values - minimum).clip(0) / max(values.max() - minimum, MIN_DIVISOR)


def contrast(colors: Array, background: Array, pixel_counts: Array | None = None) -> Array:
    """Compute Eq. 2: the summed color distance from each superpixel to the background.

    Args:
        colors: (n, 3) mean Lab colors of the superpixels.
        background: (b,) indices of background superpixels.
        pixel_counts: (b,) number of background pixels per index; 1 by default.

    Returns:
        (n,) values from 0 to 1.
    """
    distances = np.linalg.norm(colors[:, None] - colors[background], axis=2)
    if pixel_counts is not None:
        distances *= pixel_counts
    return _normalize_min_max(distances.sum(1))


def connectivity(
    colors: Array,
    edges: Array,
    background: Array,
    pixel_counts: Array | None = None,
    normalize: bool = True,
) -> Array:
    """Compute Eq. 3 and 4: the geodesic color distance from each superpixel to the background.

    Args:
        colors: (n, 3) mean Lab colors of the superpixels.
        edges: (m, 2) pairs of adjacent superpixels.
        background: (b,) indices of background superpixels.
        pixel_counts: (b,) number of background pixels per index; 1 by default.
        normalize: Whether the path lengths are averaged and scaled to [0, 1]. If False they are
            summed as in the paper, with the edge weights scaled to [0, 1].

    Returns:
        (n,) values, low where a path of similar colors leads to the background.
    """
    weights = np.linalg.norm(colors[edges[:, 0]] - colors[edges[:, 1]], axis=1)
    if not normalize:
        weights /= weights.max(initial=MIN_DIVISOR)
    min_weight = np.full(len(colors), np.inf)
    np.minimum.at(min_weight, edges, weights[:, None])
    tau = min_weight[np.isfinite(min_weight)].mean() if len(edges) else 0
    # A sparse graph treats a weight of zero as a missing edge.
    graph = build_sparse_graph(edges, np.where(weights < tau, 0, weights) + 1e-9, len(colors))
    path_lengths = scipy.sparse.csgraph.dijkstra(graph, directed=False, indices=background)
    # A patch can split a curved region into disconnected components.
    is_reachable = np.isfinite(path_lengths)
    path_counts = is_reachable if pixel_counts is None else is_reachable * pixel_counts[:, None]
    path_sum = (np.where(is_reachable, path_lengths, 0) * path_counts).sum(0)
    if not normalize:
        return path_sum
    return _normalize_min_max(path_sum / path_counts.sum(0).clip(1), is_reachable.any(0))


def saliency(
    image: Array,
    region: Array,
    ring: Array,
    step: float,
    epsilon: float,
    slic_iterations: int = SLIC_ITERATIONS,
    ring_samples: int = RING_SAMPLES,
    normalize_connectivity: bool = True,
) -> Saliency:
    """Compute Eq. 5 for one patch.

    Args:
        image: (h, w, 3) RGB uint8.
        region: (h, w) boolean mask of the text region; not empty.
        ring: (h, w) boolean mask of the background; not empty.
        step: The distance between SLIC seeds, in pixels.
        epsilon: The constant of Eq. 5.
        slic_iterations: The number of SLIC iterations.
        ring_samples: The number of ring pixels over which Eq. 2 and 4 sum; 0 for all.
        normalize_connectivity: See `connectivity`.
    """
    lab = cv2.cvtColor(image, cv2.COLOR_RGB2Lab) * np.array([100 / 255, 1, 1], np.float32)
    lab[..., 1:] -= 128
    labels = superpixels(lab, step, slic_iterations)

    # The graph has one node per superpixel that overlaps the region or the ring.
    in_graph = region | ring
    node_labels, pixel_node = np.unique(labels[in_graph], return_inverse=True)
    node_count = len(node_labels)
    node_map = np.full(labels.shape, node_count)
    node_map[in_graph] = pixel_node
    area = np.bincount(pixel_node)
    colors = np.column_stack(
        [np.bincount(pixel_node, channel) / area for channel in lab[in_graph].T]
    )
    region_fraction = np.bincount(pixel_node, region[in_graph]) / area
    if ring_samples:
        sample_indices = np.linspace(0, ring.sum() - 1, ring_samples).astype(int)
        background, pixel_counts = node_map[ring][sample_indices], None
    else:
        background, pixel_counts = np.unique(node_map[ring], return_counts=True)

    edges = _find_adjacent_labels(node_map, node_count)
    geodesic = connectivity(colors, edges, background, pixel_counts, normalize_connectivity)
    confidence = region_fraction * geodesic * (contrast(colors, background, pixel_counts) + epsilon)
    confidence = confidence / max(confidence.max(), MIN_DIVISOR)
    return Saliency(labels, np.append(confidence, 0).astype(np.float32)[node_map])
