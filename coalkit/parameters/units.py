"""From coalescent units to gene copies, individuals and years, draw by draw."""

from collections.abc import Mapping
from typing import Literal

import attrs
import numpy as np

from coalkit.errors import SpecError, suggest
from coalkit.interfaces.component import Component
from coalkit.interfaces.prior import Prior
from coalkit.parameters.fields import parameter, setting
from coalkit.typing import Floats

# Gene copies for each breeding individual, with as many females as males.
_COPIES_PER_INDIVIDUAL = {
    "autosomal": 2.0,
    "x_linked": 1.5,
    "haploid": 1.0,
    "mitochondrial": 0.5,
    "y_linked": 0.5,
}


@attrs.frozen(kw_only=True)
class Units(Component):
    """A mutation rate and a generation time, which turn results into N and years.

    Sequences say nothing about either, so a prior on one simply widens the converted results.
    """

    mutation_rate_per_site_per_year: float | None = parameter(above=0, default=None)
    mutation_rate_per_site_per_generation: float | None = parameter(above=0, default=None)
    generation_years: float | None = parameter(
        above=0, default=None, help="Needed for N from a yearly rate, or years from the other."
    )
    inheritance: Literal["autosomal", "x_linked", "haploid", "mitochondrial", "y_linked"] | None = (
        setting(default=None, help="Turns gene copies into individuals, half of them female.")
    )

    def __attrs_post_init__(self) -> None:
        per_year = self.mutation_rate_per_site_per_year
        if (per_year is None) == (self.mutation_rate_per_site_per_generation is None):
            raise SpecError(
                "give exactly one of mutation_rate_per_site_per_year and "
                "mutation_rate_per_site_per_generation."
            )
        rate = per_year or self.mutation_rate_per_site_per_generation
        if isinstance(rate, int | float) and rate >= 1:
            raise SpecError(
                "a rate per site must be below 1. For 1% in a million years, give 1e-8."
            )
        if self.inheritance is not None and self.inheritance not in _COPIES_PER_INDIVIDUAL:
            raise SpecError(suggest(self.inheritance, _COPIES_PER_INDIVIDUAL), "inheritance")

    def convert(
        self,
        theta_per_site: Floats,
        times: Mapping[str, Floats],
        rates: Mapping[str, Floats],
        rng: np.random.Generator,
    ) -> dict[str, Floats]:
        """Return what these units allow of N, individuals, `times` in years and yearly `rates`."""

        def draw(value: float | Prior | None) -> Floats | float | None:
            if isinstance(value, Prior):
                return value.sample(rng, theta_per_site.size).reshape(theta_per_site.shape)
            return value

        per_year = draw(self.mutation_rate_per_site_per_year)
        per_generation = draw(self.mutation_rate_per_site_per_generation)
        generation_years = draw(self.generation_years)
        if generation_years is not None and per_year is not None:
            per_generation = per_year * generation_years
        elif generation_years is not None and per_generation is not None:
            per_year = per_generation / generation_years

        converted = {}
        if per_generation is not None:
            converted["population_size"] = copies = theta_per_site / (2 * per_generation)
            if self.inheritance:
                converted["individuals"] = copies / _COPIES_PER_INDIVIDUAL[self.inheritance]
        if per_year is not None:
            unit_years = theta_per_site / (2 * per_year)
            converted |= {f"{name}_years": time * unit_years for name, time in times.items()}
            converted |= {f"{name}_per_year": rate / unit_years for name, rate in rates.items()}
        return converted
