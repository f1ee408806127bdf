"""Statistics of the genealogy itself, which only a simulation can know."""

import attrs
import numpy as np

from coalkit import Floats, InapplicableError, Integers, Samples, SpecError, Statistic, setting
from coalkit.kernels import compiled


@attrs.frozen(kw_only=True)
class Tmrca(Statistic):
    """The time to the most recent common ancestor, in units of N generations.

    With recombination it is the oldest along the locus, and with several roots the oldest root's.
    """

    def compute(self, samples: Samples) -> Floats:
        return _oldest(samples.genealogies.times, samples.genealogies.node_offsets)


@compiled
def _oldest(times: Floats, offsets: Integers) -> Floats:
    oldest = np.empty(len(offsets) - 1)
    for index in range(len(oldest)):
        so_far = 0.0
        for node in range(np.uint64(offsets[index]), np.uint64(offsets[index + 1])):
            if times[node] > so_far:
                so_far = times[node]
        oldest[index] = so_far
    return oldest


@attrs.frozen(kw_only=True)
class TotalLength(Statistic):
    """The sum of the branch lengths, in units of N generations."""

    def compute(self, samples: Samples) -> Floats:
        return samples.total_lengths


@attrs.frozen(kw_only=True)
class Ancestors(Statistic):
    """The number of lineages at each of some times (Tavaré, section 2.3)."""

    label = "Ancestors of the sample"
    is_curve = True

    times: tuple[float, ...] = setting(lower=0, takes_grid=False, help="In the genealogy's unit.")

    def __attrs_post_init__(self) -> None:
        if not self.times:
            raise SpecError("list at least one time, as in [0.1, 0.5].", "times")

    def axis(self, width: int) -> tuple[str, Floats]:
        return "time (N generations)", np.array(self.times)

    def compute(self, samples: Samples) -> Integers:
        batch = samples.genealogies
        if batch.intervals is not None:
            raise InapplicableError("needs a genealogy without recombination")
        times, ranks = np.unique(self.times, return_inverse=True)
        # A node removes the lineages of its children, and adds its own.
        owners = np.repeat(np.arange(len(batch)), np.diff(batch.node_offsets))
        parents = batch.parent + batch.node_offsets[:-1].repeat(np.diff(batch.edge_offsets))
        changes = 1 - np.bincount(parents, minlength=len(owners))
        cells = owners * (len(times) + 1) + times.searchsorted(batch.times)
        totals = np.bincount(cells, changes, len(batch) * (len(times) + 1))
        return totals.reshape(len(batch), -1).cumsum(axis=1).astype(np.int64)[:, ranks]
