"""What the Λ- and Ξ-coalescents have in common: a choice of how the size changes their pace."""

import abc

import attrs
import numpy as np

from coalkit import Citation, Demography, Genealogies, GenealogyGenerator, parameter
from coalkit_plugins.genealogy.batches import require

PITMAN_1999 = Citation(
    "Pitman J (1999). Coalescents with multiple collisions. Annals of Probability 27, 1870–1902.",
    "the Λ-coalescent",
)
_NEEDS_EXPONENT = (
    "under variable size, the pace of multiple mergers depends on how the population reproduces. "
    "Give genealogy.size_exponent: every rate is divided by relative_size to that power. It is 1 "
    "for Kingman's time scale, and alpha − 1 for the usual model of the Beta coalescent."
)


@attrs.frozen(kw_only=True)
class MultipleMergers(GenealogyGenerator):
    """A coalescent at constant size, with its time changed as in Freund (2020)."""

    size_exponent: float | None = parameter(
        above=0,
        default=None,
        help="Rates are divided by relative_size to this power. Needed if the size varies.",
    )

    @abc.abstractmethod
    def at_constant_size(
        self, sample_size: int, count: int, rng: np.random.Generator
    ) -> Genealogies: ...

    def refusal(self, sample_size: int, demography: Demography) -> str | None:
        if demography.is_constant:
            return None
        return _NEEDS_EXPONENT if self.size_exponent is None else self._pace(demography).refusal()

    def sample(
        self, sample_size: int, demography: Demography, count: int, rng: np.random.Generator
    ) -> Genealogies:
        batch = self.at_constant_size(sample_size, count, rng)
        if not demography.is_constant:
            require(_NEEDS_EXPONENT if self.size_exponent is None else None)
            is_merger = batch.times > 0
            batch.times[is_merger] = self._pace(demography).times_at(batch.times[is_merger])
        return batch

    def _pace(self, demography: Demography) -> Demography:
        exponent = self.size_exponent or 1
        return demography if exponent == 1 else demography.to_the_power(exponent)
