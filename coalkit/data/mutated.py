"""Samples under infinite sites, kept as the number of mutations on each edge of each genealogy.

Spectra, haplotype counts and mismatch distributions all come from one pass up the genealogy,
with no sequence ever built.
"""

import functools
from collections.abc import Iterator
from typing import Self

import attrs
import numpy as np

from coalkit.data.alignment import BINARY, Alignment
from coalkit.data.genealogy import Genealogies
from coalkit.data.samples import Samples, UndefinedError
from coalkit.errors import SpecError
from coalkit.kernels import compiled, kernel
from coalkit.typing import Floats, Integers

MAX_MUTATIONS = 10_000_000
#: Each edge's child and parent, with children first; then the batch's offsets of edges.
_Edges = tuple[Integers, Integers, Integers]


@attrs.frozen(kw_only=True, eq=False)
class MutatedGenealogies(Samples):
    _edges: _Edges
    _mutations: Integers
    #: Seeds the positions of the sites, if they are ever asked for.
    _seed: int
    _length: int | None = None

    @classmethod
    def at_rate(
        cls, genealogies: Genealogies, theta: float, rng: np.random.Generator, length: int | None
    ) -> Self:
        """Return the samples in which each lineage mutates at rate theta / 2."""
        edges, lengths = _measured_edges(genealogies)
        if not theta / 2 * np.add.reduceat(lengths, edges[2][:-1]).max() <= MAX_MUTATIONS:
            problem = f"a sample would have over {MAX_MUTATIONS:,} mutations. Use a lower value."
            raise SpecError(problem, "mutation.theta")
        return cls._of(genealogies, edges, rng.poisson(theta / 2 * lengths), rng, length)

    @classmethod
    def given_sites(
        cls, genealogies: Genealogies, num_sites: int, rng: np.random.Generator
    ) -> Self:
        """Return the samples with exactly `num_sites` mutations, uniform on each genealogy."""
        edges, lengths = _measured_edges(genealogies)
        return cls._of(genealogies, edges, _place(lengths, edges[2], int(num_sites), rng), rng)

    @classmethod
    def _of(
        cls,
        genealogies: Genealogies,
        edges: _Edges,
        mutations: Integers,
        rng: np.random.Generator,
        length: int | None = None,
    ) -> Self:
        return cls(
            sample_size=genealogies.sample_size,
            count=len(genealogies),
            genealogies=genealogies,
            edges=edges,
            mutations=mutations,
            seed=int(rng.integers(2**63)),
            length=length,
        )

    @property
    def sites_used(self) -> int:
        if self._length is None:
            raise UndefinedError("needs length, the number of sites")
        return self._length

    @property
    def length(self) -> int:
        return self.sites_used

    @functools.cached_property
    def segregating_sites(self) -> Integers:
        return np.add.reduceat(self._mutations, self._edges[2][:-1])

    @functools.cached_property
    def sfs(self) -> Integers:
        return self._by_descendants[0]

    @property
    def singletons_by_sequence(self) -> Integers:
        return self._by_descendants[1]

    @functools.cached_property
    def allele_counts(self) -> Integers:
        num_nodes = self._max_nodes
        most = min(self.sample_size, int(self.segregating_sites.max()) + 1)
        counts = np.zeros((self.count, most), np.int64)
        _count_alleles(*self._edges, self._mutations, self.sample_size, num_nodes, counts)
        return counts

    @functools.cached_property
    def mismatch(self) -> Floats:
        depths = np.zeros((self.count, self._max_nodes), np.int64)
        pairs = np.zeros((self.count, _find_depths(*self._edges, self._mutations, depths) + 1))
        scratch = np.empty(depths.sum(axis=1).max() + self._max_nodes)
        _count_pairs(*self._edges, self._mutations, self.sample_size, depths, scratch, pairs)
        return pairs / (self.sample_size * (self.sample_size - 1) / 2)

    def alignments(self) -> Iterator[Alignment]:
        rng = np.random.default_rng(self._seed)
        names = tuple(str(tip + 1) for tip in range(self.sample_size))
        child, parent, offsets = self._edges
        for index, num_sites in enumerate(self.segregating_sites):
            edges = slice(*offsets[index : index + 2])
            codes = np.zeros((self._max_nodes, num_sites), np.uint8)
            codes[child[edges].repeat(self._mutations[edges]), rng.permutation(num_sites)] = 1
            for below, above in zip(child[edges][::-1], parent[edges][::-1], strict=True):
                codes[below] |= codes[above]
            yield Alignment(
                names=names,
                codes=codes[: self.sample_size],
                length=self._length and max(self._length, num_sites),
                alphabet=BINARY,
                positions=np.sort(rng.random(num_sites)),
                ancestral=np.zeros(num_sites, np.uint8),
                is_counted=True,
            )

    @functools.cached_property
    def _max_nodes(self) -> int:
        return int(np.diff(self.genealogies.node_offsets).max())

    @functools.cached_property
    def _by_descendants(self) -> tuple[Integers, Integers]:
        sfs = np.zeros((self.count, self.sample_size + 1), np.int64)
        singletons = np.zeros((self.count, self.sample_size), np.int64)
        _count_descendants(*self._edges, self._mutations, self._max_nodes, sfs, singletons)
        return sfs, singletons


