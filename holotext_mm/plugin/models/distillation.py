"""Online knowledge distillation from one detector with a CoreHead into others."""

from typing import Any

import torch
import torch.nn.functional as F
from mmengine.model import BaseModel
from mmocr.registry import MODELS
from torch import Tensor, nn

from holotext_mm.errors import InputError
from holotext_mm.method.cores import targets as kernel_targets
from holotext_mm.method.maps import SHRINK_RATIO
from holotext_mm.method.validation import check_range
from holotext_mm.plugin.models.heads import CoreHead
from holotext_mm.plugin.models.kernel_loss import SMOOTH_L1_BETA, compute_patch_error
from holotext_mm.plugin.models.loss_terms import (
    SamplesOrTargets,
    check_targets,
    compute_cross_entropy,
    compute_weighted_mean,
    stack_targets,
)
from holotext_mm.plugin.models.maps import TensorMaps

NEAR_TEXT_PROBABILITY = 0.1  # A pixel is near text if either network predicts more than this.
BACKGROUND_WEIGHT = 0.02  # The weight of all other pixels.
MIN_KERNEL_PROBABILITY = 0.2  # Below it, the teacher's margins and angles are not supervised.
PATCH_ERROR_WEIGHT = 3  # Extra weight where the student splits, merges, misses or adds a kernel.
TARGET_STRIDE = CoreHead.STRIDE // 2


def _double_resolution(maps: Tensor) -> Tensor:
    return F.interpolate(maps[:, None], scale_factor=2.0)[:, 0]


