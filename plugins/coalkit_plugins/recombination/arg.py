"""The ancestral recombination graph (Tavaré, section 10.3)."""

import attrs
import numpy as np

from coalkit import TAVARE_2004, Citation, Demography, Genealogies, GenealogyGenerator, parameter
from coalkit_plugins.recombination.batches import clock_of, sample_graphs

#: A continuous locus has this many sites, more than the bases of a chromosome.
_CONTINUUM = 1 << 30


@attrs.frozen(kw_only=True)
class Arg(GenealogyGenerator):
    """The coalescent with recombination: each lineage also splits in two, at rate rho / 2.

    Only the material that is ancestral to the sample is followed, and only back to its most recent
    common ancestor at each position.
    """

    citations = (
        Citation(
            "Hudson RR (1983). Properties of a neutral allele model with intragenic recombination. "
            "Theoretical Population Biology 23, 183–201.",
            "the coalescent with recombination",
        ),
        Citation(TAVARE_2004, "the ancestral recombination graph with any law of breakpoints"),
    )

    rho: float = parameter(lower=0, help="2Nr, between the two ends of the locus.")

    def sample(
        self, sample_size: int, demography: Demography, count: int, rng: np.random.Generator
    ) -> Genealogies:
        return sample_graphs(sample_size, self.rho, _CONTINUUM, clock_of(demography, rng), count)
