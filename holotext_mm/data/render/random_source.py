"""The random number generator. The standard library samples scalars much faster than NumPy."""

import math
import random
from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


class RandomSource(random.Random):
    """`random.Random` with more distributions, named like those of the standard library."""

    def bernoulli(self, probability: float) -> bool:
        """Return True with the given probability."""
        return self.random() < probability

    def log_uniform(self, low: float, high: float) -> float:
        """Return a number from `low` to `high` whose logarithm is uniformly distributed."""
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def choose_key(self, weights: Mapping[T, float]) -> T:
        """Return a key of `weights`, with a probability proportional to its value."""
        return self.choices(list(weights), list(weights.values()))[0]