def _dilate_maps(maps: Tensor, kernel_size: int) -> Tensor:
    return F.max_pool2d(maps[:, None], kernel_size, 1, kernel_size // 2)[:, 0]


def _find_pixels_near_text(logits: Tensor, teacher_probability: Tensor, kernel_size: int) -> Tensor:
    dilated = _dilate_maps(teacher_probability, kernel_size)
    return torch.maximum(dilated, logits.detach().sigmoid()) > NEAR_TEXT_PROBABILITY


def _compute_divergence(logits: Tensor, teacher_logits: Tensor, weight: Tensor) -> Tensor:
    """Return the weighted mean of the Bernoulli KL divergence from teacher to student."""
    target = teacher_logits.sigmoid()
    entropy = compute_cross_entropy(teacher_logits, target)
    return compute_weighted_mean(compute_cross_entropy(logits, target) - entropy, weight)


def _compute_smooth_l1(prediction: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    error = F.smooth_l1_loss(prediction, target, reduction="none", beta=SMOOTH_L1_BETA)
    return compute_weighted_mean(error, weight)


def _compute_instance_weights(teacher: TensorMaps, level: str) -> Tensor:
    """Return pixel weights that favor small text and sparse crops, as those of CoreTargets do."""
    text_height = teacher[f"{level}_margin"].exp() / SHRINK_RATIO
    height_weight = kernel_targets.REFERENCE_HEIGHT / text_height
    height_weight = height_weight.clamp(*kernel_targets.HEIGHT_WEIGHT_RANGE)
    max_coverage = kernel_targets.MAX_KERNEL_COVERAGE
    coverage = teacher[level].sigmoid().mean((1, 2), keepdim=True)
    density_weight = (max_coverage / coverage.clamp(min=max_coverage)).sqrt()
    return _double_resolution(height_weight) * density_weight


def compute_distillation_losses(student: TensorMaps, teacher: TensorMaps) -> dict[str, Tensor]:
    """Compare the outputs of two CoreHeads.

    Args:
        student: The student's (N, h, w) float32 maps before activation, by name.
        teacher: The teacher's, of the same shapes.

    Returns:
        One unweighted scalar for each term of CoreLoss. All are 0 if the maps are equal.
    """
    region = teacher["region"].sigmoid()
    weight = _find_pixels_near_text(student["region"], region, 3) + BACKGROUND_WEIGHT
    losses = dict(
        region=_compute_divergence(student["region"], teacher["region"], weight), margin=0
    )

    kernel_weights = {}
    for level in ("word", "line"):
        kernel = teacher[level].sigmoid()
        instance_weight = _compute_instance_weights(teacher, level)
        error_weight = 1 + PATCH_ERROR_WEIGHT * compute_patch_error(student[level].detach(), kernel)
        weight = _find_pixels_near_text(student[level], kernel, 5) * instance_weight * error_weight
        weight = weight + BACKGROUND_WEIGHT
        losses[level] = _compute_divergence(student[level], teacher[level], weight)

        kernel_weights[level] = kernel * (kernel > MIN_KERNEL_PROBABILITY) * instance_weight
        weight = F.avg_pool2d(kernel_weights[level], 2)
        weight = weight + kernel_targets.BASE_MARGIN_WEIGHT * (region > 0.5)
        margin_name = f"{level}_margin"
        losses["margin"] += _compute_smooth_l1(student[margin_name], teacher[margin_name], weight)

    weight = _dilate_maps(kernel_weights["word"], 3)
    losses["char"] = _compute_divergence(student["char"], teacher["char"], weight)

    weight = F.avg_pool2d(torch.maximum(kernel_weights["word"], kernel_weights["line"]), 2)
    losses["angle"] = sum(
        _compute_smooth_l1(student[name], teacher[name], weight) for name in ("cos", "sin")
    )
    theta = torch.atan2(teacher["sin"], teacher["cos"]) / 2
    student_logits, teacher_logits = (
        maps["dx"] * theta.cos() + maps["dy"] * theta.sin() for maps in (student, teacher)
    )
    losses["direction"] = _compute_divergence(student_logits, teacher_logits, weight)
    return losses


def _build_detector(name: str, config: dict[str, Any]) -> nn.Module:
    detector = MODELS.build(config)
    if not isinstance(detector.det_head, CoreHead):
        head_type = type(detector.det_head).__name__
        raise InputError(f"Distiller: the det_head of {name} must be a CoreHead, got {head_type}")
    return detector


@MODELS.register_module()
class Distiller(BaseModel):
    """Trains student detectors on labels and on the maps of a frozen teacher.

    Every detector needs a CoreHead, and all receive the inputs of this model's data preprocessor.
    Use it with StudentCheckpointHook, which loads the initial weights and saves each student.

    Args:
        teacher: Config of the teacher.
        students: Config of each student, by name.
        label_weight: Weight of each student's own loss on the labels.
        teacher_weight: Weight of the loss on the teacher's maps.
        **kwargs: `data_preprocessor`, as in mmengine's BaseModel.
    """

    def __init__(
        self,
        teacher: dict[str, Any],
        students: dict[str, dict[str, Any]],
        label_weight: float = 0.7,
        teacher_weight: float = 2.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.data_preprocessor.outputs_stacked_targets = True  # See ReplayPreprocessor.
        self.label_weight, self.teacher_weight = label_weight, teacher_weight
        check_range(self, "label_weight", "teacher_weight")
        self.students = nn.ModuleDict(
            {name: _build_detector(name, config) for name, config in students.items()}
        )
        # A tuple hides the teacher from the optimizer, the checkpoint and `train()`.
        self._teacher = (_build_detector("teacher", teacher).eval().requires_grad_(False),)

    @property
    def teacher(self) -> nn.Module:
        """The frozen teacher."""
        return self._teacher[0]

    def init_weights(self) -> None:
        for student in self.students.values():
            student.init_weights()
        self.teacher.to(self.data_preprocessor.device)

    def forward(
        self, inputs: Tensor, data_samples: SamplesOrTargets, mode: str = "loss"
    ) -> dict[str, Tensor]:
        """Return "<student>_loss_label" and "<student>_loss_teacher" for each student."""
        if mode != "loss":
            raise InputError(
                f"Distiller: mode must be 'loss', got {mode!r}. Test a student instead"
            )
        check_targets(self, data_samples, "CoreTargets", "word")
        targets = data_samples
        if not isinstance(targets, dict):
            targets = stack_targets(targets, inputs.device, TARGET_STRIDE)
        with torch.no_grad():
            teacher_maps = _compute_float_maps(self.teacher, inputs)
            # The region loss has no weight map, so unlabeled crops get the teacher's regions.
            is_unlabeled = targets["line_weight"].amax((1, 2), keepdim=True) == 0
            teacher_region = _double_resolution((teacher_maps["region"] > 0).float())
            region = torch.where(is_unlabeled, teacher_region, targets["region"])

        losses = {}
        for name, student in self.students.items():
            maps, module_loss = _compute_float_maps(student, inputs), student.det_head.module_loss
            label_loss = sum(module_loss(maps, targets | dict(region=region)).values())
            terms = compute_distillation_losses(maps, teacher_maps)
            teacher_loss = sum(module_loss.weights[term] * loss for term, loss in terms.items())
            losses[f"{name}_loss_label"] = self.label_weight * label_loss
            losses[f"{name}_loss_teacher"] = self.teacher_weight * teacher_loss
        return losses


def _compute_float_maps(detector: nn.Module, inputs: Tensor) -> TensorMaps:
    return {name: layer.float() for name, layer in detector(inputs, mode="tensor").items()}
