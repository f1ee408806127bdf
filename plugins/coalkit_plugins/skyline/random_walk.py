"""The smoothing prior: a Gaussian random walk whose precision has a gamma law."""

import math
from typing import Any

import attrs
import numpy as np

from coalkit import Floats, Prior, setting
from coalkit.kernels import kernel


@attrs.frozen(kw_only=True)
class RandomWalk(Prior):
    """A vector that starts from 0 and moves by normal steps of one unknown standard deviation.

    The precision of a step has a gamma law of this shape and of mean 1 / step_sd². It is
    integrated out, so the steps together have Student's law with 2 × shape degrees of freedom.
    """

    step_sd: float = setting(above=0, upper=10, default=0.15, help="A typical step.")
    shape: float = setting(
        lower=0.5, upper=1e6, default=1.0, help="The larger, the nearer the SD stays to step_sd."
    )
    length: int = setting(
        lower=0, upper=1000, default=0, help="The number of steps. A skyline fills it in."
    )

    @property
    def size(self) -> int:
        return self.length

    @property
    def support(self) -> tuple[float, float]:
        return -math.inf, math.inf

    @property
    def rate(self) -> float:
        """The rate of the precision's gamma law."""
        return self.shape * self.step_sd**2

    def log_density(self, value: Any) -> float:
        return _log_density(value, self.shape, self.step_sd)

    def sample(self, rng: np.random.Generator, count: int) -> Floats:
        precisions = rng.gamma(self.shape, 1 / self.rate, (count, 1))
        return (rng.standard_normal((count, self.length)) / np.sqrt(precisions)).cumsum(axis=1)

    def sample_step_sd(self, walks: Floats, rng: np.random.Generator) -> Floats:
        """Return a draw of the steps' SD given each walk, which lies along the last axis."""
        squares = (np.diff(walks, prepend=0.0) ** 2).sum(axis=-1)
        precisions = rng.gamma(self.shape + self.length / 2, 1 / (self.rate + squares / 2))
        return np.asarray(precisions**-0.5)


@attrs.frozen(kw_only=True)
class LogRandomWalk(Prior):
    """A vector of positive numbers whose logarithms are a random_walk, so that it starts from 1."""

    step_sd: float = setting(above=0, upper=10, help="A typical step of the logarithm.")
    shape: float = setting(
        lower=0.5, upper=1e6, default=3.0, help="The larger, the nearer the SD stays to step_sd."
    )
    length: int = setting(lower=1, upper=1000, help="The number of steps.")

    @property
    def size(self) -> int:
        return self.length

    @property
    def support(self) -> tuple[float, float]:
        return 0.0, math.inf

    def log_density(self, value: Any) -> float:
        walk = np.log(np.asarray(value))
        return float(_log_density(walk, self.shape, self.step_sd) - walk.sum())

    def sample(self, rng: np.random.Generator, count: int) -> Floats:
        return np.exp(RandomWalk(**attrs.asdict(self)).sample(rng, count))


@kernel
def _log_density(walk: Floats, shape: float, step_sd: float) -> float:
    squares = previous = 0.0
    for value in walk:
        squares += (value - previous) ** 2
        previous = value
    rate, half = shape * step_sd**2, len(walk) / 2
    constant = math.lgamma(shape + half) - math.lgamma(shape) - half * math.log(2 * math.pi * rate)
    return constant - (shape + half) * math.log1p(squares / (2 * rate))
