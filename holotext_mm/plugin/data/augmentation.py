"""Geometric and photometric augmentation.

One affine warp and one color matrix do most of the work, which is cheap enough to run on the same
CPU core as training.
"""

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmocr.registry import TRANSFORMS
from numpy import random

from holotext_mm.data.degradation import apply_gaussian_blur, apply_jpeg_compression
from holotext_mm.method.maps import MEAN_RGB
from holotext_mm.plugin.data.instances import (
    TEXT_TYPE,
    TYPE_COUNT,
    Results,
    build_geometry_fields,
    concatenate_polygons,
    is_point_order_preserved,
    select_instances,
)
from holotext_mm.plugin.data.scan_degradation import sample_smooth_noise

MIN_TEXT_HEIGHT = 4  # In pixels. Limits how much a crop on a thin polygon is enlarged.
# Both are relative to half the side of the crop.
MAX_CENTER_OFFSET = 0.7  # From a point inside the anchor polygon.
MIN_BORDER_DISTANCE = 0.85  # From the center to the image border, which limits the padding.
MIN_WARP_SCALE = 0.6  # At smaller scales, warpAffine skips enough pixels to alias.
# In BGR. The mean is repeated so that it is chosen more often.
PADDING_COLORS = (*[MEAN_RGB[::-1]] * 3, (0, 0, 0), (255, 255, 255))

GRAYSCALE_PROB = 0.08
CHANNEL_SHUFFLE_PROB = 0.25
PIVOT_GRAY_LEVEL = 120  # Contrast changes and inversion keep this level fixed.
MAX_BRIGHTNESS_SHIFT = 25  # In gray levels, at a strength of 1.
MIN_HAZE_TRANSMISSION = 0.25  # The fraction of the contrast that haze always preserves.


def _estimate_text_height(polygon: np.ndarray) -> float:
    """Return the short side of the rectangle with the perimeter and area of an (n, 2) polygon."""
    half_perimeter = cv2.arcLength(polygon, closed=True) / 2
    discriminant = max(half_perimeter**2 / 4 - cv2.contourArea(polygon), 0)
    return max(half_perimeter / 2 - np.sqrt(discriminant), MIN_TEXT_HEIGHT)


def _select_instances_in_window(
    results: Results, top_left: np.ndarray | int, bottom_right: np.ndarray | int
) -> None:
    boxes = results["gt_bboxes"]
    overlap_mask = (boxes[:, 2:] > top_left).all(1) & (boxes[:, :2] < bottom_right).all(1)
    select_instances(results, overlap_mask)


