"""A topology to start from, for data that put the tips in a row."""

from collections.abc import Sequence

import numpy as np

from coalkit import Integers


def chained(row: Sequence[int], gaps: Integers) -> Integers:
    """Return each node's parent, when the gaps between neighbouring tips close in this order."""
    parents = np.full(2 * len(row) - 1, -1)
    # At each end of a run of joined tips: its top node, and the place of its other end.
    tops, other_end = list(row), list(range(len(row)))
    for node, gap in enumerate(gaps.tolist(), start=len(row)):
        parents[tops[gap]] = parents[tops[gap + 1]] = node
        first, last = other_end[gap], other_end[gap + 1]
        tops[first] = tops[last] = node
        other_end[first], other_end[last] = last, first
    return parents
