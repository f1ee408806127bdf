"""Statistics of the genealogy itself, which only a simulation can know."""

import attrs
import numpy as np

from coalkit import Floats, Samples, Statistic


@attrs.frozen(kw_only=True)
class Tmrca(Statistic):
    """The time to the most recent common ancestor, in units of N generations."""

    def compute(self, samples: Samples) -> Floats:
        batch = samples.genealogies
        return np.maximum.reduceat(batch.times, batch.node_offsets[:-1])


@attrs.frozen(kw_only=True)
class TotalLength(Statistic):
    """The sum of the branch lengths, in units of N generations."""

    def compute(self, samples: Samples) -> Floats:
        batch = samples.genealogies
        first_node = np.repeat(batch.node_offsets[:-1], np.diff(batch.edge_offsets))
        lengths = batch.times[first_node + batch.parent] - batch.times[first_node + batch.child]
        if batch.intervals is not None:
            lengths *= batch.intervals[:, 1] - batch.intervals[:, 0]
        return np.add.reduceat(lengths, batch.edge_offsets[:-1])