def _downsample_for_warp(image: np.ndarray, scale: float) -> tuple[np.ndarray, int]:
    """Halve `image` until a warp by `scale` does not alias, as warpAffine has no low-pass filter.

    Returns:
        The downsampled image and the downsampling factor, a power of 2.
    """
    factor = 1
    while scale * factor < MIN_WARP_SCALE and min(image.shape[:2]) > 1:
        even_sized = image[: len(image) // 2 * 2, : image.shape[1] // 2 * 2]
        image = cv2.resize(even_sized, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        factor *= 2
    return image, factor


@TRANSFORMS.register_module()
class RandomTextCrop(BaseTransform):
    """Scales, rotates, shears and crops the image and its labels in one affine warp.

    Args:
        size: Side of the square crop, in pixels.
        longest_side: The base scale gives the image's longest side this length, in pixels.
            With None, the base scale is 1.
        on_text_prob: Probability of positioning the crop on a random word. Other crops are
            positioned uniformly.
        text_height: Target text height, in pixels. The scale of a crop on a word moves a random
            10% to 100% of the way, on a log scale, towards giving that word this height.
        scale_jitter: Standard deviation of the logarithm of the scale.
        aspect_jitter: Standard deviation of the logarithm of the aspect ratio.
        rotation_steps: Number of evenly spaced angles in 360 degrees for `rotation_prob`.
        rotation_prob: Probability of rotating by one of the `rotation_steps` angles.
        max_tilt: Largest additional rotation, in degrees. Small angles are the most likely.
        shear: Standard deviation of the horizontal shear, as a slope.
        on_errors: Probability of positioning the crop on a hard example, in images for which
            `TextDataset.errors` lists some. It takes precedence over `on_text_prob`.
        rot90_prob: Probability of rotating by 90, 180 or 270 degrees, as scanned pages often are.
            This and `rotation_prob` are mutually exclusive, so their sum should be at most 1.
        no_resample_prob: Probability of disabling `text_height`, `scale_jitter`, `aspect_jitter`,
            `shear` and `max_tilt` for a crop, which preserves the exact pixels of a screenshot.
    """

    def __init__(
        self,
        size: int,
        longest_side: int | None = None,
        on_text_prob: float = 0.75,
        text_height: float | None = None,
        scale_jitter: float = 0.0,
        aspect_jitter: float = 0.0,
        rotation_steps: int = 36,
        rotation_prob: float = 1.0,
        max_tilt: float = 0.0,
        shear: float = 0.0,
        on_errors: float = 0.6,
        rot90_prob: float = 0.0,
        no_resample_prob: float = 0.0,
    ) -> None:
        self.size = size
        self.longest_side = longest_side
        self.on_text_prob = on_text_prob
        self.text_height = text_height
        self.scale_jitter = scale_jitter
        self.aspect_jitter = aspect_jitter
        self.rotation_steps = rotation_steps
        self.rotation_prob = rotation_prob
        self.max_tilt = max_tilt
        self.shear = shear
        self.on_errors = on_errors
        self.rot90_prob = rot90_prob
        self.no_resample_prob = no_resample_prob

    def _sample_anchor_polygon(self, results: Results) -> np.ndarray | None:
        """Sample the (n, 2) polygon to position the crop on, or None for a uniform position."""
        hard_examples = results.get("errors")
        if hard_examples and random.rand() < self.on_errors:
            return np.float32(hard_examples[random.randint(len(hard_examples))]).reshape(-1, 2)
        word_mask = (results["gt_bboxes_labels"] % TYPE_COUNT == TEXT_TYPE) & ~results["gt_ignored"]
        if word_mask.any() and random.rand() < self.on_text_prob:
            return results["gt_polygons"][random.choice(np.flatnonzero(word_mask))].reshape(-1, 2)
        return None

    def _sample_center_and_scale(
        self, results: Results, resample: bool
    ) -> tuple[np.ndarray, float]:
        """Sample the crop's (x, y) center in image coordinates, and its scale."""
        image_size = np.array(results["img"].shape[1::-1])
        scale = self.longest_side / image_size.max() if self.longest_side else 1.0
        anchor = self._sample_anchor_polygon(results)
        if anchor is not None and self.text_height and resample:
            scaled_height = _estimate_text_height(anchor) * scale
            scale *= (self.text_height / scaled_height) ** random.uniform(0.1, 1)
        scale *= np.exp(random.normal(0, self.scale_jitter * resample))
        half_side = self.size / scale / 2
        if anchor is None:
            center = random.rand(2) * image_size
        else:
            anchor_point = random.dirichlet(np.ones(len(anchor))) @ anchor
            offset = random.uniform(-MAX_CENTER_OFFSET, MAX_CENTER_OFFSET, 2) * half_side
            center = anchor_point + offset
        border = np.minimum(MIN_BORDER_DISTANCE * half_side, image_size / 2)
        # With an integer center, an unscaled crop is an exact copy and keeps small text sharp.
        return center.clip(border, image_size - border).round(), scale

    def _sample_linear_map(self, scale: float, resample: bool) -> np.ndarray:
        """Sample the (2, 2) matrix that stretches, shears, rotates and scales the image."""
        angle = random.triangular(-1, 0, 1) * self.max_tilt * resample
        rotation_sample = random.rand()
        if rotation_sample < self.rotation_prob:
            angle += random.randint(self.rotation_steps) * 360 / self.rotation_steps
        elif rotation_sample < self.rotation_prob + self.rot90_prob:
            angle += 90 * random.randint(1, 4)
        log_aspect = random.normal(0, self.aspect_jitter * resample)
        axis_scales = np.exp(log_aspect * np.array([0.5, -0.5]))
        shear_matrix = np.array([[1, random.normal(0, self.shear * resample)], [0, 1]])
        return cv2.getRotationMatrix2D((0, 0), angle, scale)[:, :2] @ shear_matrix * axis_scales

    def transform(self, results: Results) -> Results:
        is_ordered = is_point_order_preserved(results)
        resample = not self.no_resample_prob or random.rand() > self.no_resample_prob
        center, scale = self._sample_center_and_scale(results, resample)
        linear_map = self._sample_linear_map(scale, resample)
        translation = self.size / 2 - linear_map @ center

        # Process only the pixels and labels in the crop's bounding box, padded for interpolation.
        half_extent = np.abs(np.linalg.inv(linear_map)).sum(1) * self.size / 2 + 2 + 4 / scale
        top_left = np.maximum(center - half_extent, 0).astype(int)
        bottom_right = (center + half_extent).astype(int) + 1
        window = results["img"][top_left[1] : bottom_right[1], top_left[0] : bottom_right[0]]
        _select_instances_in_window(results, top_left, bottom_right)

        window, factor = _downsample_for_warp(window, scale)
        window_map = linear_map * factor
        # OpenCV's coordinates refer to pixel centers, and polygon coordinates to pixel corners.
        window_translation = translation + linear_map @ top_left + window_map.sum(1) / 2 - 0.5
        warp_matrix = np.column_stack([window_map, window_translation])
        shape = (self.size, self.size)
        padding_color = PADDING_COLORS[random.choice(len(PADDING_COLORS))]
        image = cv2.warpAffine(window, warp_matrix, shape, borderValue=padding_color)

        points, start_indices = concatenate_polygons(results["gt_polygons"])
        warped_points = (points @ linear_map.T + translation).astype(np.float32)
        results |= build_geometry_fields(warped_points, start_indices)
        _select_instances_in_window(results, 0, self.size)
        ordered_polygons = results["gt_polygons"] if is_ordered else None
        return results | dict(img=image, img_shape=shape, ordered_polygons=ordered_polygons)


def sample_color_matrices(
    count: int, strength: float = 1.0, invert_prob: float = 0.05
) -> np.ndarray:
    """Sample affine color transforms: saturation, tint, contrast, channel order and brightness.

    Args:
        count: Number of transforms.
        strength: Multiplier of the ranges of saturation, tint, contrast and brightness.
        invert_prob: Probability that a transform also inverts the colors.

    Returns:
        (count, 3, 4) matrices for pixel values in [0, 255]. The last column is the offset.
    """
    saturation_jitter, contrast, brightness = random.uniform(-1, 1, (3, count, 1, 1)) * strength
    grayscale_sample, shuffle_sample, invert_sample = random.rand(3, count, 1, 1)
    saturation = (1 + saturation_jitter / 2) * (grayscale_sample > GRAYSCALE_PROB)
    matrices = saturation * np.eye(3) + (1 - saturation) / 3
    tint = random.normal(0, 0.05 * strength, (count, 3, 1))
    matrices *= np.exp(0.35 * contrast + tint)
    # Where all sort keys are 0, the stable sort keeps the channel order.
    sort_keys = random.rand(count, 3, 1) * (shuffle_sample < CHANNEL_SHUFFLE_PROB)
    matrices = np.take_along_axis(matrices, sort_keys.argsort(1, kind="stable"), 1)
    matrices = matrices * np.where(invert_sample < invert_prob, -1, 1)
    output_pivot = PIVOT_GRAY_LEVEL + MAX_BRIGHTNESS_SHIFT * brightness
    offsets = output_pivot - PIVOT_GRAY_LEVEL * matrices.sum(2, keepdims=True)
    return np.concatenate([matrices, offsets], 2)


def _add_haze(image: np.ndarray) -> np.ndarray:
    """Blend `image` with one gray level, uniformly or in patches."""
    patches = sample_smooth_noise(image.shape, *random.uniform(50, 200, 2)) * random.uniform(0, 0.5)
    mean_transmission = random.uniform(MIN_HAZE_TRANSMISSION, 0.7)
    transmission = (mean_transmission + patches).clip(MIN_HAZE_TRANSMISSION, 1)
    haze = np.full_like(image, random.choice([0, 255, random.randint(256)]))
    return cv2.blendLinear(image, haze, transmission, 1 - transmission)


@TRANSFORMS.register_module()
class RandomLook(BaseTransform):
    """Photometric augmentation: color jitter, then optional blur, haze and JPEG compression.

    At any strength, the color jitter converts 8% of the crops to grayscale and shuffles the
    channels of 25%.

    Args:
        strength: Multiplier of the ranges of saturation, tint, contrast and brightness.
        invert_prob: Probability of inverting the colors.
        blur_prob: Probability of a Gaussian blur that simulates defocus or motion, with a sigma
            of 0.3 to 1.4 pixels on each axis.
        jpeg_prob: Probability of JPEG compression at a quality of 30 to 89.
        haze_prob: Probability of blending with one gray level, which simulates shadow, haze or
            glare. At least a quarter of the contrast remains.
    """

    def __init__(
        self,
        strength: float = 1.0,
        invert_prob: float = 0.05,
        blur_prob: float = 0.1,
        jpeg_prob: float = 0.0,
        haze_prob: float = 0.0,
    ) -> None:
        self.strength = strength
        self.invert_prob = invert_prob
        self.blur_prob = blur_prob
        self.jpeg_prob = jpeg_prob
        self.haze_prob = haze_prob

    def transform(self, results: Results) -> Results:
        (color_matrix,) = sample_color_matrices(1, self.strength, self.invert_prob)
        image = cv2.transform(results["img"], color_matrix)
        if random.rand() < self.blur_prob:
            sigma_x, sigma_y = random.uniform(0.3, 1.4, 2)
            image = apply_gaussian_blur(image, sigma_x, sigma_y, kernel_size=7)
        if self.haze_prob and random.rand() < self.haze_prob:
            image = _add_haze(image)
        if random.rand() < self.jpeg_prob:
            image = apply_jpeg_compression(image, quality=random.randint(30, 90))
        return results | dict(img=image)
