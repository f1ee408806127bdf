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
    sums, peak = np.empty(len(lags)), 0
    for index, lag in enumerate(lags):
        shifted = second[lag : lag + len(first)]
        # The largest term is near that of the lag before, so one pass seldom has to rescale.
        largest, total = first[peak] + shifted[peak] if peak < len(shifted) else -math.inf, 0.0
        for i in range(len(shifted)):
            relative = first[i] + shifted[i] - largest
            if relative > 0:
                largest, total, peak = first[i] + shifted[i], total * math.exp(-relative) + 1, i
            elif relative > -40:
                total += math.exp(relative)
        sums[index] = largest + np.log(total)
    return sums
