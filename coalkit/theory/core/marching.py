"""Expectations of a death chain at many times, by carrying its whole law from each to the next.

Uniformisation only adds positive terms, and shares its work between the times. It drops
probabilities below a floor, so it does not serve far into a tail.
"""

import math

import numpy as np

from coalkit.kernels import compiled, kernel
from coalkit.typing import Floats

_FLOOR = 1e-33
#: An expectation above this share of the largest weight has lost nothing to the floor.
TRUSTED = 1e-15
# Short legs let the rate of the ticks fall as the highest levels empty.
_TICKS_PER_LEG = 200.0


@compiled
def march(rates: Floats, weights: Floats, times: Floats) -> Floats:
    """Return the expected weight at increasing times, for a chain that starts at the last level."""
    law, sums = np.zeros(len(rates) + 1), np.zeros(len(times))
    low, high, now = len(rates) - 1, len(rates), 0.0
    law[low] = 1.0
    for i, time in enumerate(times):
        while now < time and low < high and rates[high - 1] > 0:
            then = min(time, now + _TICKS_PER_LEG / rates[high - 1])
            low, now = _advance(law[: high + 1], rates[:high], low, then - now), then
            while low < high and law[high - 1] < _FLOOR:
                law[high - 1], high = 0.0, high - 1
        sums[i] = (law[low:high] * weights[low:high]).sum()
    return sums


@kernel
def _advance(law: Floats, rates: Floats, low: int, duration: float) -> int:
    """Move the law on, by a Poisson number of ticks, and return its new lowest level."""
    falls, mean = rates / rates[-1], rates[-1] * duration
    chance, ticks = math.exp(-mean), 0
    state, following = law.copy(), np.zeros(len(law))
    law *= chance
    while ticks < mean or chance > _FLOOR:
        ticks += 1
        chance *= mean / ticks
        low -= low > 0 and state[low] > _FLOOR
        _tick(state[low:], following[low:], falls[low:], law[low:], chance)
        state, following = following, state
    return low


@kernel
def _tick(state: Floats, following: Floats, falls: Floats, law: Floats, chance: float) -> None:
    for k in range(len(falls) - 1):
        moved = state[k] * (1 - falls[k]) + state[k + 1] * falls[k + 1]
        following[k] = moved if moved > _FLOOR * _FLOOR else 0.0
        law[k] += chance * moved
    following[len(falls) - 1] = 0.0
