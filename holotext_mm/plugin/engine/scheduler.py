"""The learning rate schedule."""

from typing import Any

from mmengine.optim import _ParamScheduler
from mmocr.registry import PARAM_SCHEDULERS


@PARAM_SCHEDULERS.register_module()
class WarmupHoldDecayLR(_ParamScheduler):
    """Linear warm-up, then a constant learning rate, then linear decay to 0.

    A checkpoint stores only the step, so a resumed run follows its new `max_iters`.

    Args:
        optimizer: The optimizer wrapper, which mmengine supplies.
        warmup_ratio: Length of the warm-up, as a fraction of the run.
        decay_ratio: Length of the final decay, as a fraction of the run.
        epoch_length: Ignored. mmengine passes it to every scheduler.
        **kwargs: Options of mmengine's schedulers, such as `begin`, `end` and `by_epoch`.
    """

    def __init__(
        self,
        optimizer: Any,
        warmup_ratio: float,
        decay_ratio: float,
        epoch_length: int = 0,
        **kwargs: Any,
    ) -> None:
        self.warmup_ratio = warmup_ratio
        self.decay_ratio = decay_ratio
        super().__init__(optimizer, param_name="lr", **kwargs)

    def _get_value(self) -> list[float]:
        step_count = self.end - self.begin
        warmup_factor = (self.last_step + 1) / max(self.warmup_ratio * step_count, 1)
        decay_factor = (step_count - self.last_step) / max(self.decay_ratio * step_count, 1)
        return [base_lr * min(warmup_factor, 1, decay_factor) for base_lr in self.base_values]

    def state_dict(self) -> dict[str, int]:
        return dict(step=self._global_step)

    def load_state_dict(self, state_dict: dict[str, int]) -> None:
        # Repeat the stored step, which recomputes the learning rate for this run's length.
        self._global_step = state_dict["step"] - 1
        self.last_step = self._global_step - self.begin
        self.step()
