"""The training loop."""

import itertools
import random
import time
from typing import Any

import numpy as np
import torch
from mmengine.dataset import InfiniteSampler
from mmengine.dist import broadcast_object_list
from mmengine.runner import IterBasedTrainLoop
from mmengine.runner.loops import _InfiniteDataloaderIterator
from mmocr.registry import LOOPS

SEED_STRIDE = 7919  # A prime that separates the seeds of runs resumed at different iterations.


@LOOPS.register_module()
class ResumableTrainLoop(IterBasedTrainLoop):
    """An iteration-based loop that resumes immediately and supports a time limit.

    On resume, mmengine's loop first reloads every past batch. This loop advances the sampler
    instead, and reseeds the augmentations.

    Args:
        max_minutes: Time limit in minutes, counted from the first iteration. If `max_iters`
            would take longer, the run and its schedule are shortened to end at the limit.
        **kwargs: Options of `IterBasedTrainLoop`, such as `max_iters` and `val_interval`.
    """

    _max_iters: int

    def __init__(self, *args: Any, max_minutes: float | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.max_minutes = max_minutes
        self.configured_max_iters = self._max_iters

    def run(self) -> Any:
        self.start_iter = self._iter
        if self._iter:
            self._skip_completed_batches()
        return super().run()

    def run_iter(self, data_batch: Any) -> None:
        completed_iters, now = self._iter - self.start_iter, time.monotonic()
        if self.max_minutes is not None:
            if completed_iters == 0:
                self.deadline = now + 60 * self.max_minutes
            elif completed_iters == 1:  # The first iteration may compile, so it is not timed.
                self.timing_start = now
            else:
                iters_per_second = (completed_iters - 1) / (now - self.timing_start)
                self._set_remaining_iters(round(iters_per_second * (self.deadline - now)))
        super().run_iter(data_batch)

    def _set_remaining_iters(self, remaining_iters: int) -> None:
        """Move the end of the run, and of the schedulers that end with it."""
        estimated_end = [self._iter + remaining_iters]
        broadcast_object_list(estimated_end)  # All processes must stop at the same iteration.
        end = min(max(estimated_end[0], self._iter + 1), self.configured_max_iters)
        for scheduler in self.runner.param_schedulers:
            if scheduler.end == self._max_iters:
                scheduler.end = end
        self._max_iters = end

    def _skip_completed_batches(self) -> None:
        """Advance the sampler without loading data, and reseed this process and its workers."""
        completed_iters, rank = self._iter, self.runner.rank
        seed = (self.runner.seed + SEED_STRIDE * completed_iters) % 2**30
        random.seed(seed + rank)
        np.random.seed(seed + rank)
        torch.manual_seed(seed + rank)
        loader = self.dataloader
        if isinstance(loader.sampler, InfiniteSampler):
            skipped_count = completed_iters * loader.batch_size
            loader.sampler.indices = itertools.islice(
                loader.sampler._indices_of_rank(), skipped_count, None
            )
        if loader.worker_init_fn is not None:
            loader.worker_init_fn.keywords["seed"] = seed
        loader._iterator = None  # Persistent workers keep the old seed, so restart them.
        batches = _InfiniteDataloaderIterator(loader)
        # The base class discards one item per completed iteration, so prepend placeholders.
        self.dataloader_iterator = itertools.chain(itertools.repeat(None, completed_iters), batches)
