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
    _genealogies: Genealogies
    _edges: _Edges
    _mutations: Integers
    _num_sites: Integers
    #: Seeds the positions of the sites, if they are ever asked for.
    _seed: int
    _length: int | None = None

    @classmethod
    def at_rate(
        cls, genealogies: Genealogies, theta: float, rng: np.random.Generator, length: int | None
    ) -> Self:
        """Return the samples in which each lineage mutates at rate theta / 2."""
        edges, reach = _measured_edges(genealogies)
        expected = theta / 2 * reach[edges[2][1:] - 1]
        if not expected.max() <= MAX_MUTATIONS:
            problem = f"a sample would have over {MAX_MUTATIONS:,} mutations. Use a lower value."
            raise SpecError(problem, "mutation.theta")
        placed = cls._placing(genealogies, edges, reach, rng.poisson(expected), rng)
        return attrs.evolve(placed, length=length)

    @classmethod
    def given_sites(
        cls, genealogies: Genealogies, num_sites: int, rng: np.random.Generator
    ) -> Self:
        """Return the samples with exactly `num_sites` mutations, uniform on each genealogy."""
        edges, reach = _measured_edges(genealogies)
        return cls._placing(genealogies, edges, reach, np.full(len(genealogies), num_sites), rng)

    @classmethod
    def _placing(
        cls,
        genealogies: Genealogies,
        edges: _Edges,
        reach: Floats,
        num_sites: Integers,
        rng: np.random.Generator,
    ) -> Self:
        return cls(
            sample_size=genealogies.sample_size,
            count=len(genealogies),
            genealogies=genealogies,
            edges=edges,
            mutations=_place(reach, edges[2], num_sites, rng),
            num_sites=num_sites,
            seed=int(rng.integers(2**63)),
        )

    @property
    def genealogies(self) -> Genealogies:
        return self._genealogies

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
        return self._num_sites

    @functools.cached_property
    def sfs(self) -> Integers:
        return self._by_descendants[0]

    @property
    def singletons_by_sequence(self) -> Integers:
        return self._by_descendants[1]

    @functools.cached_property
    def allele_counts(self) -> Integers:
        num_nodes = self._max_nodes
        most = min(self.sample_size, int(self._num_sites.max()) + 1)
        counts = np.zeros((self.count, most), np.int64)
        _count_alleles(*self._edges, self._mutations, self.sample_size, num_nodes, counts)
        return counts

    @functools.cached_property
    def mismatch(self) -> Floats:
        pairs = _count_pairs(*self._edges, self._mutations, self.sample_size, self._max_nodes)
        return pairs / (self.sample_size * (self.sample_size - 1) / 2)

    def alignments(self) -> Iterator[Alignment]:
        rng = np.random.default_rng(self._seed)
        names = tuple(str(tip + 1) for tip in range(self.sample_size))
        child, parent, offsets = self._edges
        for index, num_sites in enumerate(self._num_sites):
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
        return int(np.diff(self._genealogies.node_offsets).max())

    @functools.cached_property
    def _by_descendants(self) -> tuple[Integers, Integers]:
        sfs = np.zeros((self.count, self.sample_size + 1), np.int64)
        singletons = np.zeros((self.count, self.sample_size), np.int64)
        _count_descendants(*self._edges, self._mutations, self._max_nodes, sfs, singletons)
        return sfs, singletons


def _measured_edges(batch: Genealogies) -> tuple[_Edges, Floats]:
    """Return the edges, and the running total of their lengths within each genealogy."""
    if batch.intervals is not None or (np.diff(batch.node_offsets - batch.edge_offsets) != 1).any():
        problem = "infinite sites need one root and no recombination. Use another genealogy."
        raise SpecError(problem, "genealogy")
    child, parent = np.asarray(batch.child, np.int32), np.asarray(batch.parent, np.int32)
    offsets = np.asarray(batch.edge_offsets, np.int64)
    node_offsets = np.asarray(batch.node_offsets, np.int64)
    reach, is_ordered = _reach(child, parent, offsets, batch.times, node_offsets)
    if not is_ordered:
        owner = np.repeat(np.arange(len(batch)), np.diff(offsets))
        order = np.lexsort((child, batch.times[child + node_offsets[owner]], owner))
        child, parent = child[order], parent[order]
        reach, _ = _reach(child, parent, offsets, batch.times, node_offsets)
    if not np.isfinite(reach[offsets[1:] - 1]).all():
        problem = "some lineages never merge under this history. Bound the size in the past."
        raise SpecError(problem, "demography")
    return (child, parent, offsets), reach


