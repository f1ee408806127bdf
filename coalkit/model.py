"""A demography, a mutation model and a law for genealogies, with the priors on their fields."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Self

import attrs
import numpy as np

from coalkit.errors import SpecError
from coalkit.interfaces.demography import Demography
from coalkit.interfaces.genealogy import GenealogyGenerator
from coalkit.interfaces.mutation import MutationModel
from coalkit.interfaces.prior import Prior
from coalkit.parameters.fields import Domain, domain_of, setting
from coalkit.parameters.paths import leaves, replace
from coalkit.parameters.units import Units
from coalkit.registry import default_component

THETA_PATHS = ("mutation.theta", "mutation.theta_per_site")
_PARTS = ("demography", "mutation", "genealogy")
# Engines report these, so a parameter of the same name is told apart by its path.
_RESERVED_NAMES = (
    "theta",
    "theta_per_site",
    "tmrca",
    "tmrca_substitutions",
    "total_length",
    "total_length_substitutions",
    "num_mutations",
    "log_likelihood",
    "population_size",
    "individuals",
    "clock_rate",
)


@attrs.frozen
class Unknown:
    """A field of the model that has a prior."""

    path: str
    name: str
    prior: Prior
    domain: Domain

    @property
    def element_names(self) -> tuple[str, ...]:
        """The names in results: one for a number, and one for each element of a vector."""
        if self.prior.size is None:
            return (self.name,)
        labels = self.domain.labels or range(1, self.prior.size + 1)
        return tuple(f"{self.name}_{label}" for label in labels)


@attrs.frozen(kw_only=True)
class Model:
    """What is assumed about a sample. Any numeric field of a part may hold a prior or a grid."""

    demography: Demography = setting(
        default=default_component(Demography), help="The history of population size."
    )
    mutation: MutationModel = setting(
        default=default_component(MutationModel), help="How types change along a lineage."
    )
    genealogy: GenealogyGenerator = setting(
        default=default_component(GenealogyGenerator), help="The law of the sample's ancestry."
    )
    units: Units | None = setting(default=None, help="Also give results in years and individuals.")

    @property
    def unknowns(self) -> tuple[Unknown, ...]:
        """The fields with priors, in order. Those of `units` are not among them."""
        found = [
            (leaf, domain_of(leaf.field))
            for part in _PARTS
            for leaf in leaves(getattr(self, part), part)
            if isinstance(leaf.value, Prior)
        ]
        names = [domain.name or leaf.field.name for leaf, domain in found]
        uses = Counter([*names, *_RESERVED_NAMES])
        unknowns = []
        for name, (leaf, domain) in zip(names, found, strict=True):
            is_clear = uses[name] == 1 or leaf.path in THETA_PATHS
            name = name if is_clear else leaf.path.replace(".", "_")
            unknowns.append(Unknown(leaf.path, name, leaf.value, domain))
        return tuple(unknowns)

    def at(self, values: Mapping[str, Any]) -> Self:
        """Return a copy with values at dotted paths, as in `at({"mutation.kappa": 10})`."""
        return replace(self, values)

    def draw(self, rng: np.random.Generator) -> Self:
        """Return a copy in which each unknown holds a draw from its prior."""
        draws = {each.path: each.prior.sample(rng, 1)[0].tolist() for each in self.unknowns}
        return self.at(draws)

    def adapted_to(self, data: Any) -> Self:
        """Return a copy with whatever depends on the data filled in."""
        parts = {}
        for part in _PARTS:
            try:
                parts[part] = getattr(self, part).adapted_to(data)
            except SpecError as error:
                raise error.under(part) from None
        return attrs.evolve(self, **parts)
