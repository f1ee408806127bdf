"""Factorials and sums that stay accurate where differences of log-gamma functions do not."""

import math

import numpy as np

from coalkit.theory.core.discrete import log_of
from coalkit.typing import Integers


def log_rising(base: float, num_factors: int) -> float:
    """Return the log of base (base + 1) ... (base + num_factors − 1)."""
    return float(log_of(base + np.arange(num_factors, dtype=float)).sum())


def log_factorials(numbers: Integers) -> float:
    """Return the log of the product of the numbers' factorials."""
    return math.fsum(math.lgamma(number + 1) for number in numbers.tolist())


def harmonic(num_terms: int, power: int = 1, shift: float = 0.0) -> float:
    """Return the sum of (j + shift) ** −power for j = 1, ..., num_terms."""
    return float((1 / (np.arange(1.0, num_terms + 1) + shift) ** power).sum())
