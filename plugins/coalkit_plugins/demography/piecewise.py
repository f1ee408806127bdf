"""Histories given by their sizes at a list of times."""

import itertools

import attrs

from coalkit import Demography, Floats, Grid, Prior, SpecError, parameter, setting
from coalkit.theory import piecewise_intensity, piecewise_inverse_intensity, piecewise_size

MAX_EPOCHS = 20_000


@attrs.frozen(kw_only=True)
class _Piecewise(Demography):
    times: tuple[float, ...] = setting(
        above=0, dimension="time", help="Times in the past, from the most recent."
    )
    sizes: tuple[float, ...] = parameter(
        above=0, name="size", help="The size at each time, relative to today's."
    )

    def __attrs_post_init__(self) -> None:
        for times, sizes in itertools.product(_choices(self.times), _choices(self.sizes)):
            if isinstance(times, tuple):
                _check(times, sizes.size if isinstance(sizes, Prior) else len(sizes))


def _choices(value: object) -> tuple[tuple[float, ...] | Prior, ...]:
    choices = value.values if isinstance(value, Grid) else (value,)
    return tuple(each for each in choices if isinstance(each, tuple | Prior))


def _check(times: tuple[float, ...], num_sizes: int | None) -> None:
    if not 1 <= len(times) <= MAX_EPOCHS:
        raise SpecError(f"list between 1 and {MAX_EPOCHS:,} times.", "times")
    for later, earlier in itertools.pairwise(times):
        if earlier < later:
            raise SpecError(f"{earlier:g} follows {later:g}. Start from the most recent.", "times")
    if num_sizes != len(times):
        raise SpecError(
            f"give one size for each of the {len(times):,} times, not {num_sizes or 1:,}. "
            "Leave out today's, which is 1.",
            "sizes",
        )


@attrs.frozen(kw_only=True)
class PiecewiseConstant(_Piecewise):
    """The size changes in steps: it is sizes[i] from times[i] back to the next time."""

    def relative_size(self, time: Floats) -> Floats:
        return piecewise_size(self.times, self.sizes, False, time)

    def intensity(self, time: Floats) -> Floats:
        return piecewise_intensity(self.times, self.sizes, False, time)

    def inverse_intensity(self, intensity: Floats) -> Floats:
        return piecewise_inverse_intensity(self.times, self.sizes, False, intensity)

    def to_the_power(self, exponent: float) -> Demography:
        return attrs.evolve(self, sizes=tuple(size**exponent for size in self.sizes))


@attrs.frozen(kw_only=True)
class PiecewiseExponential(_Piecewise):
    """The size is sizes[i] at times[i], and changes exponentially in between.

    The last size holds for ever. A time that is listed twice is a jump.
    """

    def relative_size(self, time: Floats) -> Floats:
        return piecewise_size(self.times, self.sizes, True, time)

    def intensity(self, time: Floats) -> Floats:
        return piecewise_intensity(self.times, self.sizes, True, time)

    def inverse_intensity(self, intensity: Floats) -> Floats:
        return piecewise_inverse_intensity(self.times, self.sizes, True, intensity)

    def to_the_power(self, exponent: float) -> Demography:
        return attrs.evolve(self, sizes=tuple(size**exponent for size in self.sizes))
