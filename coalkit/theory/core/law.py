"""What every law of a single number answers, under the names that SciPy uses."""

import abc
import functools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from coalkit.errors import CoalkitError
from coalkit.theory.core.domains import Domain, OutOfReachError
from coalkit.typing import Floats

#: The resolution of a law that is computed without logarithms, and so can underflow.
UNDERFLOW = 1e-280

Shape: TypeAlias = int | tuple[int, ...] | None
Seed: TypeAlias = np.random.Generator | int | None


def points(x: ArrayLike) -> Floats:
    """Return the points at which a law is asked about, as floats. They may be infinite."""
    array = np.asarray(x)
    if array.dtype.kind not in "iuf" or np.isnan(array).any():
        raise CoalkitError(f"x must be a number, got {x!r}")
    return array.astype(float)


def log_of(probabilities: ArrayLike) -> Floats:
    """Return logarithms, with minus infinity and no warning for 0 and for rounding below it."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.maximum(probabilities, 0.0)))


def log_complement(log_probability: ArrayLike) -> Floats:
    """Return log(1 − p) from log p, accurately at both ends."""
    log_p = np.minimum(log_probability, 0.0)
    with np.errstate(divide="ignore"):
        return np.where(log_p < -math.log(2), np.log1p(-np.exp(log_p)), np.log(-np.expm1(log_p)))


@attrs.frozen(eq=False)
class Law(abc.ABC):
    """The law of one number. Methods broadcast, and both tails are accurate in relative terms."""

    #: Most laws are computed in logarithms, and have none. For the rest, a smaller probability or
    #: density is given as 0, and asking for its logarithm or its quantile raises an error.
    resolution: float = attrs.field(default=0.0, kw_only=True)

    @abc.abstractmethod
    def support(self) -> tuple[float, float]:
        """Return the least and the greatest value."""

    @abc.abstractmethod
    def _log_tails(self, x: Floats) -> tuple[Floats, Floats]:
        """Return log P(X <= x) and log P(X > x). Only the smaller need be accurate."""

    @abc.abstractmethod
    def _quantiles(self, q: Floats) -> Floats:
        """Return the least x at which the cdf reaches each q, a flat array with no 0 or 1."""

    @abc.abstractmethod
    def mean(self) -> float:
        """Return the expectation."""

    @abc.abstractmethod
    def var(self) -> float:
        """Return the variance."""

    def std(self) -> float:
        """Return the standard deviation."""
        return math.sqrt(self.var())

    def rmse(self, true_value: float) -> float:
        """Return the root mean square error, where this is the law of an estimator."""
        return math.hypot(self.std(), self.mean() - true_value)

    def logcdf(self, x: ArrayLike) -> Floats:
        """Return log P(X <= x)."""
        return self._checked(self._log_cdf_and_sf(points(x))[0], self._is_outside(points(x)))

    def logsf(self, x: ArrayLike) -> Floats:
        """Return log P(X > x)."""
        return self._checked(self._log_cdf_and_sf(points(x))[1], self._is_outside(points(x)))

    def cdf(self, x: ArrayLike) -> Floats:
        """Return P(X <= x)."""
        return self._rounded(self._log_cdf_and_sf(points(x))[0])

    def sf(self, x: ArrayLike) -> Floats:
        """Return P(X > x)."""
        return self._rounded(self._log_cdf_and_sf(points(x))[1])

    def ppf(self, q: ArrayLike) -> Floats:
        """Return the least x with P(X <= x) >= q."""
        levels: Floats = Domain(0, 1).check("q", q)
        inside = (levels > 0) & (levels < 1)
        self._checked(log_of(np.minimum(levels, 1 - levels)), ~inside)
        quantiles = np.where(levels > 0, *self.support()[::-1]).astype(float)
        quantiles[inside] = self._quantiles(levels[inside])
        return quantiles[()]

    def median(self) -> float:
        """Return the least x with P(X <= x) >= 1/2."""
        return float(self.ppf(0.5))

    def rvs(self, size: Shape = None, rng: Seed = None) -> Floats:
        """Return independent draws, from a generator or a seed."""
        Domain(0, whole=True).check("size", 0 if size is None else size)
        uniforms = np.maximum(np.random.default_rng(rng).random(size), 2.0**-54)
        return self._draws(np.ravel(uniforms)).reshape(np.shape(uniforms))[()]

    def _draws(self, uniforms: Floats) -> Floats:
        return self._quantiles(uniforms)

    def _log_cdf_and_sf(self, x: Floats) -> tuple[Floats, Floats]:
        inside = ~self._is_outside(x)
        is_below = x < self.support()[1]
        lower, upper = np.where(is_below, -np.inf, 0.0), np.where(is_below, 0.0, -np.inf)
        lower[inside], upper[inside] = self._log_tails(x[inside])
        is_low, larger = lower <= upper, log_complement(np.minimum(lower, upper))
        return np.where(is_low, lower, larger), np.where(is_low, larger, upper)

    def _is_outside(self, x: Floats) -> NDArray[np.bool_]:
        least, greatest = self.support()
        return (x <= least) | (x >= greatest)

    def _rounded(self, log_values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            values = np.exp(log_values)
        return np.where(values < self.resolution, 0.0, values)[()]

    def _checked(self, log_values: Floats, is_exact: NDArray[np.bool_]) -> Floats:
        if ((log_values < log_of(self.resolution)) & ~is_exact).any():
            raise OutOfReachError(
                f"x or q is too far into a tail: this law is resolved down to {self.resolution:g}"
            )
        return log_values[()]


@attrs.frozen(eq=False)
class LawArray:
    """The laws for arrays of parameters. It has their methods, which broadcast over them too."""

    laws: NDArray[Any]

    def __getitem__(self, index: Any) -> Any:
        chosen = self.laws[index]
        return chosen if isinstance(chosen, Law) else LawArray(chosen)

    def __getattr__(self, method: str) -> Callable[..., Floats]:
        if method.startswith("_") or not callable(getattr(self.laws.flat[0], method)):
            raise AttributeError(method)
        return functools.partial(self._ask, method)

    def rvs(self, size: Shape = None, rng: Seed = None) -> Floats:
        """Return independent draws, by default one from each law."""
        uniforms = np.random.default_rng(rng).random(self.laws.shape if size is None else size)
        return self._ask("ppf", uniforms)

    def _ask(self, method: str, *arguments: ArrayLike) -> Floats:
        numbers = np.arange(self.laws.size).reshape(self.laws.shape)
        numbers, *columns = np.broadcast_arrays(numbers, *arguments)
        answers = np.empty(numbers.shape)
        for number, law in enumerate(self.laws.flat):
            own = numbers == number
            answers[own] = getattr(law, method)(*(column[own] for column in columns))
        return answers