def _measured_edges(batch: Genealogies) -> tuple[_Edges, Floats]:
    """Return the edges and their lengths."""
    if batch.intervals is not None or (np.diff(batch.node_offsets - batch.edge_offsets) != 1).any():
        problem = "infinite sites need one root and no recombination. Use another genealogy."
        raise SpecError(problem, "genealogy")
    child, parent = np.asarray(batch.child, np.int32), np.asarray(batch.parent, np.int32)
    offsets = np.asarray(batch.edge_offsets, np.int64)
    node_offsets = np.asarray(batch.node_offsets, np.int64)
    lengths, is_ordered = _lengths(child, parent, offsets, batch.times, node_offsets)
    if not is_ordered:
        owner = np.repeat(np.arange(len(batch)), np.diff(offsets))
        order = np.lexsort((child, batch.times[child + node_offsets[owner]], owner))
        child, parent = child[order], parent[order]
        lengths, _ = _lengths(child, parent, offsets, batch.times, node_offsets)
    if not np.isfinite(lengths).all():
        problem = "some lineages never merge under this history. Bound the size in the past."
        raise SpecError(problem, "demography")
    return (child, parent, offsets), lengths


@compiled
def _lengths(
    child: Integers, parent: Integers, offsets: Integers, times: Floats, node_offsets: Integers
) -> tuple[Floats, bool]:
    """Also return whether every edge already comes after those below it."""
    lengths, is_ordered = np.empty(len(child)), True
    for index in range(len(offsets) - 1):
        previous, first = -1, node_offsets[index]
        for edge in range(offsets[index], offsets[index + 1]):
            lengths[edge] = times[first + parent[edge]] - times[first + child[edge]]
            is_ordered &= previous < child[edge] < parent[edge]
            previous = child[edge]
    return lengths, is_ordered


@compiled
def _place(
    lengths: Floats, offsets: Integers, num_sites: int, rng: np.random.Generator
) -> Integers:
    mutations = np.zeros(len(lengths), np.int64)
    for index in range(len(offsets) - 1):
        edge, last = offsets[index], offsets[index + 1] - 1
        total, reach, log_rest = lengths[edge : last + 1].sum(), lengths[edge], 0.0
        # Uniform points in rising order, by Rényi's representation, need no search and no sort.
        for remaining in range(num_sites, 0, -1):
            log_rest -= rng.standard_exponential() / remaining
            point = total * (1 - np.exp(log_rest))
            while edge < last and reach <= point:
                edge += 1
                reach += lengths[edge]
            mutations[edge] += 1
    return mutations


@kernel
def _mark_tips(values: Integers, sample_size: int) -> None:
    for node in range(len(values)):
        values[node] = node < sample_size


@compiled
def _count_descendants(
    child: Integers,
    parent: Integers,
    offsets: Integers,
    mutations: Integers,
    num_nodes: int,
    sfs: Integers,
    singletons: Integers,
) -> None:
    size = singletons.shape[1]
    num_tips, tip_total = np.empty(num_nodes, np.int64), np.empty(num_nodes, np.int64)
    for index in range(len(sfs)):
        _mark_tips(num_tips, size)
        for node in range(num_nodes):
            tip_total[node] = node * num_tips[node]
        for edge in range(offsets[index], offsets[index + 1]):
            copies, total = num_tips[child[edge]], tip_total[child[edge]]
            num_tips[parent[edge]] += copies
            tip_total[parent[edge]] += total
            sfs[index, copies] += mutations[edge]
            # The sum of the tips' numbers tells which one is alone, below the edge or outside it.
            if copies == 1:
                singletons[index, total] += mutations[edge]
            if copies == size - 1:
                singletons[index, size * (size - 1) // 2 - total] += mutations[edge]


@compiled
def _count_alleles(
    child: Integers,
    parent: Integers,
    offsets: Integers,
    mutations: Integers,
    sample_size: int,
    num_nodes: int,
    counts: Integers,
) -> None:
    unchanged = np.empty(num_nodes, np.int64)
    for index in range(len(counts)):
        _mark_tips(unchanged, sample_size)
        num_alleles, rest = 0, sample_size
        for edge in range(offsets[index], offsets[index + 1]):
            copies = unchanged[child[edge]]
            if mutations[edge] == 0:
                unchanged[parent[edge]] += copies
            elif copies:
                counts[index, num_alleles] = copies
                num_alleles, rest = num_alleles + 1, rest - copies
        if rest:
            counts[index, num_alleles] = rest


@compiled
def _find_depths(
    child: Integers, parent: Integers, offsets: Integers, mutations: Integers, depths: Integers
) -> int:
    """Write the most mutations between each node and a tip; return the most between two tips."""
    widest = 0
    for index in range(len(depths)):
        own = depths[index]
        for edge in range(offsets[index], offsets[index + 1]):
            depth = own[child[edge]] + mutations[edge]
            widest = max(widest, depth + own[parent[edge]])
            own[parent[edge]] = max(own[parent[edge]], depth)
    return widest


@compiled
def _count_pairs(
    child: Integers,
    parent: Integers,
    offsets: Integers,
    mutations: Integers,
    sample_size: int,
    depths: Integers,
    tips: Floats,
    pairs: Floats,
) -> None:
    """A node's stretch of `tips` counts its tips at each distance. Merging convolves two."""
    for index in range(len(pairs)):
        starts, counts, size = depths[index], pairs[index], 0
        for node in range(len(starts)):  # Each depth gives way to the start of its stretch.
            starts[node], size = size, size + starts[node] + 1
        tips[:size] = 0
        tips[:sample_size] = 1
        for edge in range(offsets[index], offsets[index + 1]):
            below, above, shift = child[edge], parent[edge], mutations[edge]
            first, last = starts[above], starts[above + 1] if above + 1 < len(starts) else size
            while last > first and tips[last - 1] == 0:
                last -= 1
            own = starts[below]
            width = (starts[below + 1] if below + 1 < len(starts) else size) - own
            for distance in range(width):
                weight = tips[own + distance]
                for other in range(last - first if weight else 0):
                    counts[distance + shift + other] += weight * tips[first + other]
            for distance in range(width):
                tips[first + shift + distance] += tips[own + distance]
