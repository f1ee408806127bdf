"""Sum over every history from the data to each configuration, around one vertex.

A configuration is a row (some of the vertex's branches), a column (the others) and a number of
coalescences at the vertex. Only the rows that are still needed are kept, in a ring. Each cell has
three numbers: the sum of the histories' weights, and that sum times the mean, and times the mean
square, of the time spent waiting for their mutations.
"""

from typing import NamedTuple, Self

import numpy as np

from coalkit import Floats, Integers
from coalkit.kernels import compiled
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
        weight = np.where(weight == MUTATION, 1.0, weight)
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


@compiled
def flow_through(
    stage: Stage, inflow: Floats, mutation_weight: Floats, mean_wait: Floats, ring: Floats
) -> tuple[Floats, Floats]:
    """Return the cells with one lineage at the vertex, of the last column and of the last row.

    `inflow` holds what enters the first few configurations, by their number and coalescences.
    The next two arrays are indexed by the number of lineages.
    """
    rows, columns, merger_weight = stage.rows, stage.columns, stage.merger_weight
    num_rows, num_columns = len(rows.start), len(columns.start)
    last_column, last_row = np.zeros((num_rows, MOMENTS)), np.zeros((num_columns, MOMENTS))
    most = 2 * (np.diff(rows.bounds).max() + np.diff(columns.bounds).max())
    sources, weights = np.zeros(most + 1, np.uint64), np.zeros(most + 1)
    one, two = np.uint64(1), np.uint64(2)

    # numba copies inner functions into their callers, and unsigned indices spare it a test each.
    def gather(moves: Arrivals, group: int, offset: int, count: int) -> int:
        for move in range(np.uint64(moves.bounds[group]), np.uint64(moves.bounds[group + 1])):
            sources[np.uint64(count)] = moves.source[move] + offset
            weights[np.uint64(count)] = moves.weight[move]
            count += 1
        return count

    def weighted_sum(begin: int, end: int, shift: np.uint64) -> tuple[float, float, float]:
        total = first = second = 0.0
        for index in range(np.uint64(begin), np.uint64(end)):
            cell, weight = sources[index] + shift, weights[index]
            total += weight * ring[cell]
            first += weight * ring[cell + one]
            second += weight * ring[cell + two]
        return total, first, second

    for row in stage.row_order:
        cell = one
        for column in range(num_columns):
            row_start, column_start = rows.start[row], columns.start[column]
            num_mutations = gather(
                columns, 2 * column, row_start, gather(rows, 2 * row, column_start, 0)
            )
            num_moves = gather(rows, 2 * row + 1, column_start, num_mutations)
            num_moves = gather(columns, 2 * column + 1, row_start, num_moves)
            absorbed = rows.absorbed[row] + columns.absorbed[column]
            lineages = stage.copies + rows.lineages[row] + columns.lineages[column]
            number = row * num_columns + column
            total = first = second = 0.0
            for merged in range(max(stage.copies + absorbed, 1)):
                shift, level = np.uint64(MOMENTS * merged), np.uint64(lineages - merged)
                a, b, c = weighted_sum(0, num_mutations, shift)
                if number < len(inflow):
                    a += inflow[number, merged, 0]
                    b += inflow[number, merged, 1]
                    c += inflow[number, merged, 2]
                x, y, z = weighted_sum(num_mutations, num_moves, shift)
                scale, wait = mutation_weight[level], mean_wait[level]
                before = merger_weight[np.uint64(absorbed), np.uint64(merged)]
                total = x + scale * a + before * total
                first = y + scale * (b + wait * a) + before * first
                second = z + scale * (c + 2 * wait * (b + wait * a)) + before * second
                cell = np.uint64(row_start + column_start) + shift
                ring[cell], ring[cell + one], ring[cell + two] = total, first, second
            # A move that absorbs a branch reads one cell more than its source has.
            for moment in range(MOMENTS):
                ring[cell + np.uint64(MOMENTS + moment)] = 0.0
            if row == num_rows - 1:
                last_row[column, 0], last_row[column, 1], last_row[column, 2] = total, first, second
        last_column[row] = ring[cell : cell + np.uint64(MOMENTS)]
    return last_column, last_row
