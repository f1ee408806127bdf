"""Sum over every history from the data to each configuration, around one vertex.

A configuration is a row (some of the vertex's branches), a column (the others) and a number of
coalescences at the vertex. Only the rows that are still needed are kept, in a ring. Each cell has
three numbers: the sum of the histories' weights, and that sum times the mean, and times the mean
square, of the time spent waiting for their mutations.
"""

from typing import NamedTuple, Self

import numpy as np

from coalkit import Floats, Integers
from coalkit.kernels import compiled, kernel
from coalkit_plugins.exact.branches import MUTATION, Branches

MOMENTS = 3


class Arrivals(NamedTuple):
    """`Branches` with its moves grouped by target: first its mutations, then its coalescences."""

    lineages: Integers
    absorbed: Integers
    #: Configuration i has mutations from bounds[2i], and coalescences from bounds[2i + 1].
    bounds: Integers
    source: Integers
    weight: Floats
    #: Where each configuration's cells start in the ring, or in a row.
    start: Integers

    @classmethod
    def of(cls, branches: Branches, start: Integers) -> Self:
        group = 2 * branches.target + (branches.weight != MUTATION)
        order = np.argsort(group, kind="stable")
        bounds = np.searchsorted(group[order], np.arange(2 * len(branches) + 1))
        source, weight = start[branches.source[order]], branches.weight[order]
        return cls(branches.lineages, branches.absorbed, bounds, source, weight, start)


class Stage(NamedTuple):
    """The configurations that have one vertex as their top."""

    rows: Arrivals
    columns: Arrivals
    row_order: Integers
    copies: int
    #: The weight of a coalescence, by the branches absorbed and the coalescences before it.
    merger_weight: Floats
    #: The most cells that a row and a column have between them, and all that the ring holds.
    depth: int
    size: int


class _Sources(NamedTuple):
    start: np.ndarray
    weight: Floats


@compiled
def flow_through(
    stage: Stage, inflow: Floats, mutation_weight: Floats, mean_wait: Floats, ring: Floats
) -> tuple[Floats, Floats]:
    """Return the cells with one lineage at the vertex, of the last column and of the last row.

    `inflow` holds what enters the first few configurations, by their number and coalescences.
    The next two arrays are indexed by the number of lineages.
    """
    num_rows, num_columns = len(stage.row_order), len(stage.columns.start)
    last_column, last_row = np.zeros((num_rows, MOMENTS)), np.zeros((num_columns, MOMENTS))
    most = 2 * (np.diff(stage.rows.bounds).max() + np.diff(stage.columns.bounds).max())
    sources = _Sources(np.zeros(most + 1, np.uint64), np.zeros(most + 1))
    rows, columns, merger_weight = stage.rows, stage.columns, stage.merger_weight
    for row in stage.row_order:
        cell = 0
        for column in range(num_columns):
            num_mutations = _gather(rows, row, columns, column, 0, sources, 0)
            num_sources = _gather(rows, row, columns, column, 1, sources, num_mutations)
            absorbed = rows.absorbed[row] + columns.absorbed[column]
            lineages = stage.copies + rows.lineages[row] + columns.lineages[column]
            number, start = row * num_columns + column, rows.start[row] + columns.start[column]
            total = first = second = 0.0
            for merged in range(max(stage.copies + absorbed, 1)):
                shift, level = np.uint64(MOMENTS * merged), np.uint64(lineages - merged)
                a, b, c = _weighted_sum(ring, sources, 0, num_mutations, shift)
                if number < len(inflow):
                    entering = inflow[number, merged]
                    a, b, c = a + entering[0], b + entering[1], c + entering[2]
                x, y, z = _weighted_sum(ring, sources, num_mutations, num_sources, shift)
                scale, wait = mutation_weight[level], mean_wait[level]
                before = merger_weight[np.uint64(absorbed), np.uint64(merged)]
                total = x + before * total + scale * a
                first = y + before * first + scale * (b + wait * a)
                second = z + before * second + scale * (c + 2 * wait * (b + wait * a))
                cell = start + MOMENTS * merged
                _store(ring, cell, total, first, second)
            # A move that absorbs a branch reads one cell more than its source has.
            _store(ring, cell + MOMENTS, 0.0, 0.0, 0.0)
            if row == num_rows - 1:
                last_row[column] = ring[cell : cell + MOMENTS]
        last_column[row] = ring[cell : cell + MOMENTS]
    return last_column, last_row


@kernel
def _gather(
    rows: Arrivals,
    row: int,
    columns: Arrivals,
    column: int,
    kind: int,
    sources: _Sources,
    count: int,
) -> int:
    """List the mutations (kind 0) or the coalescences (1) that lead here, after `count` others."""
    for move in range(rows.bounds[2 * row + kind], rows.bounds[2 * row + kind + 1]):
        sources.start[count] = rows.source[move] + columns.start[column]
        sources.weight[count] = rows.weight[move] if kind else 1.0
        count += 1
    for move in range(columns.bounds[2 * column + kind], columns.bounds[2 * column + kind + 1]):
        sources.start[count] = rows.start[row] + columns.source[move]
        sources.weight[count] = columns.weight[move] if kind else 1.0
        count += 1
    return count


@kernel
def _weighted_sum(
    ring: Floats, sources: _Sources, begin: int, end: int, shift: np.uint64
) -> tuple[float, float, float]:
    total = first = second = 0.0
    for index in range(np.uint64(begin), np.uint64(end)):
        cell, weight = sources.start[index] + shift, sources.weight[index]
        total += weight * ring[cell]
        first += weight * ring[cell + np.uint64(1)]
        second += weight * ring[cell + np.uint64(2)]
    return total, first, second


@kernel
def _store(ring: Floats, cell: int, total: float, first: float, second: float) -> None:
    ring[np.uint64(cell)], ring[np.uint64(cell + 1)], ring[np.uint64(cell + 2)] = (
        total,
        first,
        second,
    )
