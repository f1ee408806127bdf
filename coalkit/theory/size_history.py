"""A history of size from a table, with its intensity in closed form (2.4.3, 2.4.10, 7.4.2)."""

import functools

import attrs
import numpy as np
from numpy.typing import ArrayLike

from coalkit.errors import CoalkitError
from coalkit.interfaces.demography import Demography
from coalkit.theory.core.domains import Domain, same_length
from coalkit.typing import Floats, Integers


def _as_times(times: ArrayLike) -> tuple[float, ...]:
    checked = Domain(0, ndim=1).check("times", times)
    if checked[0] != 0 or (np.diff(checked) <= 0).any():
        raise CoalkitError(f"times must increase from 0, got {times!r}")
    return tuple(checked.tolist())


def _as_sizes(sizes: ArrayLike) -> tuple[float, ...]:
    return tuple(Domain(0, open_ends=True, ndim=1).check("sizes", sizes).tolist())


@attrs.frozen(kw_only=True)
class SizeHistory(Demography):
    """The relative size is sizes[i] at times[i], and the last size holds for ever.

    In between it is constant, or changes exponentially if `gradual`. However short an epoch is,
    it is not missed, as it can be by quadrature.
    """

    times: tuple[float, ...] = attrs.field(converter=_as_times)
    sizes: tuple[float, ...] = attrs.field(converter=_as_sizes)
    gradual: bool = False

    def __attrs_post_init__(self) -> None:
        same_length("sizes", self.sizes, "times", self.times)

    @functools.cached_property
    def _epochs(self) -> Floats:
        """Rows of each epoch's start, first size, growth rate and intensity at its start."""
        sizes, lengths = np.array(self.sizes), np.diff(self.times)
        rates = -np.diff(np.log(sizes)) / lengths * self.gradual
        gains = _over_rate(np.expm1, rates, lengths) / sizes[:-1]
        return np.array([self.times, sizes, np.append(rates, 0), np.append(0, gains.cumsum())])

    def relative_size(self, time: Floats) -> Floats:
        start, size, rate, _ = self._epochs[:, _epoch_of(time, self._epochs[0])]
        return np.asarray(size * np.exp(-rate * np.where(rate, time - start, 0)))

    def intensity(self, time: Floats) -> Floats:
        start, size, rate, before = self._epochs[:, _epoch_of(time, self._epochs[0])]
        return np.asarray(before + _over_rate(np.expm1, rate, time - start) / size)

    def inverse_intensity(self, intensity: Floats) -> Floats:
        start, size, rate, before = self._epochs[:, _epoch_of(intensity, self._epochs[3])]
        return np.asarray(start + _over_rate(np.log1p, rate, (intensity - before) * size))


def _epoch_of(x: Floats, starts: Floats) -> Integers:
    return np.searchsorted(starts[1:], x, side="right")


@np.errstate(invalid="ignore")
def _over_rate(function: np.ufunc, rate: Floats, x: Floats) -> Floats:
    """Return function(rate x) / rate, which tends to x with the rate."""
    return np.where(rate, function(rate * x) / rate, x)
