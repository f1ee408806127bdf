"""The fewest sites, or sequences, whose removal leaves a gene tree.

Both problems are NP-hard, so they go to an integer programme. Its limits count terms and nodes,
never seconds, so that a file is accepted or refused alike on every machine.
"""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import optimize, sparse

from coalkit.data.alignment import Codes
from coalkit.data.gene_tree import Flags
from coalkit.errors import DataError
from coalkit.typing import Floats, Integers

MAX_SITES = 5_000
MAX_TERMS = 30_000
_MAX_NODES = 500
_TOO_HARD = (
    "the data are too far from infinite sites to find the fewest {} to drop. Use a finite-sites "
    "model, such as mutation: hky."
)


def fewest_sites(states: Codes, ancestral: Codes) -> Flags:
    """Return which sites to drop, of sites with two states each."""
    is_known = (states == ancestral).any(axis=0)
    derived = states != np.where(is_known, ancestral, states[0])
    first, second = _conflicts(derived, is_known, "sites")
    # Of each pair, one goes.
    rows = np.tile(np.arange(len(first)), 2)
    matrix = sparse.coo_array(
        (np.ones(len(rows)), (rows, np.append(first, second))), (len(first), len(is_known))
    )
    return _cheapest(np.ones(len(is_known)), matrix, np.ones(len(first)), "sites")


def fewest_haplotypes(states: Codes, ancestral: Codes, counts: Integers) -> Flags:
    """Return which haplotypes to drop, so as to lose the fewest sequences."""
    # Each conflict is some classes of haplotypes, of which one must go whole.
    conflicts: list[Sequence[Flags]] = []
    columns, is_known = [], []
    for site, oldest in zip(states.T, ancestral, strict=True):
        classes = [site == state for state in np.unique(site)]
        conflicts += itertools.combinations(classes, 3)
        newer = [each for each in classes if site[each][0] != oldest]
        is_polarised = len(newer) < len(classes)
        kept = newer if is_polarised or len(classes) > 2 else newer[:1]
        columns += kept
        is_known += [is_polarised] * len(kept)
    derived = np.array(columns).T
    for first, second in zip(*_conflicts(derived, np.array(is_known), "sequences"), strict=True):
        gamete = 2 * derived[:, first] + derived[:, second]
        lowest = int(is_known[first] and is_known[second])
        conflicts.append([gamete == each for each in range(lowest, 4)])
    return _emptying(conflicts, counts)


def _emptying(conflicts: list[Sequence[Flags]], counts: Integers) -> Flags:
    """Return the cheapest haplotypes that hold one whole class of each conflict."""
    number: dict[bytes, int] = {}
    options = {
        frozenset(number.setdefault(each.tobytes(), len(number)) for each in classes)
        for classes in conflicts
    }
    groups, members = np.nonzero([np.frombuffer(each, bool) for each in number])
    if len(members) > MAX_TERMS:
        raise DataError(_TOO_HARD.format("sequences"))
    # There is a variable for each haplotype and each class. A class goes only if its members do.
    links = np.arange(len(members))
    matrix = sparse.lil_array((len(links) + len(options), len(counts) + len(number)))
    matrix[links, members], matrix[links, len(counts) + groups] = 1, -1
    for row, option in enumerate(sorted(map(sorted, options)), start=len(links)):
        matrix[row, len(counts) + np.array(option)] = 1
    least = np.append(np.zeros(len(links)), np.ones(len(options)))
    costs = np.append(counts, np.zeros(len(number))).astype(float)
    return _cheapest(costs, matrix, least, "sequences")[: len(counts)]


def _conflicts(derived: Flags, is_known: Flags, noun: str) -> tuple[Integers, ...]:
    """Return the pairs of columns with four gametes, of which the ancestor may be one."""
    if derived.shape[1] > MAX_SITES:
        raise DataError(_TOO_HARD.format(noun))
    flags = derived.astype(np.float32)
    both, each = flags.T @ flags, flags.sum(axis=0)
    has_neither = (each[:, None] + each - both < len(flags)) | (is_known[:, None] & is_known)
    pairs = np.nonzero(np.triu((both > 0) & (both < np.minimum.outer(each, each)) & has_neither))
    if 2 * len(pairs[0]) > MAX_TERMS:
        raise DataError(_TOO_HARD.format(noun))
    return pairs


def _cheapest(costs: Floats, matrix: Any, least: Floats, noun: str) -> Flags:
    if not len(least):
        return np.zeros(len(costs), bool)
    solution = optimize.milp(
        costs,
        integrality=np.ones(len(costs), int),
        bounds=optimize.Bounds(0, 1),
        constraints=optimize.LinearConstraint(sparse.csr_array(matrix), lb=least),
        options={"node_limit": _MAX_NODES, "mip_rel_gap": 0},
    )
    if not solution.success:
        raise DataError(_TOO_HARD.format(noun))
    return np.asarray(solution.x > 0.5)
