"""Factorials and sums that stay accurate where differences of log-gamma functions do not."""

import math

import numpy as np

from coalkit.theory.core.discrete import running_sum
from coalkit.theory.core.law import log_of
from coalkit.typing import Floats, Integers


def log_rising(base: float, num_factors: int) -> float:
    """Return the log of base (base + 1) ... (base + num_factors − 1)."""
    return float(log_of(base + np.arange(num_factors, dtype=float)).sum())


def log_risings(base: float, max_factors: int) -> Floats:
    """Return the same for 0, 1, ..., max_factors factors."""
    return running_sum(log_of(base + np.arange(max_factors, dtype=float)))


def log_choose(total: int, chosen: int) -> float:
    """Return the log of a binomial coefficient."""
    fewer = min(chosen, total - chosen)
    return log_rising(total - fewer + 1, fewer) - math.lgamma(fewer + 1)


def log_choices(total: int, most: int | None = None) -> Floats:
    """Return the same for choosing 0, 1, ..., up to `most` or the total."""
    before = np.arange(float(total if most is None else min(total, most)))
    return running_sum(np.log((total - before) / (before + 1)))


def log_factorials(numbers: Integers) -> float:
    """Return the log of the product of the numbers' factorials."""
    return math.fsum(math.lgamma(number + 1) for number in numbers.tolist())


def harmonic(num_terms: int, power: int = 1, shift: float = 0.0) -> float:
    """Return the sum of (j + shift) ** −power for j = 1, ..., num_terms."""
    return float((1 / (np.arange(1.0, num_terms + 1) + shift) ** power).sum())
