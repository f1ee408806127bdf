"""A statistic that looks at the sequences themselves."""

import attrs
import numpy as np

from coalkit import Alignment, InapplicableError, Integers, Samples, Statistic


@attrs.frozen(kw_only=True)
class PrivateSites(Statistic):
    """The number of sites that vary within exactly one population."""

    label = "Private sites"

    def compute(self, samples: Samples) -> Integers:
        return np.array([_count(alignment) for alignment in samples.alignments()])


def _count(alignment: Alignment) -> int:
    if len(alignment.populations) < 2:
        raise InapplicableError("needs two populations")
    states = [alignment.take(rows).column_counts > 0 for rows in alignment.populations.values()]
    return int(np.count_nonzero((np.sum(states, axis=2) > 1).sum(axis=0) == 1))
