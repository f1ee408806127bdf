"""Genealogies as node times and edges, with any number of children and roots."""

from collections.abc import Iterator
from typing import Self

import attrs
import numpy as np

from coalkit.typing import Floats, Integers


@attrs.frozen(kw_only=True, eq=False)
class Genealogy:
    """One sample's ancestry. Nodes 0 to sample_size − 1 are the sample.

    With recombination, each edge holds only on its row of `intervals`, a left and a right end.
    """

    sample_size: int
    times: Floats
    child: Integers
    parent: Integers
    intervals: Floats | None = None

    @classmethod
    def from_parents(cls, sample_size: int, parents: Integers, times: Floats) -> Self:
        """Return the genealogy in which node i has parent `parents[i]`, or none if that is −1."""
        child = np.flatnonzero(np.asarray(parents) >= 0)
        parent = np.asarray(parents)[child]
        return cls(
            sample_size=sample_size, times=np.asarray(times, float), child=child, parent=parent
        )

    @property
    def parents(self) -> Integers:
        """The parent of each node, or −1 for a root. Recombination leaves it undefined."""
        parents = np.full(len(self.times), -1, dtype=np.int32)
        parents[self.child] = self.parent
        return parents

    @property
    def roots(self) -> Integers:
        return np.flatnonzero(self.parents < 0)

    @property
    def edge_lengths(self) -> Floats:
        return self.times[self.parent] - self.times[self.child]

    @property
    def coalescence_times(self) -> Floats:
        """The times of the nodes that are not in the sample, in rising order."""
        return np.sort(self.times[self.sample_size :])

    @property
    def tmrca(self) -> float:
        return float(self.times.max())

    @property
    def total_length(self) -> float:
        """The sum of the branch lengths, averaged over the locus (0, 1) if it recombines."""
        spans = 1.0 if self.intervals is None else self.intervals[:, 1] - self.intervals[:, 0]
        return float((self.edge_lengths * spans).sum())


@attrs.frozen(kw_only=True, eq=False)
class Genealogies:
    """A batch of genealogies in flat arrays, with nodes numbered afresh in each.

    Genealogy i owns the nodes from `node_offsets[i]` up to `node_offsets[i + 1]`; likewise edges.
    """

    sample_size: int
    times: Floats
    child: Integers
    parent: Integers
    node_offsets: Integers
    edge_offsets: Integers
    intervals: Floats | None = None

    @classmethod
    def from_parents(cls, sample_size: int, parents: Integers, times: Floats) -> Self:
        """Return the batch whose genealogies are the rows, as for `Genealogy.from_parents`."""
        has_parent = parents >= 0
        return cls(
            sample_size=sample_size,
            times=times.ravel(),
            child=np.nonzero(has_parent)[1].astype(np.int32),
            parent=parents[has_parent],
            node_offsets=np.arange(len(times) + 1) * times.shape[1],
            edge_offsets=np.concatenate([[0], has_parent.sum(axis=1).cumsum()]),
        )

    @classmethod
    def of_one(cls, genealogy: Genealogy) -> Self:
        return cls(
            **attrs.asdict(genealogy, recurse=False),
            node_offsets=np.array([0, len(genealogy.times)]),
            edge_offsets=np.array([0, len(genealogy.child)]),
        )

    def __len__(self) -> int:
        return len(self.node_offsets) - 1

    def __getitem__(self, index: int) -> Genealogy:
        index = range(len(self))[index]
        edges = slice(*self.edge_offsets[index : index + 2])
        return Genealogy(
            sample_size=self.sample_size,
            times=self.times[slice(*self.node_offsets[index : index + 2])],
            child=self.child[edges],
            parent=self.parent[edges],
            intervals=None if self.intervals is None else self.intervals[edges],
        )

    def __iter__(self) -> Iterator[Genealogy]:
        return (self[index] for index in range(len(self)))
