"""How much populations differ: Hudson's F_ST, 1 − (differences within) / (differences between)."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import attrs
import numpy as np

from coalkit import (
    Alignment,
    Citation,
    Floats,
    InapplicableError,
    Integers,
    Observed,
    Result,
    Samples,
    Statistic,
    Table,
    count_states,
)

# Permutations times gene copies times sites, summed over the pairs of populations.
_WORK_BUDGET = 2e10
_FEWEST_PERMUTATIONS = 99
_MOST_POPULATIONS = 200
_MOST_PAIRS_IN_TERMINAL = 28
_CELLS_PER_BLOCK = 1 << 21


@attrs.frozen(kw_only=True)
class Fst(Statistic):
    """Hudson's F_ST, with every pair of populations weighted alike. It needs no phase."""

    label = "F_ST among populations"
    tolerates_missing = True
    citations = (
        Citation(
            "Hudson RR, Slatkin M, Maddison WP (1992). Estimation of levels of gene flow from DNA "
            "sequence data. Genetics 132, 583–589.",
            "F_ST",
        ),
    )

    def compute(self, samples: Samples) -> Floats:
        if not isinstance(samples, Observed) or len(_populations(samples)) < 2:
            raise InapplicableError("needs two populations of at least two gene copies")
        counts = (_state_counts(samples, rows) for rows in _populations(samples).values())
        return np.array([_fst(_within_and_between(counts))])

    def details(self, observed: Observed, num_simulations: int, rng: np.random.Generator) -> Result:
        populations = _populations(observed)
        if len(populations) > _MOST_POPULATIONS:
            limit = f"Pairwise F_ST is given for at most {_MOST_POPULATIONS} populations."
            return Result(warnings=(f"{limit} Merge some, or give a smaller sample.",))
        pairs = [
            (first, second)
            for first, second in itertools.combinations(populations, 2)
            if not np.intersect1d(populations[first], populations[second]).size
        ]
        if not pairs:
            return Result()
        # Beside the product of matrices, each pair costs about as much as 200 more gene copies.
        num_rows = (len(populations) - 1) * observed.sample_size + 200 * len(pairs)
        work = num_rows * observed.states.shape[1]
        count = min(num_simulations, max(int(_WORK_BUDGET / max(work, 1)), _FEWEST_PERMUTATIONS))
        rows = [
            (first, second, *_test(observed, populations[first], populations[second], count, rng))
            for first, second in pairs
        ]
        table = Table(
            title="Pairwise F_ST",
            columns=("population", "other population", "F_ST", "P"),
            rows=rows,
            caption=f"P is the upper tail of {count:,} permutations of individuals between the "
            "two populations. Its null is that they are one population." * (count > 0),
            shown_in="terminal" if len(rows) <= _MOST_PAIRS_IN_TERMINAL else "report",
        )
        return Result(tables={"fst": table})


def _populations(observed: Observed) -> dict[str, Integers]:
    return {name: rows for name, rows in observed.data.populations.items() if len(rows) > 1}


def _state_counts(observed: Observed, rows: Integers) -> Floats:
    """Return the copies of each state (first axis) at each site."""
    return count_states(observed.states[rows], observed.num_states).T.astype(float)


def _within_and_between(populations: Iterable[Floats]) -> Floats:
    """Return the differences within and between, summed over pairs of populations and over sites.

    Each population's counts have the states on the first axis, and the sites on the last. A
    population counts at a site if it has two calls there.
    """
    totals: Any = (0, 0, 0, 0)
    for counts in populations:
        calls = counts.sum(axis=0)
        is_used = calls > 1
        shares = counts * (is_used / np.maximum(calls, 1))
        alike = np.einsum("i...,i...->...", shares, shares)
        within = (is_used - alike) * calls / np.maximum(calls - 1, 1)
        totals = [sum(pair) for pair in zip(totals, (is_used, within, alike, shares), strict=True)]
    num_used, within, alike, shares = totals
    between = num_used * (num_used - 1) - (np.einsum("i...,i...->...", shares, shares) - alike)
    return np.array([(within * (num_used - 1)).sum(axis=-1), between.sum(axis=-1)])


def _fst(parts: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(1 - parts[0] / parts[1])


def _test(
    observed: Observed, first: Integers, second: Integers, count: int, rng: np.random.Generator
) -> tuple[float | None, float | None]:
    rows = np.concatenate([first, second])
    # The two gene copies of an individual move together, since their phase may be arbitrary.
    data = observed.data
    is_by_individual = not (data.is_counted if isinstance(data, Alignment) else False)
    labels = [(data.labels if is_by_individual else data.names)[row] for row in rows]
    units = np.unique(labels, return_inverse=True)[1]
    in_first = np.isin(np.arange(units.max() + 1), units[: len(first)])
    shuffled = rng.permuted(np.tile(in_first, (count, 1)), axis=1)
    members = np.vstack([in_first, shuffled])[:, units].astype(np.float32)
    parts = np.zeros((2, count + 1))
    for flags in _flags(observed, rows, count + 1):
        counts = (members @ flags).astype(float)
        parts += _within_and_between([counts, flags.sum(axis=1, keepdims=True) - counts])
    values = _fst(parts)
    if np.isnan(values[0]):
        return None, None
    as_extreme = np.mean(values[~np.isnan(values)] >= values[0] - 1e-9)
    return float(values[0]), float(as_extreme) if count else None


def _flags(observed: Observed, rows: Integers, num_splits: int) -> Iterator[Floats]:
    """Yield, in blocks of the sites that vary, whether each row has each state (first axis)."""
    states = observed.states[rows]
    counts = count_states(states, observed.num_states).T
    num_present = (counts > 0).sum(axis=0)
    ranked = np.argsort(-counts, axis=0)
    for size in np.unique(num_present[num_present > 1]):
        sites = np.flatnonzero(num_present == size)
        step = max(_CELLS_PER_BLOCK // (size * max(len(rows), num_splits)), 1)
        for block in np.split(sites, range(step, len(sites), step)):
            yield (states.take(block, axis=1) == ranked[:size, None, block]).astype(np.float32)
