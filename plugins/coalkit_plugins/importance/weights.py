"""What a set of importance weights estimates, and whether it can be trusted."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from coalkit import Floats

#: The rule, which benchmarks/gene_trees.py calibrates against the exact engine.
LEAST_ESS = 200.0
MOST_PARETO_K = 0.9


class Judged(NamedTuple):
    """The mean of some weights, on the log scale."""

    log_mean: float
    se: float
    #: The effective number of histories.
    ess: float
    pareto_k: float

    @classmethod
    def of(cls, log_weights: Floats, replicates: int) -> Self:
        """Judge the mean weights of equal batches, which hold `replicates` histories in all."""
        largest = log_weights.max()
        if largest == -math.inf:
            return cls(largest, math.inf, 0.0, math.inf)
        weights = np.exp(log_weights - largest)
        variance = weights.var(ddof=1) / weights.mean() ** 2 / len(weights)
        ess = 1 / (variance + 1 / replicates)
        # The shape of the tail means nothing if the weights hardly vary.
        shape = pareto_k(weights) if ess < replicates / 2 else 0.0
        # Even if all the weights are equal, a history too rare to have been drawn may not be.
        se = math.sqrt(variance + replicates**-2)
        return cls(float(largest + math.log(weights.mean())), se, ess, shape)

    @property
    def is_trusted(self) -> bool:
        return self.ess >= LEAST_ESS and self.pareto_k <= MOST_PARETO_K


def pareto_k(weights: Floats) -> float:
    """Return the shape of the weights' tail. Their variance is infinite from 0.5, and mean from 1.

    This is the estimator of Zhang and Stephens (2009), on the tail that Vehtari et al. (2024) use.
    """
    size = int(min(len(weights) / 5, 3 * math.sqrt(len(weights))))
    tail = np.sort(weights)[-size - 1 :]
    excess = (tail[1:] - tail[0])[tail[1:] > tail[0]]
    if len(excess) < 5:
        return 0.0
    num_points = 30 + int(math.sqrt(len(excess)))
    spread = 1 - np.sqrt(num_points / (np.arange(num_points) + 0.5))
    rates = 1 / excess[-1] + spread / (3 * max(excess[len(excess) // 4], 1e-200))
    rates = rates[rates != 0]  # Tied weights can give one, at which the profile is 0 / 0.
    shapes = np.log1p(-rates[:, None] * excess).mean(axis=1)
    profile = len(excess) * (np.log(-rates / shapes) - shapes - 1)
    rate = np.average(rates, weights=np.exp(profile - profile.max()))
    return float(np.log1p(-rate * excess).mean())


def combined(log_means: ArrayLike, log_covariances: ArrayLike) -> Floats:
    """Return the least-variance blend of independent runs' log-likelihoods (Tavaré, 6.3.2)."""
    precisions = np.linalg.inv(np.asarray(log_covariances, float))
    weighted = np.einsum("rlm,rm->l", precisions, np.asarray(log_means, float))
    return np.asarray(np.linalg.solve(precisions.sum(axis=0), weighted))


def blend(runs: Sequence[Judged]) -> tuple[Judged, Floats]:
    """Return the runs' joint estimate at one θ, and each run's share in it.

    A run that cannot be trusted here is left out, since its error is larger than it says.
    """
    is_used = np.array([each.is_trusted for each in runs])
    if not is_used.any():
        is_used[np.argmax([each.ess for each in runs])] = True
    log_means, errors, ess, shapes = np.array(runs)[is_used].T
    variances, shares = errors.clip(1e-14, 1e14) ** 2, np.zeros(len(runs))
    shares[is_used] = 1 / variances / (1 / variances).sum()
    (log_mean,) = combined(log_means[:, None], variances[:, None, None])
    se = float((1 / variances).sum() ** -0.5)
    return Judged(float(log_mean), se, float(ess.sum()), float(shapes.max())), shares
