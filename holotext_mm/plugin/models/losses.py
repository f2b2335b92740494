"""The loss of both papers. It is computed in float32, and is finite on a batch without text."""

import torch
from mmocr.registry import MODELS
from torch import Tensor, nn

from holotext_mm.method.validation import check_range
from holotext_mm.plugin.models.loss_terms import (
    SamplesOrTargets,
    check_targets,
    compute_cross_entropy,
    compute_weighted_mean,
    merge_term_weights,
    stack_targets,
)
from holotext_mm.plugin.models.maps import TensorMaps, resize_maps


@MODELS.register_module()
class HolisticLoss(nn.Module):
    """Eq. 7 to 9 of Yao et al., and with `side_weight`, Eq. 1 of Wang et al.

    The training pipeline must end in HolisticTargets and PackTextTargets.

    Args:
        weights: Overrides for the weights (the paper's lambdas) of the terms "region", "char" and
            "orientation", which are 1/3 each.
        max_beta: Upper limit on beta, the class weight of text pixels, in [0.5, 1]. The papers use
            the fraction of background pixels. That is near 0.99, which inflates the predicted
            regions, and it is 1 on a crop without text, which then has no gradient.
        side_weight: Weight of the side outputs' loss, relative to that of the fused map. 0
            disables deep supervision.
    """

    NEEDS = ("region",)

    def __init__(
        self,
        weights: dict[str, float] | None = None,
        max_beta: float = 0.7,
        side_weight: float = 0.0,
    ) -> None:
        super().__init__()
        self.max_beta, self.side_weight = max_beta, side_weight
        check_range(self, "max_beta", low=0.5, high=1)
        check_range(self, "side_weight")
        default_weights = dict(region=1 / 3, char=1 / 3, orientation=1 / 3)
        self.weights = merge_term_weights(default_weights, weights)

    def balanced_cross_entropy(self, logits: Tensor, target: Tensor, valid: Tensor) -> Tensor:
        """Compute Eq. 8, summed over the channels of `logits`.

        Args:
            logits: (N, C, H, W) predictions.
            target: (N, 1, H, W), 1 on positive pixels and 0 elsewhere.
            valid: (N, 1, H, W), 0 on ignored pixels and 1 elsewhere.
        """
        background_fraction = 1 - compute_weighted_mean(target, valid)
        beta = background_fraction.clamp(1 - self.max_beta, self.max_beta)
        weight = valid * (beta * target + (1 - beta) * (1 - target))
        cross_entropy = compute_cross_entropy(logits, target.expand_as(logits))
        return compute_weighted_mean(cross_entropy, weight)

    def forward(self, maps: TensorMaps, samples: SamplesOrTargets) -> dict[str, Tensor]:
        """Return the weighted scalar "loss_<term>" for each term whose map the head predicts."""
        check_targets(self, samples, "HolisticTargets", "valid")
        device = maps["region"].device
        targets = samples if isinstance(samples, dict) else stack_targets(samples, device)
        targets = {name: target[:, None] for name, target in targets.items()}
        valid = targets["valid"]
        size = valid.shape[2:]
        losses = {}
        for name, term_weight in self.weights.items():
            if name not in maps:
                continue
            fused_output = resize_maps(maps[name].float()[:, None], size)
            if name == "orientation":  # Eq. 9.
                error = torch.sin(torch.pi * (fused_output - targets[name])).abs()
                loss = compute_weighted_mean(error, targets["region"])
            else:
                loss = self.balanced_cross_entropy(fused_output, targets[name], valid)
                if self.side_weight:
                    side_outputs = resize_maps(maps[f"{name}_sides"].float(), size)
                    side_loss = self.balanced_cross_entropy(side_outputs, targets[name], valid)
                    loss = loss + self.side_weight * side_loss
            losses[f"loss_{name}"] = term_weight * loss
        return losses
