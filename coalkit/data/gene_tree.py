"""The tree of mutations that infinite-sites data imply (Tavaré, sections 5.5 to 5.9)."""

import functools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Self

import attrs
import numpy as np
from numpy.typing import NDArray

from coalkit.errors import DataError
from coalkit.typing import Integers

Flags = NDArray[np.bool_]


@attrs.frozen(kw_only=True, eq=False)
class GeneTree:
    """A vertex for each type of sequence: 0 is the root, and mutation m makes vertex m.

    Vertices are in preorder, so a parent comes before its children. If the root is not known,
    vertex 0 has the commoner state of each site, and any of the vertices may be the true root.
    """

    #: The vertex that each arose from, with -1 for the root.
    parent: Integers
    #: The label of each mutation's site. That of vertex m is `sites[m - 1]`.
    sites: tuple[str, ...]
    #: For each haplotype its name, its newest mutation (0 if it has none) and its copies.
    names: tuple[str, ...]
    newest: Integers
    counts: Integers
    #: For each haplotype, the rows of the alignment that it stands for.
    rows: tuple[Integers, ...] = attrs.field(repr=False)
    is_rooted: bool
    #: The sites that θ is for, invariant ones included, if their number is known.
    length: int | None = None
    #: The share of those sites that have no missing data. Its mutations come at that share of θ.
    share_used: float = 1.0
    #: What was done with the data, and what was left out, in sentences for a `Result`.
    notes: tuple[str, ...] = attrs.field(default=(), repr=False)
    warnings: tuple[str, ...] = attrs.field(default=(), repr=False)

    @classmethod
    def of(
        cls,
        derived: Sequence[Sequence[int]] | Flags,
        counts: Sequence[int] | Integers,
        *,
        is_rooted: bool = True,
        sites: Sequence[str] = (),
        names: Sequence[str] = (),
    ) -> Self:
        """Return the tree of distinct haplotypes: rows of 0 (ancestral) and 1 at variable sites."""
        copies = np.asarray(counts, np.int64)
        flags = np.array(derived, bool).reshape(len(copies), -1)
        if copies.min() < 1 or (flags == flags[0]).all(axis=0).any():
            raise DataError("each haplotype needs a copy, and each site must vary.")
        flags = flags if is_rooted else rarer_states(flags, copies)
        labels = sites or [str(site + 1) for site in range(flags.shape[1])]
        parent, newest, columns, clashes = nest(flags)
        if clashes:
            first, second = (labels[column] for column in clashes[0])
            raise DataError(f"sites {first} and {second} fit no one gene tree.")
        if len(np.unique(newest)) < len(newest):
            raise DataError("two haplotypes are the same. Add their counts together.")
        order = _preorder(parent)
        renumbered = np.append(np.argsort(order), -1)
        return cls(
            parent=renumbered[parent[order]],
            sites=tuple(labels[column] for column in columns[order[1:] - 1]),
            names=tuple(names or (str(row + 1) for row in range(len(copies)))),
            newest=renumbered[newest],
            counts=copies,
            rows=tuple(np.split(np.arange(copies.sum()), np.cumsum(copies)[:-1])),
            is_rooted=is_rooted,
        )

    @property
    def sample_size(self) -> int:
        return int(self.counts.sum())

    @property
    def num_mutations(self) -> int:
        return len(self.sites)

    @functools.cached_property
    def copies(self) -> Integers:
        """The number of sequences of each vertex's own type."""
        return np.bincount(self.newest, self.counts, len(self.parent)).astype(np.int64)

    @functools.cached_property
    def carriers(self) -> Integers:
        """The number of sequences at or below each vertex."""
        below = self.copies.copy()
        for vertex in range(self.num_mutations, 0, -1):
            below[self.parent[vertex]] += below[vertex]
        return below

    @functools.cached_property
    def children(self) -> list[list[int]]:
        return _children(self.parent)

    @functools.cached_property
    def edge(self) -> Integers:
        """For each vertex, the oldest of the mutations that have just the same carriers.

        The data do not tell the order of such mutations. So the age of a site is that of a
        mutation drawn at random from its edge.
        """
        vertices = np.arange(len(self.parent))
        continues = (self.carriers == self.carriers[self.parent]) & (self.parent > 0)
        return np.maximum.accumulate(np.where(continues, 0, vertices))

    @property
    def derived(self) -> Flags:
        """Whether each haplotype (row) carries each mutation (column, as in `sites`)."""
        flags = self.newest == np.arange(len(self.parent))[:, None]
        for vertex in range(self.num_mutations, 0, -1):
            flags[self.parent[vertex]] |= flags[vertex]
        return np.asarray(flags[1:].T)

    @property
    def age_names(self) -> tuple[str, ...]:
        """The name in a result's `estimates` of the age of each of `sites`."""
        return tuple(f"age_{site}" for site in self.sites)

    @property
    def vertex_names(self) -> tuple[str, ...]:
        """A haplotype's name, or else where the vertex lies."""
        names = ["inferred root" if self.is_rooted else "consensus"]
        for vertex, oldest in enumerate(self.edge.tolist()[1:], start=1):
            place = f"{vertex - oldest + 1} along the edge of site {self.sites[oldest - 1]}"
            names.append(f"inferred, {place}")
        for vertex, name in zip(self.newest, self.names, strict=True):
            names[vertex] = name
        return tuple(names)

    def path(self, vertex: int) -> list[int]:
        """Return the mutations from a vertex back to the root, newest first."""
        mutations = []
        while vertex > 0:
            mutations.append(vertex)
            vertex = int(self.parent[vertex])
        return mutations

    def rooted_at(self, vertex: int) -> Self:
        """Return the rooted tree whose ancestor has this vertex's type."""
        flags = self.derived
        flags[:, np.array(self.path(vertex), int) - 1] ^= True
        return self._rebuilt(flags, is_rooted=True)

    def rootings(self) -> Iterator[Self]:
        """Yield the tree rooted at each vertex in turn (Tavaré, 5.8.1)."""
        return map(self.rooted_at, range(len(self.parent)))

    def count_rootings(self) -> tuple[int, int, int]:
        """Return the labelled rootings, the unlabelled ones, and the choices of ancestral states.

        The sites of an edge can be shared in any way between the two sides of a root (5.8.2).
        """
        tree, known = self.unrooted(), dict[tuple[int, ...], int]()
        shapes = {rooted._shapes(known)[1] for rooted in tree.rootings()}
        choices = 1 + sum(2**sites - 1 for sites in Counter(tree.edge[1:].tolist()).values())
        return len(tree.parent), len(shapes), choices

    def unrooted(self) -> Self:
        return self._rebuilt(self.derived, is_rooted=False)

    @property
    def probability_name(self) -> str:
        """What engines report as the tree's likelihood, in words."""
        symbol, kind = ("p(T, n)", "rooted") if self.is_rooted else ("p(Q, n)", "unrooted")
        return f"the probability {symbol} of the {kind} gene tree with its sequences in one order"

    @property
    def log_orderings(self) -> float:
        """The log of n! / ∏ nᵢ!. Add it to log p for log p⁰ (Tavaré, 5.7.2)."""
        return math.lgamma(self.sample_size + 1) - sum(map(math.lgamma, self.counts + 1))

    @property
    def symmetry(self) -> int:
        """The relabellings of haplotypes that change nothing: p* = p⁰ / this (5.7.4, 5.9.1)."""
        shapes: dict[tuple[int, ...], int] = {}
        count, shape = self._shapes(shapes)
        # An unrooted tree can also turn end over end about an edge that halves the sample.
        halves = np.flatnonzero(2 * self.carriers == self.sample_size)
        if self.is_rooted or not halves.size:
            return count
        return count * (1 + (self.rooted_at(int(halves[-1]))._shapes(shapes)[1] == shape))

    def _shapes(self, known: dict[tuple[int, ...], int]) -> tuple[int, int]:
        """Return the symmetry of the rooted tree, and the number of its shape among `known`."""
        shape, count = [0] * len(self.parent), 1
        for vertex in range(self.num_mutations, -1, -1):
            below = sorted(shape[child] for child in self.children[vertex])
            count *= math.prod(map(math.factorial, Counter(below).values()))
            shape[vertex] = known.setdefault((int(self.copies[vertex]), *below), len(known))
        return count, shape[0]

    def _rebuilt(self, flags: Flags, *, is_rooted: bool) -> Self:
        new = self.of(flags, self.counts, is_rooted=is_rooted, sites=self.sites)
        return attrs.evolve(
            self, parent=new.parent, sites=new.sites, newest=new.newest, is_rooted=is_rooted
        )


