"""Whether mutations thrown on a genealogy give the data's gene tree, whatever the labels.

A tree's shape is a 64-bit number: each gene copy adds 1, and each mutation scrambles the sum of
all below it. Two shapes collide about once in 1e19 comparisons.
"""

import numpy as np
from numpy.typing import NDArray

import coalkit
from coalkit import Genealogies, GeneTree, Integers
from coalkit.kernels import compiled, kernel

_Shapes = NDArray[np.uint64]


def shapes_of(tree: GeneTree) -> tuple[int, ...]:
    """Return the shape of a gene tree, or of each of its rootings if the root is not known."""
    return tuple(_shape_of_rooted(each) for each in ([tree] if tree.is_rooted else tree.rootings()))


def _shape_of_rooted(tree: GeneTree) -> int:
    child = np.arange(tree.num_mutations, 0, -1, dtype=np.int32)
    edges = child, tree.parent[child].astype(np.int32), np.ones(len(child), np.int32)
    return int(_shapes(tree.copies.astype(np.uint64), *edges, np.array([0, len(child)]))[0])


def has_shape(
    genealogies: Genealogies, num_sites: int, shapes: tuple[int, ...], rng: np.random.Generator
) -> NDArray[np.bool_]:
    """Return whether `num_sites` mutations, placed at random on each, give one of the shapes."""
    events = coalkit.MutationEvents.given_total(genealogies, num_sites, rng)
    branches = events.branches
    copies = (np.arange(branches.max_nodes) < branches.sample_size).astype(np.uint64)
    found = _shapes(copies, branches.child, branches.parent, events.counts, branches.offsets)
    return np.isin(found, np.array(shapes, np.uint64))


@compiled
def _shapes(
    copies: _Shapes, child: Integers, parent: Integers, counts: Integers, offsets: Integers
) -> _Shapes:
    """Return the shape at the root of each tree, whose edges come from the tips upwards."""
    shapes, below = np.empty(len(offsets) - 1, np.uint64), copies.copy()
    for index in range(len(shapes)):
        below[:], root = copies, 0
        for edge in range(offsets[index], offsets[index + 1]):
            shape, root = below[child[edge]], parent[edge]
            for _ in range(counts[edge]):
                shape = _scrambled(shape)
            below[root] += shape
        shapes[index] = below[root]
    return shapes


@kernel
def _scrambled(bits: np.uint64) -> np.uint64:
    """SplitMix64's output function (Steele, Lea and Flood 2014)."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
