"""The size of every past generation, as a few stretches in each of which it changes exponentially.

A population of a million has some fifty million generations that matter, which is too many to list.
"""

from typing import NamedTuple, Self

import numpy as np

from coalkit import Demography, Floats, SpecError

# Twice the intensity by which every sample has merged, since rounding can enlarge a population.
_HORIZON = np.array([80.0])
_MAX_GENERATIONS = 2.0**52
_TOLERANCE = 1e-6
_MAX_STRETCHES = 1_000_000
_PARTS = np.linspace(0, 1, 9)


class GenerationSizes(NamedTuple):
    """From generation first[i] to first[i + 1], the size is size[i] × exp(slope[i] × elapsed).

    The last stretch has no end.
    """

    first: Floats
    size: Floats
    slope: Floats
    #: No generation of the stretch is smaller than this, once rounded.
    least: Floats

    @classmethod
    def of(cls, demography: Demography, population_size: int) -> Self:
        first = np.ones(1) if demography.is_constant else _knots(demography, population_size)
        size = population_size * _relative_sizes(demography, first / population_size)
        is_needed = _begins_a_stretch(first, size)
        first, size = first[is_needed], size[is_needed]
        least = np.maximum(np.floor(np.minimum(size, np.append(size[1:], size[-1]))), 1)
        return cls(np.append(first, np.inf), size, _slopes(first, size), least)


def _slopes(first: Floats, size: Floats) -> Floats:
    return np.append(np.log(size[1:] / size[:-1]) / np.diff(first), 0.0)


def _begins_a_stretch(first: Floats, size: Floats) -> np.ndarray:
    """Each stretch costs a draw, so those of one slope are joined within a band of sizes."""
    slope, band = _slopes(first, size), np.floor(4 * np.log(size))
    bends = abs(np.diff(slope)) > 1e-9 * abs(slope[1:])
    return np.append(True, bends | (np.diff(band) != 0))


def _relative_sizes(demography: Demography, times: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.clip(np.broadcast_to(demography.relative_size(times), len(times)), 1e-100, 1e100)


def _knots(demography: Demography, population_size: int) -> Floats:
    last = np.ceil(demography.times_at(_HORIZON)[0] * population_size) + 1
    if last > _MAX_GENERATIONS:
        problem = "the ancestry may span too many generations to count. Use genealogy: kingman."
        raise SpecError(problem, "demography")
    knots = np.unique(np.geomspace(1, last, 16).round())
    while len(knots) < _MAX_STRETCHES:
        lengths = np.diff(knots)
        is_rough = (lengths > 1) & ~_is_exponential(demography, knots / population_size)
        if not is_rough.any():
            return knots
        cuts = knots[:-1][is_rough, None] + lengths[is_rough, None] * _PARTS
        knots = np.union1d(knots, cuts.round())
    problem = "the size changes too often to follow. Smooth it, or use genealogy: kingman."
    raise SpecError(problem, "demography")


@np.errstate(all="ignore")
def _is_exponential(demography: Demography, times: Floats) -> np.ndarray:
    """Judge each stretch by its midpoint, and by its intensity, which shows any short episode."""
    sizes, intensities = _relative_sizes(demography, times), demography.intensity(times)
    change = np.log(sizes[:-1] / sizes[1:])
    middle = _relative_sizes(demography, (times[:-1] + times[1:]) / 2)
    gain = np.diff(times) / sizes[:-1] * np.where(change, np.expm1(change) / change, 1)
    allowed = _TOLERANCE * (gain + 0.01 * intensities[1:])
    return np.asarray(
        (abs(change) < 1)
        & (abs(np.log(middle / sizes[:-1]) + change / 2) < _TOLERANCE)
        & (abs(np.diff(intensities) - gain) < allowed)
    )
