"""A prior. Its density is plain arithmetic, which coalkit compiles."""

import math

import attrs
import numpy as np

from coalkit import Floats, Prior, setting


@attrs.frozen(kw_only=True)
class InverseGamma(Prior):
    """The reciprocal of a gamma variable: conjugate to the coalescent for a population's size."""

    shape: float = setting(above=0, help="The larger it is, the lighter the upper tail.")
    scale: float = setting(above=0, help="The mode is scale / (shape + 1).")

    @property
    def support(self) -> tuple[float, float]:
        return 0.0, math.inf

    def log_density(self, value: float) -> float:
        ratio = self.scale / value
        return self.shape * math.log(ratio) - ratio - math.log(value) - math.lgamma(self.shape)

    def sample(self, rng: np.random.Generator, count: int) -> Floats:
        return self.scale / rng.gamma(self.shape, size=count)
