"""An optimizer that combines Muon and AdamW."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from mmocr.registry import OPTIMIZERS
from torch import Tensor

# Coefficients of Muon's Newton-Schulz polynomial in the Gram matrix.
CONSTANT_TERM, LINEAR_TERM, QUADRATIC_TERM = 3.4445, -4.7750, 2.0315
NEWTON_SCHULZ_STEPS = 5
MIN_MUON_CHANNELS = 16  # A weight with fewer input or output channels is updated by AdamW.
ADAM_BETA2 = 0.99
ADAM_BETA2_COMPLEMENT = 0.01  # A literal, because 1 - 0.99 rounds to a different float.
ADAM_EPSILON = 1e-8

# Parameters that are updated together, each with its parameter group.
ParameterBatch = list[tuple[Tensor, dict[str, Any]]]


def compute_whitening_matrices(grams: Tensor) -> Tensor:
    """Compute the matrices W that bring the singular values of `W @ M` close to 1.

    The Newton-Schulz iteration runs on Gram matrices, because they are small and matrices of
    different widths can be batched.

    Args:
        grams: (n, k, k) products `M @ M.T`.

    Returns:
        (n, k, k) whitening matrices.
    """
    squared_norms = grams.diagonal(dim1=1, dim2=2).sum(1)[:, None, None] + 1e-24
    grams, product = grams / squared_norms, None
    for remaining_steps in reversed(range(NEWTON_SCHULZ_STEPS)):
        polynomial = torch.baddbmm(grams, grams, grams, beta=LINEAR_TERM, alpha=QUADRATIC_TERM)
        polynomial.diagonal(dim1=1, dim2=2).add_(CONSTANT_TERM)
        product = polynomial if product is None else polynomial @ product
        if remaining_steps:
            grams = polynomial @ grams @ polynomial
    return product / squared_norms.sqrt()


def orthogonalize_in_bfloat16(matrix: Tensor) -> Tensor:
    """Iterate on `matrix` itself, because the Gram form diverges under bfloat16 rounding."""
    estimate = (matrix / (matrix.norm() + 1e-12)).bfloat16()
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = estimate @ estimate.T
        polynomial = torch.addmm(gram, gram, gram, beta=LINEAR_TERM, alpha=QUADRATIC_TERM)
        estimate = torch.addmm(estimate, polynomial, estimate, beta=CONSTANT_TERM)
    return estimate


def _view_as_wide_matrix(tensor: Tensor) -> Tensor:
    """Return a 2-D view with no more rows than columns.

    Columns stay in memory order, which does not affect orthogonalization.
    """
    row_count = len(tensor)
    column_count = tensor.numel() // row_count
    matrix = tensor.as_strided((row_count, column_count), (column_count, 1))
    return matrix if row_count <= column_count else matrix.T


def _get_gram_size(parameter: Tensor) -> int:
    """Return the side of the Gram matrix of a Muon parameter, or 0 for an AdamW parameter."""
    if parameter.ndim < 2 or min(parameter.shape[:2]) < MIN_MUON_CHANNELS:
        return 0
    return min(len(parameter), parameter.numel() // len(parameter))


def _build_initial_state(parameter: Tensor, uses_muon: bool) -> dict[str, Any]:
    """Build the optimizer state of one parameter. Checkpoints store these keys."""
    state = dict(step=0, mean=torch.zeros_like(parameter))
    if not uses_muon:
        return state | dict(square=torch.zeros_like(parameter))
    default_init_rms = (3 * parameter[0].numel()) ** -0.5
    return state | dict(rms=parameter.square().mean().sqrt().item() or default_init_rms)


@OPTIMIZERS.register_module()
class MuonAdamW(torch.optim.Optimizer):
    """Muon for weights with at least 16 input and output channels, and AdamW for all others.

    Muon is SGD with momentum in which each matrix update is orthogonalized. Here the update is
    proportional to the RMS that a weight had at the first step, so one learning rate suits
    pretrained layers of any scale. For an all-zero weight, the RMS of PyTorch's default
    initialization is used.

    Args:
        params: The parameters or parameter groups, which mmengine supplies.
        lr: AdamW's learning rate.
        muon_ratio: Muon's learning rate divided by `lr`. One step changes a weight by
            `muon_ratio * lr` times its initial RMS.
        weight_decay: Decoupled weight decay, multiplied by the learning rate at each step.
            One-dimensional parameters do not decay.
        momentum: Muon's momentum and AdamW's first beta.
        bfloat16: Orthogonalize in bfloat16, which halves the time of an optimizer step on
            processors with bfloat16 instructions.
    """

    def __init__(
        self,
        params: Iterable[Any],
        lr: float,
        muon_ratio: float = 5.0,
        weight_decay: float = 0.0,
        momentum: float = 0.9,
        bfloat16: bool = False,
    ) -> None:
        self.bfloat16 = bfloat16
        defaults = dict(lr=lr, muon_ratio=muon_ratio, weight_decay=weight_decay, momentum=momentum)
        super().__init__(params, defaults)

    @torch.no_grad()
    def step(self, closure: None = None) -> None:
        # Tensors are updated in batches: on a GPU, the launch overhead exceeds the kernel time.
        batches: dict[tuple[int, float], ParameterBatch] = defaultdict(list)
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is None:
                    continue
                state, gram_size = self.state[parameter], _get_gram_size(parameter)
                if not state:
                    state.update(_build_initial_state(parameter, uses_muon=gram_size > 0))
                state["step"] += 1
                batches[gram_size, group["momentum"]].append((parameter, group))
        for (gram_size, momentum), batch in batches.items():
            gradients = [parameter.grad for parameter, _ in batch]
            first_moments = [self.state[parameter]["mean"] for parameter, _ in batch]
            torch._foreach_lerp_(first_moments, gradients, 1 - momentum)
            if gram_size:
                nesterov_directions = torch._foreach_lerp(gradients, first_moments, momentum)
                self._apply_muon_update(batch, nesterov_directions)
            else:
                self._apply_adamw_update(batch, gradients, first_moments)

    def _apply_muon_update(self, batch: ParameterBatch, directions: list[Tensor]) -> None:
        matrices = [_view_as_wide_matrix(direction) for direction in directions]
        if self.bfloat16:
            updates = map(orthogonalize_in_bfloat16, matrices)
        else:
            grams = torch.stack([matrix @ matrix.T for matrix in matrices])
            updates = map(torch.matmul, compute_whitening_matrices(grams), matrices)
        for (parameter, group), update in zip(batch, updates):
            learning_rate = group["lr"] * group["muon_ratio"]
            # A wide matrix with orthonormal rows has an RMS of 1 / sqrt(column count).
            update_scale = self.state[parameter]["rms"] * update.shape[1] ** 0.5
            decay_factor = 1 - learning_rate * group["weight_decay"]
            weight = _view_as_wide_matrix(parameter)
            weight.mul_(decay_factor).add_(update, alpha=-learning_rate * update_scale)

    def _apply_adamw_update(
        self, batch: ParameterBatch, gradients: list[Tensor], first_moments: list[Tensor]
    ) -> None:
        parameters, groups = zip(*batch)
        states = [self.state[parameter] for parameter in parameters]
        second_moments = [state["square"] for state in states]
        squared_gradients = torch._foreach_mul(gradients, gradients)
        torch._foreach_lerp_(second_moments, squared_gradients, ADAM_BETA2_COMPLEMENT)

        bias_corrections = [1 - ADAM_BETA2 ** state["step"] for state in states]
        denominators = torch._foreach_div(second_moments, bias_corrections)
        torch._foreach_sqrt_(denominators)
        torch._foreach_add_(denominators, ADAM_EPSILON)

        decay_factors = [
            1 - group["lr"] * group["weight_decay"] * (parameter.ndim > 1)
            for parameter, group in batch
        ]
        step_sizes = [
            -group["lr"] / (1 - group["momentum"] ** state["step"])
            for group, state in zip(groups, states)
        ]
        torch._foreach_mul_(parameters, decay_factors)
        torch._foreach_addcdiv_(parameters, first_moments, denominators, step_sizes)
