"""Laws on countably many values, held as tables of log probabilities."""

import functools
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from coalkit.theory.core.law import Law, points
from coalkit.typing import Floats

# Values such as 1/3 count as equal to a point that differs from them by rounding alone.
_SAME = 1e-13


def log_sum(log_terms: ArrayLike, axis: int | None = None) -> Floats:
    """Return the log of the sum of the terms. SciPy's costs 0.1 ms a call and a slow import."""
    largest = np.max(log_terms, axis=axis, keepdims=True, initial=-np.inf)
    largest = np.where(np.isfinite(largest), largest, 0.0)
    with np.errstate(divide="ignore"):
        total = np.log(np.exp(log_terms - largest).sum(axis=axis))
    return np.asarray(total + np.squeeze(largest, axis=axis))


def log_of(probabilities: ArrayLike) -> Floats:
    """Return logarithms, with minus infinity for 0 and no warning."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(probabilities), dtype=float)


def running_sum(terms: ArrayLike) -> Floats:
    """Return 0 and then the partial sums, in extended precision where the processor has it."""
    return np.concatenate([[0.0], np.cumsum(terms, dtype=np.longdouble)]).astype(float)


@attrs.frozen(eq=False)
class DiscreteLaw(Law):
    """A law on the increasing `values`."""

    values: Floats
    log_probabilities: Floats

    @staticmethod
    def from_log_weights(log_weights: Floats, first: int = 0) -> "DiscreteLaw":
        """Return the law on first, first + 1, ... in proportion to the weights."""
        values = np.arange(first, first + len(log_weights), dtype=float)
        return DiscreteLaw(values, log_weights - log_sum(log_weights))

    @staticmethod
    def from_ratios(ratios: Floats, first: int = 0) -> "DiscreteLaw":
        """Return the law on first, first + 1, ... whose successive probabilities have these ratios.

        Multiplying outwards from the mode avoids the huge logarithms of factorials, whose
        rounding would cost five digits at a sample size of 10,000.
        """
        steps = log_of(ratios)
        mode = int(running_sum(steps.clip(-1e6, 1e6)).argmax())
        below = -running_sum(steps[:mode][::-1])[:0:-1]
        return DiscreteLaw.from_log_weights(np.append(below, running_sum(steps[mode:])), first)

    def _covering(self, x: Floats) -> "DiscreteLaw":
        """Return the table from which to answer about x. A law without end lengthens its own."""
        return self

    def _num_at_most(self, x: Floats) -> NDArray[np.intp]:
        return np.searchsorted(self.values, x * (1 + _SAME * np.sign(x)), side="right")

    def logpmf(self, x: ArrayLike) -> Floats:
        """Return log P(X = x)."""
        x = points(x)
        table = self._covering(x)
        index = table._num_at_most(x) - 1
        is_value = np.isclose(table.values[index], x, rtol=_SAME, atol=0)
        return np.where(is_value, table.log_probabilities[index], -np.inf)[()]

    def pmf(self, x: ArrayLike) -> Floats:
        """Return P(X = x)."""
        return np.exp(self.logpmf(x))

    @functools.cached_property
    def _tails(self) -> tuple[Floats, Floats]:
        lower = np.logaddexp.accumulate(self.log_probabilities)
        upper = np.logaddexp.accumulate(self.log_probabilities[::-1])[::-1]
        return np.append(-np.inf, lower), np.append(upper, -np.inf)

    def _log_tails(self, x: Floats) -> tuple[Floats, Floats]:
        table = self._covering(x)
        index = table._num_at_most(x)
        return table._tails[0][index], table._tails[1][index]

    def _quantiles(self, q: Floats) -> Floats:
        lower, upper = self._tails
        from_below = np.searchsorted(lower[1:], log_of(q) - _SAME)
        from_above = np.searchsorted(-upper[1:], -log_of(1 - q) - _SAME)
        first_possible = np.isfinite(self.log_probabilities).argmax()
        index = np.maximum(np.where(q <= 0.5, from_below, from_above), first_possible)
        return np.asarray(self.values[index])

    def expect(self, function: Callable[[Floats], Any]) -> float:
        """Return the expectation of a function that acts on an array of values."""
        possible = np.isfinite(self.log_probabilities)
        terms = np.exp(self.log_probabilities[possible]) * function(self.values[possible])
        return float(terms.sum())

    def mean(self) -> float:
        return self.expect(lambda x: x)

    def var(self) -> float:
        mean = self.mean()
        return self.expect(lambda x: (x - mean) ** 2)

    def given(self, condition: Callable[[Floats], Any]) -> "DiscreteLaw":
        """Return the law conditional on the values for which `condition` is true."""
        kept = condition(self.values)
        log_weights = self.log_probabilities[kept]
        return DiscreteLaw(self.values[kept], log_weights - log_sum(log_weights))

    def transformed(self, function: Callable[[Floats], Floats]) -> "DiscreteLaw":
        """Return the law of a one-to-one function of this number."""
        values = function(self.values)
        order = values.argsort()
        return DiscreteLaw(values[order], self.log_probabilities[order])
