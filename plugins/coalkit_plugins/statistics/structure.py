"""How much populations differ: Hudson's F_ST, 1 − (differences within) / (differences between)."""

import itertools
from collections.abc import Iterator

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
)

# Permutations times gene copies times sites, summed over the pairs of populations.
_WORK_BUDGET = 2e10
_FEWEST_PERMUTATIONS = 99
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
        counts = [_state_counts(samples, rows) for rows in _populations(samples).values()]
        parts = sum(_within_and_between(*pair) for pair in itertools.combinations(counts, 2))
        return np.array([_fst(np.asarray(parts))])

    def details(self, observed: Observed, num_simulations: int, rng: np.random.Generator) -> Result:
        populations = _populations(observed)
        pairs = [
            (first, second)
            for first, second in itertools.combinations(populations, 2)
            if not np.intersect1d(populations[first], populations[second]).size
        ]
        if not pairs:
            return Result()
        work = (len(populations) - 1) * observed.states.size + 200 * len(
            pairs
        ) * observed.states.shape[1]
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
            "two populations. Its null is that they are one population.",
        )
        return Result(tables={"fst": table})


def _populations(observed: Observed) -> dict[str, Integers]:
    return {name: rows for name, rows in observed.data.populations.items() if len(rows) > 1}


def _state_counts(observed: Observed, rows: Integers) -> Floats:
    """Return the copies of each state (first axis) at each site."""
    states = observed.states[rows]
    counts = [(states == each).sum(axis=0, dtype=np.uint32) for each in range(observed.num_states)]
    return np.array(counts, float)


def _within_and_between(first: Floats, second: Floats) -> Floats:
    """Return the mean differences within and between, summed over the sites (last axis)."""
    calls = first.sum(axis=0), second.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        within = sum(
            (total**2 - np.einsum("i...,i...->...", each, each)) / (total * (total - 1))
            for each, total in zip((first, second), calls, strict=True)
        )
        between = 1 - np.einsum("i...,i...->...", first, second) / (calls[0] * calls[1])
    is_usable = (calls[0] > 1) & (calls[1] > 1)
    return np.array([np.sum(each, axis=-1, where=is_usable) for each in (within / 2, between)])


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
        parts += _within_and_between(counts, flags.sum(axis=1, keepdims=True) - counts)
    values = _fst(parts)
    if np.isnan(values[0]):
        return None, None
    as_extreme = np.mean(values[~np.isnan(values)] >= values[0] - 1e-9)
    return float(values[0]), float(as_extreme) if count else None


def _flags(observed: Observed, rows: Integers, num_splits: int) -> Iterator[Floats]:
    """Yield, in blocks of the sites that vary, whether each row has each state (first axis)."""
    counts = _state_counts(observed, rows)
    num_present = (counts > 0).sum(axis=0)
    ranked = np.argsort(-counts, axis=0)
    states = observed.states[rows]
    for size in np.unique(num_present[num_present > 1]):
        sites = np.flatnonzero(num_present == size)
        step = max(_CELLS_PER_BLOCK // (size * max(len(rows), num_splits)), 1)
        for block in np.split(sites, range(step, len(sites), step)):
            yield (states.take(block, axis=1) == ranked[:size, None, block]).astype(np.float32)
