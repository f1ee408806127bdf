"""Summarise draws in one way for every program, so that none is judged by its own diagnostics."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats
from numpy.typing import NDArray

Trace = dict[str, NDArray[np.float64]]
"""One chain's draws, by coalkit's name for each quantity."""


@dataclass(frozen=True)
class Estimate:
    """A posterior mean, its Monte Carlo standard error, and the effective sample sizes."""

    mean: float
    mcse: float
    ess: float
    tail_ess: float


def summarise(chains: Sequence[Trace]) -> dict[str, Estimate]:
    """Pool chains of equal length, from which the burn-in has been dropped."""
    return {name: _estimate(np.array([chain[name] for chain in chains])) for name in chains[0]}


def z_score(first: Estimate, second: Estimate) -> float:
    """Return the first mean less the second, in standard errors of that difference."""
    return (first.mean - second.mean) / math.hypot(first.mcse, second.mcse)


def _estimate(draws: NDArray[np.float64]) -> Estimate:
    return Estimate(
        mean=float(draws.mean()),
        mcse=float(array_stats.mcse(draws, method="mean")),
        ess=float(array_stats.ess(draws, method="bulk")),
        tail_ess=float(array_stats.ess(draws, method="tail", prob=(0.05, 0.95))),
    )
