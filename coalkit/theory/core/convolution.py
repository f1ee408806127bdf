"""Convolutions of positive terms, which keep their relative accuracy where an FFT would not."""

import math

import numpy as np

from coalkit.kernels import compiled, kernel
from coalkit.typing import Floats, Integers


@kernel
def add_shifted(total: Floats, part: Floats, weight: float, shift: int) -> None:
    """Add a multiple of `part` to `total` from index `shift`, as far as both go."""
    shifted = total[shift:]
    for i in range(min(len(part), len(shifted))):
        shifted[i] += weight * part[i]


@compiled
def log_correlate(first: Floats, second: Floats, lags: Integers) -> Floats:
    """Return the log of the sum of exp(first[i] + second[i + lag]), for each lag."""
    sums = np.empty(len(lags))
    for index, lag in enumerate(lags):
        shifted = second[lag : lag + len(first)]
        largest, total = -math.inf, 0.0
        for i in range(len(shifted)):
            largest = max(largest, first[i] + shifted[i])
        for i in range(len(shifted)):
            relative = first[i] + shifted[i] - largest
            if relative > -40:
                total += math.exp(relative)
        sums[index] = largest + np.log(total)
    return sums
