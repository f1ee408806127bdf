"""A demography with closed forms, which runs as fast as a built-in one."""

import attrs
import numpy as np

from coalkit import Demography, Floats, parameter


@attrs.frozen(kw_only=True)
class Boom(Demography):
    """Growth that quickens towards the present: the size is 1 / (1 + `speed` × time)."""

    speed: float = parameter(lower=0, dimension="rate")

    def relative_size(self, time: Floats) -> Floats:
        return 1 / (1 + self.speed * time)

    def intensity(self, time: Floats) -> Floats:
        return time * (1 + self.speed * time / 2)

    def inverse_intensity(self, intensity: Floats) -> Floats:
        return 2 * intensity / (1 + np.sqrt(1 + 2 * self.speed * intensity))
