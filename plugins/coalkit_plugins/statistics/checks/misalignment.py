"""Find a sequence that is out of register, or on the other strand.

Differing a lot is not enough, since a deep lineage or an outgroup does too. The proof is a stretch
that is far from the consensus where it stands, and all but equal to it when moved.
"""

from collections.abc import Iterator

import attrs
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from coalkit import DNA, Alignment, Finding, Integers, ObservedSequences
from coalkit_plugins.statistics.checks.base import SequenceCheck, listing

_WINDOW = 24
_FAR, _NEAR = 11, 2
_MAX_SHIFT = 300
_MOST_SUSPECTS = 20


@attrs.frozen(kw_only=True)
class Misalignment(SequenceCheck):
    """Refuses a misaligned sequence, and warns of one that holds most of the variation."""

    def examine_sequences(self, data: Alignment, observed: ObservedSequences) -> Iterator[Finding]:
        is_whole = data.alphabet == DNA and data.length == data.num_columns >= _WINDOW
        faults = list(_faults(data)) if is_whole else []
        if faults:
            yield Finding(
                f"Not aligned with the other sequences: {listing(faults, most=3)}. That adds false "
                "differences. Align the sequences again, or remove it.",
                refuses=True,
            )
        elif data.sample_size >= 6 and (num_sites := observed.complete.segregating_sites[0]) >= 20:
            alone = observed.complete.singletons_by_sequence[0]
            if alone.max() > 0.8 * num_sites:
                yield Finding(
                    f"{data.labels[alone.argmax()]} alone differs at {alone.max():,} of the "
                    f"{num_sites:,} segregating sites. If it is an outgroup, name it in "
                    "data.outgroup; if it is a contaminant, remove it."
                )


def _faults(data: Alignment) -> Iterator[str]:
    counts = data.column_counts
    consensus = counts.argmax(axis=1).astype(np.uint8)
    if data.sample_size == 2:  # Ties would make the consensus a mosaic of the two.
        consensus = data.codes[0]
    varying = np.flatnonzero((counts > 0).sum(axis=1) > 1)
    codes = data.codes.take(varying, axis=1)
    differs = (codes != consensus[varying]) & (codes < DNA.missing_code)
    for row in _suspects(differs, varying):
        sites = varying[differs[row]]
        in_window = np.searchsorted(sites, sites + _WINDOW) - np.arange(len(sites))
        start = min(sites[in_window.argmax()], data.num_columns - _WINDOW)
        first, last = np.searchsorted(varying, [start, start + _WINDOW])
        if np.median(np.delete(differs[:, first:last].sum(axis=1), row)) <= _NEAR:
            fault = _better_place(data.codes[row, start : start + _WINDOW], consensus, start)
            if fault:
                yield f"{data.labels[row]} ({fault})"


def _suspects(differs: Integers, sites: Integers) -> Integers:
    """Return the rows with most differences among those that have a window far from the rest."""
    totals = differs.sum(axis=1, dtype=np.int32)
    found = []
    for row in np.argsort(-totals, kind="stable")[: np.count_nonzero(totals >= _FAR)]:
        own = sites[differs[row]]
        if (own[_FAR - 1 :] - own[: len(own) - _FAR + 1]).min() < _WINDOW:
            found.append(row)
            if len(found) == _MOST_SUSPECTS:
                break
    return np.array(found, int)


def _better_place(stretch: Integers, consensus: Integers, start: int) -> str:
    """Return how the stretch must move to match the consensus, or "" if no move does."""
    windows = sliding_window_view(consensus, _WINDOW)
    first = max(start - _MAX_SHIFT, 0)
    distances = (windows[first : start + _MAX_SHIFT] != stretch).sum(axis=1)
    if distances.min() <= _NEAR:
        shift = abs(first + distances.argmin() - start)
        return f"shifted by {shift} near site {start + 1:,}"
    # A, C, G and T are 0 to 3, so a complement is 3 less the code.
    is_reversed = (windows != 3 - stretch[::-1].astype(np.int8)).sum(axis=1).min() <= _NEAR
    return "reverse-complemented" if is_reversed else ""
