"""Simulated degradation from printing, photocopying and scanning.

An ink map is an (H, W) float32 array that is 0 on blank paper and 1 on full ink.
"""

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmocr.registry import TRANSFORMS
from numpy import random

from holotext_mm.plugin.data.instances import Results

INK_SPREAD_RATIO = 0.11  # How far the ink spreads in a photocopy, relative to the text height.
MIN_PAPER_GRAY_LEVEL = 150  # A crop with a darker median is not a document page.
MIN_INK_CONTRAST = 120  # In gray levels. Keeps faint texture from being normalized to full ink.
MAX_INK_UNDER_BLOT = 0.03  # Blots are drawn only where the mean of the ink map is lower.

PHOTOCOPY_PROB = 0.55
FADING_PROB = 0.35
BLOT_PROB = 0.35
BLEED_THROUGH_PROB = 0.2
UNEVEN_LIGHTING_PROB = 0.5


def sample_smooth_noise(
    shape: tuple[int, ...], grain_width: float, grain_height: float
) -> np.ndarray:
    """Sample (H, W) noise with a standard deviation near 1 and the given grain size in pixels."""
    grid_shape = (int(shape[0] / grain_height) + 2, int(shape[1] / grain_width) + 2)
    cv2.setRNGSeed(random.randint(2**31))
    return cv2.resize(cv2.randn(np.empty(grid_shape, np.float32), 0, 1), shape[1::-1])


def _simulate_photocopy(ink: np.ndarray) -> np.ndarray:
    """Binarize an ink map with noise, which thickens or breaks strokes and adds specks."""
    supersampled = cv2.resize(ink, None, fx=2, fy=2) if random.rand() < 0.75 else ink
    blurred = cv2.GaussianBlur(supersampled, (5, 5), random.uniform(0.3, 1.1))
    grain_size = random.uniform(1.5, 3.5)
    noise = sample_smooth_noise(blurred.shape, grain_size, grain_size)
    threshold = random.uniform(0.17, 0.42)
    stroke_mask = blurred * (1 + random.uniform(0, 0.35) * noise) > threshold
    speck_mask = noise > random.uniform(1.9, 3.8)
    binary = (stroke_mask | speck_mask).astype(np.float32)
    return cv2.resize(binary, ink.shape[::-1], interpolation=cv2.INTER_AREA)


def _add_fading(ink: np.ndarray) -> np.ndarray:
    """Fade the ink in streaks (dead dots of a thermal print head) or patches (a worn printer)."""
    grain_size = (1.5, 200) if random.rand() < 0.4 else random.uniform(1.5, 12, 2)
    opacity = random.uniform(0.6, 1) + 0.3 * sample_smooth_noise(ink.shape, *grain_size)
    return ink * opacity.clip(0.15, 1)


def _add_blots(ink: np.ndarray) -> np.ndarray:
    """Add blots, punched holes and speck clusters: hard negatives that resemble short words."""
    blots = np.zeros(ink.shape, np.uint8)
    for _ in range(random.randint(1, 3 + ink.size // 6000)):
        cluster_center = random.randint(ink.shape[::-1])
        blot_count = random.choice([1, 1, 2, 3, 5, 8])
        offsets = random.normal(0, random.uniform(1.5, 7, 2), (blot_count, 2)) * (blot_count > 1)
        log_radii = random.uniform(-0.7, 2 if blot_count == 1 else 0.6, (blot_count, 1))
        radii = np.exp(log_radii + random.normal(0, 0.3, (blot_count, 2)))
        cluster_radius = int((np.abs(offsets) + radii).max()) + 4
        left, top = np.maximum(cluster_center - cluster_radius, 0)
        right, bottom = cluster_center + cluster_radius
        if ink[top:bottom, left:right].mean() < MAX_INK_UNDER_BLOT:
            for center, axes in zip((cluster_center + offsets).tolist(), (2 * radii).tolist()):
                ellipse = center, axes, random.uniform(0, 180)
                cv2.ellipse(blots, ellipse, random.randint(80, 256), cv2.FILLED, cv2.LINE_AA)
    texture = 1 + random.uniform(0, 0.5) * sample_smooth_noise(ink.shape, 2, 2)
    return np.maximum(ink, (blots / np.float32(255) * texture).clip(0, 1))


def _add_bleed_through(ink: np.ndarray) -> np.ndarray:
    """Add a faint mirror image, as if the reverse side of the sheet were visible."""
    reverse_side = cv2.blur(np.roll(ink[:, ::-1], random.randint(40), 0), (3, 3))
    return np.maximum(ink, random.uniform(0.04, 0.14) * reverse_side)


def _sample_illumination(shape: tuple[int, ...]) -> np.ndarray:
    """Sample an (H, W) gain that simulates uneven lighting, folds and paper grain."""
    variation = random.uniform(0, 0.1) * sample_smooth_noise(shape, *random.uniform(15, 120, 2))
    variation += random.uniform(0, 0.04) * sample_smooth_noise(shape, 1.5, 1.5)
    return random.uniform(0.65, 1) + variation


@TRANSFORMS.register_module()
class RandomScan(BaseTransform):
    """Simulates printing and scanning on a crop of a document page, in grayscale.

    It applies a random subset of binarization, faded ink, blots, specks, bleed-through and uneven
    lighting, and increases the label margin to cover the spread ink. Crops with a median gray
    level below 150 are not changed.

    Args:
        prob: Probability of degrading a crop.
    """

    def __init__(self, prob: float = 0.5) -> None:
        self.prob = prob

    def transform(self, results: Results) -> Results:
        gray = cv2.cvtColor(results["img"], cv2.COLOR_BGR2GRAY)
        if random.rand() > self.prob or np.median(gray[::8, ::8]) < MIN_PAPER_GRAY_LEVEL:
            return results
        paper = cv2.morphologyEx(gray, cv2.MORPH_CLOSE, np.ones((21, 21)))
        ink = (paper - gray).astype(np.float32)
        ink /= max(ink.max(), MIN_INK_CONTRAST)
        if random.rand() < PHOTOCOPY_PROB:
            ink = _simulate_photocopy(ink)
        else:
            ink = cv2.GaussianBlur(ink, (3, 3), 0.6) ** 0.7
        if random.rand() < FADING_PROB:
            ink = _add_fading(ink)
        if random.rand() < BLOT_PROB:
            ink = _add_blots(ink)
        if random.rand() < BLEED_THROUGH_PROB:
            ink = _add_bleed_through(ink)
        scanned = paper * (1 - random.uniform(0.55, 1) * ink)
        if random.rand() < UNEVEN_LIGHTING_PROB:
            scanned *= _sample_illumination(gray.shape)
        image = cv2.cvtColor(cv2.convertScaleAbs(scanned), cv2.COLOR_GRAY2BGR)
        return results | dict(img=image, margin=results.get("margin", 0) + INK_SPREAD_RATIO)