@compiled
def _reach(
    child: Integers, parent: Integers, offsets: Integers, times: Floats, node_offsets: Integers
) -> tuple[Floats, bool]:
    reach, is_ordered = np.empty(len(child)), True
    for index in range(len(offsets) - 1):
        total, previous, first = 0.0, -1, node_offsets[index]
        for edge in range(offsets[index], offsets[index + 1]):
            total += times[first + parent[edge]] - times[first + child[edge]]
            reach[edge] = total
            is_ordered &= previous < child[edge] < parent[edge]
            previous = child[edge]
    return reach, is_ordered


@compiled
def _place(
    reach: Floats, offsets: Integers, num_sites: Integers, rng: np.random.Generator
) -> Integers:
    mutations = np.zeros(len(reach), np.int32)
    for index in range(len(num_sites)):
        edge, last = offsets[index], offsets[index + 1] - 1
        log_rest = 0.0
        # Uniform points in rising order, by Rényi's representation, need no search and no sort.
        for remaining in range(num_sites[index], 0, -1):
            log_rest -= rng.standard_exponential() / remaining
            point = reach[last] * (1 - np.exp(log_rest))
            while edge < last and reach[edge] <= point:
                edge += 1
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


@kernel
def _find_depths(child: Integers, parent: Integers, mutations: Integers, depths: Integers) -> int:
    """Write the most mutations between each node and a tip; return the most between two tips."""
    _mark_tips(depths, 0)
    widest = 0
    for edge in range(len(child)):
        depth = depths[child[edge]] + mutations[edge]
        widest = max(widest, depth + depths[parent[edge]])
        depths[parent[edge]] = max(depths[parent[edge]], depth)
    return widest


@compiled
def _count_pairs(
    child: Integers,
    parent: Integers,
    offsets: Integers,
    mutations: Integers,
    sample_size: int,
    num_nodes: int,
) -> Floats:
    """Each node holds the number of its tips at each distance. Merging two convolves them."""
    depths, starts = np.empty(num_nodes, np.int64), np.zeros(num_nodes + 1, np.int64)
    widest = 0
    for index in range(len(offsets) - 1):
        edges = slice(offsets[index], offsets[index + 1])
        widest = max(widest, _find_depths(child[edges], parent[edges], mutations[edges], depths))
    pairs = np.zeros((len(offsets) - 1, widest + 1))
    for index in range(len(pairs)):
        edges = slice(offsets[index], offsets[index + 1])
        _find_depths(child[edges], parent[edges], mutations[edges], depths)
        for node in range(num_nodes):
            starts[node + 1] = starts[node] + depths[node] + 1
            depths[node] = -1  # From here on, the greatest distance among the tips merged so far.
        tips = np.zeros(starts[-1])
        for node in range(sample_size):
            tips[starts[node]], depths[node] = 1, 0
        for edge in range(edges.start, edges.stop):
            below, above, shift = child[edge], parent[edge], mutations[edge]
            for distance in range(depths[below] + 1):
                if weight := tips[starts[below] + distance]:
                    for other in range(depths[above] + 1):
                        pairs[index, distance + shift + other] += (
                            weight * tips[starts[above] + other]
                        )
            for distance in range(depths[below] + 1):
                tips[starts[above] + shift + distance] += tips[starts[below] + distance]
            depths[above] = max(depths[above], depths[below] + shift)
    return pairs