def rarer_states(flags: Flags, counts: Integers) -> Flags:
    """Return which haplotypes have the rarer state of each site. The first never does in a tie."""
    differs = flags != flags[0]
    return np.asarray(differs ^ (2 * np.einsum("h,hs", counts, differs) > counts.sum()))


def nest(derived: Flags) -> tuple[Integers, Integers, Integers, list[tuple[int, int]]]:
    """Nest the sets of carriers, largest first, in time linear in the matrix (Gusfield, 1991).

    Return each vertex's parent, each row's vertex, each mutation's column, and a pair of clashing
    columns for each column that had to be left out.
    """
    newest = np.zeros(len(derived), np.int64)
    parent, columns, clashes = [-1], [], []
    by_site = np.ascontiguousarray(derived.T)
    for column in np.argsort(-by_site.sum(axis=1), kind="stable").tolist():
        above = newest[by_site[column]]
        if above.min() == above.max():
            newest[by_site[column]] = len(parent)
            parent.append(int(above[0]))
            columns.append(column)
        else:
            other = columns[above.max() - 1]
            clashes.append((min(column, other), max(column, other)))
    return np.array(parent), newest, np.array(columns, int), sorted(clashes)


def _children(parent: Integers) -> list[list[int]]:
    children: list[list[int]] = [[] for _ in parent]
    for vertex, above in enumerate(parent.tolist()[1:], start=1):
        children[above].append(vertex)
    return children


def _preorder(parent: Integers) -> Integers:
    children, order, waiting = _children(parent), [], [0]
    while waiting:
        order.append(waiting.pop())
        waiting += reversed(children[order[-1]])
    return np.array(order)
