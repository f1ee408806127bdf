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
from coalkit.theory.core.domains import Domain
from coalkit.typing import Floats

Shape: TypeAlias = int | tuple[int, ...] | None
Seed: TypeAlias = np.random.Generator | int | None


def points(x: ArrayLike) -> Floats:
    """Return the points at which a law is asked about, as floats. They may be infinite."""
    array = np.asarray(x)
    if array.dtype.kind not in "iuf" or np.isnan(array).any():
        raise CoalkitError(f"x must be a number, got {x!r}")
    return array.astype(float)


def log_complement(log_probability: ArrayLike) -> Floats:
    """Return log(1 − p) from log p, accurately at both ends."""
    log_p = np.minimum(log_probability, 0.0)
    with np.errstate(divide="ignore"):
        return np.where(log_p < -math.log(2), np.log1p(-np.exp(log_p)), np.log(-np.expm1(log_p)))


class Law(abc.ABC):
    """The law of one number. Methods broadcast, and both tails are accurate in relative terms."""

    @abc.abstractmethod
    def _log_tails(self, x: Floats) -> tuple[Floats, Floats]:
        """Return log P(X <= x) and log P(X > x). Only the smaller need be accurate."""

    @abc.abstractmethod
    def _quantiles(self, q: Floats) -> Floats:
        """Return the least x at which the cdf reaches each q."""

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
        lower, upper = self._log_tails(points(x))
        return np.where(lower <= upper, lower, log_complement(upper))[()]

    def logsf(self, x: ArrayLike) -> Floats:
        """Return log P(X > x)."""
        lower, upper = self._log_tails(points(x))
        return np.where(upper < lower, upper, log_complement(lower))[()]

    def cdf(self, x: ArrayLike) -> Floats:
        """Return P(X <= x)."""
        return np.exp(self.logcdf(x))

    def sf(self, x: ArrayLike) -> Floats:
        """Return P(X > x)."""
        return np.exp(self.logsf(x))

    def ppf(self, q: ArrayLike) -> Floats:
        """Return the least x with P(X <= x) >= q."""
        return self._quantiles(Domain(0, 1).check("q", q))[()]

    def median(self) -> float:
        """Return the least x with P(X <= x) >= 1/2."""
        return float(self.ppf(0.5))

    def rvs(self, size: Shape = None, rng: Seed = None) -> Floats:
        """Return independent draws, from a generator or a seed."""
        return self.ppf(np.random.default_rng(rng).random(size))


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
