"""Posteriors that are given as values with weights."""

import math
from collections.abc import Mapping

import numpy as np

from coalkit.results.diagnostics import QUANTILES, Estimate
from coalkit.results.result import Result
from coalkit.typing import Floats

_MOST_DRAWS = 4_000


def weighted_posterior(
    values: Mapping[str, Floats], weights: Floats, rng: np.random.Generator, *, is_random: bool
) -> Result:
    """Return the result with each quantity's estimate, and with draws of equal weight.

    The values are independent draws if `is_random`, and else the nodes of a quadrature.
    """
    shares = weights / weights.sum()
    estimates = {name: _estimate(each, shares, is_random) for name, each in values.items()}
    marks = (np.arange(_MOST_DRAWS) + rng.random()) / _MOST_DRAWS
    picked = rng.permutation(np.searchsorted(np.cumsum(shares)[:-1], marks))
    varying = [name for name, estimate in estimates.items() if estimate.sd > 0]
    return Result(estimates=estimates, draws={x: values[x][None, picked] for x in varying})


def _estimate(values: Floats, shares: Floats, is_random: bool) -> Estimate:
    if values.min() == values.max():
        value = float(values[0])
        return Estimate(mean=value, sd=0.0, mcse=0.0, quantiles=dict.fromkeys(QUANTILES, value))
    mean, order = float((shares * values).sum()), np.argsort(values)
    squares = shares * (values - mean) ** 2
    variance, error = float(squares.sum()), float((shares * squares).sum()) * is_random
    quantiles = np.interp(QUANTILES, np.cumsum(shares[order]) - shares[order] / 2, values[order])
    return Estimate(
        mean=mean,
        sd=math.sqrt(variance),
        mcse=math.sqrt(error),
        quantiles=dict(zip(QUANTILES, quantiles.tolist(), strict=True)),
        ess=min(variance / error, float(1 / (shares**2).sum())) if error else None,
    )
