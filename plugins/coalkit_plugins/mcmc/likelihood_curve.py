"""The likelihood of a rate of mutation, from draws of its posterior (Tavaré, section 9.8).

Given a draw's times and its m mutations, the likelihood of the rate r is r^m exp(−r x), where x is
the draw's exposure. Scale that to a posterior density, average over the draws, and divide by the
prior: the result is the likelihood up to a constant, with no smoothing (Gelfand and Smith, 1990).
"""

import functools
import math
from collections.abc import Callable
from typing import Self

import attrs
import numpy as np

from coalkit import Floats

_DRAWS_PER_CHAIN, _BATCHES_PER_CHAIN = 5_000, 5
_NUM_POINTS, _TAIL = 41, 0.001
_NEWTON_STEPS = 6
_MIN_NODES, _MAX_NODES = 32, 1_000


@attrs.frozen(eq=False)
class Curve:
    """Each array has a row for each batch of draws."""

    counts: Floats
    exposures: Floats
    log_totals: Floats
    #: The rates at which it is shown, which span the posterior.
    points: Floats

    @classmethod
    def of(
        cls, rates: Floats, counts: Floats, expected: Floats, log_prior: Callable[[float], float]
    ) -> Self:
        """Take each draw's rate, mutations and expected mutations, with a row for each chain."""
        num_batches = min(_BATCHES_PER_CHAIN, rates.shape[1])
        size = min(rates.shape[1], _DRAWS_PER_CHAIN) // num_batches
        kept = np.linspace(0, rates.shape[1] - 1, size * num_batches).astype(int)
        counts, exposures = (x[:, kept].reshape(-1, size) for x in (counts, expected / rates))
        # The densities are those given that the rate is in the range of the draws.
        lowest, highest = math.log(rates.min()), math.log(rates.max())
        num_nodes = 3 * (highest - lowest) * math.sqrt(counts.max() + 1)
        nodes, weights = _legendre(int(np.clip(num_nodes, _MIN_NODES, _MAX_NODES)))
        log_rates = lowest + (highest - lowest) * (nodes + 1) / 2
        log_weights = np.log(weights) + log_rates + list(map(log_prior, np.exp(log_rates)))
        log_totals = np.array(
            [
                _log_sum(np.outer(m, log_rates) - np.outer(x, np.exp(log_rates)) + log_weights)
                for m, x in zip(counts, exposures, strict=True)
            ]
        )
        first, last = np.quantile(rates[:, kept], [_TAIL, 1 - _TAIL])
        return cls(counts, exposures, log_totals, np.geomspace(first, last, _NUM_POINTS))

    def _log_terms(self, rate: float) -> Floats:
        return self.counts * math.log(rate) - self.exposures * rate - self.log_totals

    @functools.cached_property
    def _log_batches(self) -> Floats:
        return np.array([_log_sum(self._log_terms(rate)) for rate in self.points])

    @functools.cached_property
    def peak(self) -> tuple[float, float | None]:
        """The likeliest rate, and its standard error by curvature: None at an end of the range."""
        best = int(_log_sum(self._log_batches).argmax())
        rate = float(self.points[best])
        if best in (0, len(self.points) - 1):
            return rate, None
        for _ in range(_NEWTON_STEPS):
            log_terms, expected = self._log_terms(rate).ravel(), self.exposures.ravel() * rate
            shares, scores = np.exp(log_terms - _log_sum(log_terms)), self.counts.ravel() - expected
            # A matrix product would wake the library's threads, which costs far more than it does.
            slope = (shares * scores).sum()
            curvature = max(float((shares * (expected - (scores - slope) ** 2)).sum()), 1e-9)
            stepped = rate * math.exp(min(float(slope) / curvature, 1.0))
            rate = float(np.clip(stepped, self.points[best - 1], self.points[best + 1]))
        return rate, rate / math.sqrt(curvature)

    def rows(self) -> list[tuple[float, float, float]]:
        """Return each point with its log-likelihood, less the greatest, and the error of that."""
        at_peak = _log_sum(self._log_terms(self.peak[0]))
        batches = np.vstack([self._log_batches, at_peak])
        totals = _log_sum(batches)
        shares = np.exp(batches - totals[:, None])
        errors = (shares[:-1] - shares[-1]).std(axis=1, ddof=1) * math.sqrt(len(at_peak))
        return list(
            map(tuple, np.column_stack([self.points, totals[:-1] - totals[-1], errors]).tolist())
        )


@functools.cache
def _legendre(count: int) -> tuple[Floats, Floats]:
    return np.polynomial.legendre.leggauss(count)


def _log_sum(log_terms: Floats) -> Floats:
    largest = log_terms.max(axis=-1)
    return np.asarray(largest + np.log(np.exp(log_terms - largest[..., None]).sum(axis=-1)))
