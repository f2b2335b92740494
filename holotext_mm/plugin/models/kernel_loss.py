"""The bundled models' loss. It is computed in float32, and is finite on a batch without text."""

import torch
import torch.nn.functional as F
from mmocr.registry import MODELS
from torch import Tensor, nn

from holotext_mm.method.cores.targets import apply_predicted_chars
from holotext_mm.method.validation import check_range
from holotext_mm.plugin.models.loss_terms import (
    SamplesOrTargets,
    StackedTargets,
    check_targets,
    compute_cross_entropy,
    compute_weighted_mean,
    merge_term_weights,
    stack_targets,
)
from holotext_mm.plugin.models.maps import TensorMaps

DEFAULT_TERM_WEIGHTS = dict(
    word=1, line=0.7, region=0.3, char=1, margin=0.6, angle=0.4, direction=0.15
)
NEGATIVES_PER_POSITIVE = 3  # The ratio of hard negative mining.
MIN_NEGATIVE_FRACTION = 0.02  # At least this fraction of all pixels is mined, even without text.
THRESHOLD_SAMPLE_SIZE = 8000  # Pixels. Enough to estimate the mining threshold.
EXCLUDED_LOGIT = -1e4  # Ranks a pixel below every candidate for mining.
SMOOTH_L1_BETA = 0.05
MIN_UPRIGHT_COSINE = 0.7  # Text within about 45 degrees of horizontal counts as upright.


def compute_patch_error(logits: Tensor, target: Tensor) -> Tensor:
    """Return the morphological opening of the absolute error by a 2x2 square.

    A split, a merge, a miss or a false positive covers at least 2x2 cells and keeps its error. A
    boundary that is off by one cell, as happens on every text kernel, gets 0.

    Args:
        logits: (N, h, w) predictions.
        target: (N, h, w) targets in [0, 1].

    Returns:
        (N, h, w) errors in [0, 1].
    """
    error = (logits.sigmoid() - target).abs()
    eroded = torch.minimum(error[:, 1:], error[:, :-1])
    eroded = F.pad(torch.minimum(eroded[..., 1:], eroded[..., :-1]), (1, 1, 1, 1))
    dilated = torch.maximum(eroded[:, 1:], eroded[:, :-1])
    return torch.maximum(dilated[..., 1:], dilated[..., :-1])


