"""A mutation model that gives only the one required method."""

import attrs
import numpy as np

from coalkit import Alleles, Genealogy, MutationModel, parameter


@attrs.frozen(kw_only=True)
class Saltation(MutationModel):
    """Each mutation adds or removes a geometric number of repeats, of mean `mean_step`."""

    theta: float = parameter(lower=0)
    mean_step: float = parameter(lower=1, default=1.5)

    def simulate(
        self, genealogy: Genealogy, rng: np.random.Generator, length: int | None = None
    ) -> Alleles:
        repeats = np.full(len(genealogy.times), 1_000)
        counts = rng.poisson(self.theta / 2 * genealogy.edge_lengths)
        # `parents` refuses a genealogy with recombination, which one locus cannot have.
        parents = genealogy.parents
        for edge in np.argsort(-genealogy.times[genealogy.child]):
            sizes = rng.geometric(1 / self.mean_step, counts[edge])
            child = genealogy.child[edge]
            repeats[child] = repeats[parents[child]] + sizes @ rng.choice([-1, 1], counts[edge])
        names = tuple(str(tip + 1) for tip in range(genealogy.sample_size))
        return Alleles(names=names, alleles=repeats[: len(names)], are_repeats=True)
