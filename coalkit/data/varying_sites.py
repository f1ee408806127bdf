"""What follows from the copies of each state at each segregating site, for a batch of samples."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coalkit.typing import Floats, Integers


class VaryingSites(NamedTuple):
    #: A row for each segregating site, and a column for each state.
    counts: Integers
    #: The sample that each site belongs to.
    owners: Integers
    num_samples: int
    sample_size: int

    def segregating_sites(self) -> Integers:
        return np.bincount(self.owners, minlength=self.num_samples)

    def singleton_sites(self) -> Integers:
        return np.bincount(self.owners[(self.counts == 1).any(axis=1)], minlength=self.num_samples)

    def has_two_states(self) -> NDArray[np.bool_]:
        return np.asarray(np.add.reduce(np.sign(self.counts), 1) == 2)

    def sfs(self, ancestral: Integers) -> Integers:
        """Only sites with two states, of which one is the site's `ancestral` state, are counted."""
        is_ancestral = ancestral[:, None] == np.arange(self.counts.shape[1])
        unchanged = np.vecdot(self.counts, is_ancestral)
        used = (self.has_two_states() * unchanged).nonzero()
        derived = self.sample_size - unchanged[used]
        return self._tabulate(self.owners[used], derived, self.sample_size + 1)

    def folded_sfs(self) -> Integers:
        """Each state of a site but its commonest counts as one mutation."""
        rarer = np.sort(self.counts, axis=1)[:, :-1]
        sites, states = np.nonzero(rarer)
        return self._tabulate(self.owners[sites], rarer[sites, states], self.sample_size // 2 + 1)

    def mean_pairwise_differences(self) -> Floats:
        """Tavaré's (5.1.3), with each site's own number of sequences."""
        calls = np.einsum("ij->i", self.counts)
        differing = calls * calls - np.einsum("ij,ij->i", self.counts, self.counts)
        shares = differing / (calls * (calls - 1))
        return np.bincount(self.owners, shares, self.num_samples).astype(float, copy=False)

    def _tabulate(self, owners: Integers, copies: Integers, width: int) -> Integers:
        cells = np.bincount(owners * width + copies, minlength=self.num_samples * width)
        return cells.reshape(self.num_samples, width)