def _select_hard_pixels(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """Return a mask of the positive pixels and the negative pixels with the highest logits."""
    is_positive = target > 0
    negative_logits = logits.masked_fill(is_positive | (weight == 0), EXCLUDED_LOGIT).flatten()
    # An odd step does not keep sampling the same columns of a map of even width.
    sampled_logits = negative_logits[:: max(len(negative_logits) // THRESHOLD_SAMPLE_SIZE, 1) | 1]
    positive_fraction = (is_positive & (weight > 0)).float().mean()
    negative_fraction = (NEGATIVES_PER_POSITIVE * positive_fraction).clamp(MIN_NEGATIVE_FRACTION, 1)
    rank = ((len(sampled_logits) - 1) * (1 - negative_fraction)).long()
    # Unlike `kthvalue`, this does not synchronize with the GPU.
    threshold = sampled_logits.sort().values.gather(0, rank[None])
    return is_positive | (logits >= threshold)


def compute_segmentation_loss(
    logits: Tensor, target: Tensor, weight: Tensor, focus: float = 0
) -> Tensor:
    """Return cross-entropy with hard negative mining, plus Dice loss.

    Args:
        logits: (N, h, w) predictions.
        target: (N, h, w) targets in [0, 1].
        weight: (N, h, w) pixel weights. 0 ignores a pixel.
        focus: The cross-entropy weight is multiplied by 1 + `focus` * `compute_patch_error`.
    """
    with torch.no_grad():
        mined_weight = weight * _select_hard_pixels(logits, target, weight)
        if focus:
            mined_weight = mined_weight * (1 + focus * compute_patch_error(logits, target))
    probability = logits.sigmoid() * weight
    intersection = (probability * target).sum()
    total_area = probability.sum() + (weight * target).sum()
    cross_entropy = compute_weighted_mean(compute_cross_entropy(logits, target), mined_weight)
    return cross_entropy + 1 - (2 * intersection + 1) / (total_area + 1)


def _halve_resolution(maps: Tensor) -> Tensor:
    return F.avg_pool2d(maps, 2)


def compute_regression_loss(prediction: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """Return the smooth L1 loss of an (N, h, w) prediction for (N, 2h, 2w) targets and weights."""
    pooled_weight = _halve_resolution(weight)
    pooled_target = _halve_resolution(target * weight) / pooled_weight.clamp(min=1e-6)
    error = F.smooth_l1_loss(prediction, pooled_target, reduction="none", beta=SMOOTH_L1_BETA)
    return compute_weighted_mean(error, pooled_weight)


@MODELS.register_module()
class CoreLoss(nn.Module):
    """The loss for CoreHead: segmentation of text kernels, and regression of margins and angles.

    The training pipeline must end in CoreTargets and PackTextTargets.

    Args:
        weights: Overrides for the weights of the terms, which are word 1, line 0.7, region 0.3,
            char 1, margin 0.6, angle 0.4 and direction 0.15.
        focus: Extra weight on errors that change which words and lines are detected (splits,
            merges, misses and false positives). The maximum pixel weight is 1 + `focus`.
        rotated_weight: Weight in the direction term of text that is rotated by more than about 45
            degrees, relative to upright text. Values above 1 keep the model from always predicting
            "upright".
    """

    NEEDS = ("region", "word", "line", "char", "word_margin", "line_margin", "cos", "sin")

    def __init__(
        self,
        weights: dict[str, float] | None = None,
        focus: float = 0.0,
        rotated_weight: float = 1.0,
    ) -> None:
        super().__init__()
        self.focus, self.rotated_weight = focus, rotated_weight
        check_range(self, "focus", "rotated_weight")
        self.weights = merge_term_weights(DEFAULT_TERM_WEIGHTS, weights)

    def forward(self, maps: TensorMaps, samples: SamplesOrTargets) -> dict[str, Tensor]:
        """Return the weighted scalar "loss_<term>" for each term."""
        check_targets(self, samples, "CoreTargets", "word")
        maps = {name: layer.float() for name, layer in maps.items()}
        targets = self._build_targets(samples, maps["char"])

        losses = {}
        region_target = _halve_resolution(targets["region"])
        losses["region"] = compute_segmentation_loss(
            maps["region"], region_target, torch.ones_like(region_target)
        )
        losses["char"] = compute_weighted_mean(
            compute_cross_entropy(maps["char"], targets["char"]), targets["char_weight"]
        )
        losses["margin"] = 0
        for level in ("word", "line"):
            losses[level] = compute_segmentation_loss(
                maps[level], targets[level], targets[f"{level}_weight"], self.focus
            )
            margin_name = f"{level}_margin"
            losses["margin"] += compute_regression_loss(
                maps[margin_name], targets[margin_name], targets[f"{margin_name}_weight"]
            )
        kernel_weight = torch.maximum(
            targets["line"] * targets["line_weight"], targets["word"] * targets["word_weight"]
        )
        losses["angle"] = sum(
            compute_regression_loss(maps[name], function(2 * targets["theta"]), kernel_weight)
            for name, function in (("cos", torch.cos), ("sin", torch.sin))
        )
        losses["direction"] = self._compute_direction_loss(maps, targets, kernel_weight)
        return {f"loss_{name}": self.weights[name] * loss for name, loss in losses.items()}

    def _build_targets(self, samples: SamplesOrTargets, char_logits: Tensor) -> TensorMaps:
        """Stack the targets, after replacing estimated character positions with predicted ones."""
        if isinstance(samples, StackedTargets):
            for index, words in enumerate(samples.transcribed):  # These tensors are on the CPU.
                char_maps = {name: samples[name][index].numpy() for name in ("char", "char_weight")}
                char_heatmap = char_logits[index].detach().sigmoid().numpy()
                apply_predicted_chars(char_maps, char_heatmap, words, samples.stride)
        if isinstance(samples, dict):
            return samples
        stride = samples[0].batch_input_shape[0] // char_logits.shape[1]
        for sample, char_heatmap in zip(samples, char_logits.detach().sigmoid().cpu().numpy()):
            apply_predicted_chars(sample.gt_maps, char_heatmap, sample.transcribed, stride)
        return stack_targets(samples, char_logits.device, stride)

    def _compute_direction_loss(
        self, maps: TensorMaps, targets: TensorMaps, kernel_weight: Tensor
    ) -> Tensor:
        """Return the logistic loss of the reading direction.

        The projection of (dx, dy) onto the true reading direction is the logit that the text reads
        in that direction and not in the opposite one.
        """
        theta = targets["theta"][:, ::2, ::2]
        weight = (kernel_weight * targets["directed"])[:, ::2, ::2]
        weight = weight * torch.where(theta.cos() > MIN_UPRIGHT_COSINE, 1, self.rotated_weight)
        direction_logit = maps["dx"] * theta.cos() + maps["dy"] * theta.sin()
        return compute_weighted_mean(F.softplus(-direction_logit), weight)
