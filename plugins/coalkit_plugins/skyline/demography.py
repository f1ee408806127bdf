"""A size for each of many epochs, smoothed by a random walk: the Skygrid of Gill et al. (2013)."""

import itertools
from typing import Any, Self

import attrs
import numpy as np

from coalkit import (
    Alignment,
    Citation,
    Demography,
    Floats,
    Grid,
    Model,
    MutationModel,
    Proposal,
    Result,
    SpecError,
    parameter,
    setting,
)
from coalkit.kernels import kernel
from coalkit.theory import piecewise_intensity, piecewise_inverse_intensity, piecewise_size
from coalkit_plugins.skyline.boundaries import default_boundaries
from coalkit_plugins.skyline.random_walk import RandomWalk
from coalkit_plugins.skyline.sweep import SkylineSweep

MAX_EPOCHS = 200
_NO_CLOCK = (
    "a skyline's epochs are in substitutions, so here it needs its boundaries, and a number for "
    "theta. Give both, or use the mcmc engine."
)


@attrs.frozen(kw_only=True)
class Skyline(Demography):
    """Size through time, with no formula assumed: constant in each epoch, and smoothed across them.

    The epochs are fixed in substitutions per site, and so in years. Theta is that of the first.
    """

    citations = (
        Citation(
            "Gill MS, Lemey P, Faria NR, Rambaut A, Shapiro B, Suchard MA (2013). Improving "
            "Bayesian population dynamics inference: a coalescent-based model for multiple loci. "
            "Molecular Biology and Evolution 30, 713–724.",
            "the skyline's model",
        ),
    )

    boundaries: tuple[float, ...] | None = setting(
        above=0,
        default=None,
        help="Where each epoch but the first starts, in substitutions per site. By default they "
        "rise by `ratio` to beyond the sample's common ancestor.",
    )
    ratio: float = setting(
        lower=1.1, upper=10, default=1.5, help="Of each default boundary to the one before."
    )
    log_sizes: tuple[float, ...] = parameter(
        default=RandomWalk(),
        name="log_size",
        help="The natural logarithm of the size from each boundary on, relative to today's.",
    )
    length: int | None = setting(
        lower=1,
        default=None,
        help="The sites that the locus's theta is for. By default the data's.",
    )
    clock_rate: float | None = setting(
        default=None, help="Half of theta per site. It follows the mutation model: do not set it."
    )

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.boundaries, tuple):
            return
        count = len(self.boundaries)
        if not 1 <= count < MAX_EPOCHS:
            problem = f"there must be from 1 to {MAX_EPOCHS - 1}, not {count:,}."
            raise SpecError(f"{problem} Change the list, or raise the ratio.", "boundaries")
        if any(later >= earlier for later, earlier in itertools.pairwise(self.boundaries)):
            raise SpecError("list them from the most recent, with no repeat.", "boundaries")
        sizes: Any = self.log_sizes
        if isinstance(sizes, RandomWalk):
            object.__setattr__(self, "log_sizes", attrs.evolve(sizes, length=count))
        elif not isinstance(sizes, Grid) and count != getattr(sizes, "size", np.size(sizes)):
            raise SpecError(f"give one for each of the {count} boundaries.", "log_sizes")

    def adapted_to(self, data: Any) -> Self:
        length = getattr(data, "length", None) or self.length
        if self.boundaries is not None:
            return attrs.evolve(self, length=length)
        if not isinstance(data, Alignment):
            problem = "there are no sequences to place the epochs by. List them here."
            raise SpecError(problem, "boundaries")
        return attrs.evolve(self, length=length, boundaries=default_boundaries(data, self.ratio))

    def with_mutation(self, mutation: MutationModel) -> Self:
        """Return a copy with the clock rate of this mutation model, or none if theta is unknown."""
        per_site, per_locus = (getattr(mutation, key, None) for key in ("theta_per_site", "theta"))
        if isinstance(per_locus, int | float):
            per_site = per_locus / (self.length or 1)
        return attrs.evolve(
            self, clock_rate=per_site / 2 if isinstance(per_site, int | float) else None
        )

    def relative_size(self: Any, time: Floats) -> Floats:
        times, sizes = _table(self.boundaries, self.log_sizes, self.clock_rate)
        return piecewise_size(times, sizes, False, time)

    def intensity(self: Any, time: Floats) -> Floats:
        times, sizes = _table(self.boundaries, self.log_sizes, self.clock_rate)
        return piecewise_intensity(times, sizes, False, time)

    def inverse_intensity(self: Any, intensity: Floats) -> Floats:
        times, sizes = _table(self.boundaries, self.log_sizes, self.clock_rate)
        return piecewise_inverse_intensity(times, sizes, False, intensity)

    def default_proposals(self, model: Model) -> tuple[Proposal, ...]:
        return (SkylineSweep(),) if isinstance(self.log_sizes, RandomWalk) else ()

    def described(self, result: Result, rng: np.random.Generator) -> Result:
        from coalkit_plugins.skyline.curve import with_curve

        return with_curve(result, rng)


@kernel
def _table(boundaries: Any, log_sizes: Any, clock_rate: float | None) -> tuple[Any, Any]:
    """Return the boundaries in coalescent time, and the sizes."""
    if boundaries is None or clock_rate is None:
        raise SpecError(_NO_CLOCK, "demography")
    return np.asarray(boundaries) / clock_rate, np.exp(np.asarray(log_sizes))
