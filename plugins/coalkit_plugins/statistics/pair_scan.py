"""One compiled pass over all pairs of two-state sites, for each sample of a batch."""

from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import attrs
import numpy as np

from coalkit import Alignment, Floats, Integers, ObservedSequences, Samples, observe
from coalkit.kernels import as_words, compiled, count_bits
from coalkit_plugins.statistics.site_pairs import TwoStateSites, check_pairs, has_four_gametes

_MOST_PAIRS_LISTED = 10_000
_CELLS_PER_GROUP = 1 << 20


class Scan(NamedTuple):
    """The first three have an entry for each sample."""

    num_conflicts: Integers
    min_recombinations: Integers
    mean_r_squared: Floats
    #: The positions of the first pairs that show four gametes, in an observed sample.
    conflicts: Integers | Floats


_SCANS: WeakKeyDictionary[Samples, Scan] = WeakKeyDictionary()


def scan(samples: Samples) -> Scan:
    """Return the batch's scan, which three statistics share."""
    if found := _SCANS.get(samples):
        return found
    if isinstance(samples, ObservedSequences):
        sites = TwoStateSites.of(samples)
        found = _scan_sites(sites, np.array([len(sites)]), _MOST_PAIRS_LISTED)
    else:
        scans = [_scan_group(group) for group in _groups(samples.alignments())]
        found = Scan(*map(np.concatenate, zip(*scans, strict=True)))
    _SCANS[samples] = found
    return found


def _groups(alignments: Iterator[Alignment]) -> Iterator[list[Alignment]]:
    group: list[Alignment] = []
    num_cells = 0
    for each in alignments:
        if num_cells > _CELLS_PER_GROUP:
            yield group
            group, num_cells = [], 0
        group.append(each)
        num_cells += each.codes.size
    yield group


def _scan_group(group: list[Alignment]) -> Scan:
    """Laid end to end, the samples have their sites chosen all at once."""
    owners = np.arange(len(group)).repeat([each.num_columns for each in group])
    order = np.lexsort((np.concatenate([each.site_positions for each in group]), owners))
    codes = np.concatenate([each.codes for each in group], axis=1)
    joined = attrs.evolve(group[0], codes=codes, length=None, positions=order.argsort())
    observed = observe(joined)
    assert isinstance(observed, ObservedSequences)
    sites = TwoStateSites.of(observed)
    num_sites = np.bincount(owners[sites.positions.astype(int)], minlength=len(group))
    return _scan_sites(sites, num_sites, 0)


def _scan_sites(sites: TwoStateSites, num_sites: Integers, most_listed: int) -> Scan:
    check_pairs(int(num_sites.max()), sites.sample_size)
    counts, means = np.zeros((2, len(num_sites)), np.int64), np.empty(len(num_sites))
    pairs = np.empty((most_listed, 2), np.int64)
    words = as_words(sites.carriers)
    _scan_pairs(words, sites.copies, sites.sample_size, num_sites, counts, means, pairs)
    return Scan(counts[0], counts[1], means, sites.positions[pairs[: counts[0, 0]]])


@compiled
def _scan_pairs(
    words: Integers,
    copies: Integers,
    size: int,
    num_sites: Integers,
    counts: Integers,
    means: Floats,
    pairs: Integers,
) -> None:
    """Write each sample's conflicts and Rm to `counts`, and list the first of its conflicts."""
    weights, end = np.empty(len(copies)), 0
    for sample in range(len(num_sites)):
        first, end = end, end + num_sites[sample]
        total, num_conflicts, last_cut = 0.0, 0, first
        for site in range(first, end):
            own, row_total, nearest_conflict = copies[site], 0.0, -1
            weights[site] = 1 / (own * (size - own))
            for other in range(first, site):
                shared = 0
                for word in range(words.shape[1]):
                    shared += count_bits(words[site, word] & words[other, word])
                row_total += float(size * shared - own * copies[other]) ** 2 * weights[other]
                if has_four_gametes(shared, own, copies[other]):
                    if num_conflicts < len(pairs):
                        pairs[num_conflicts, 0], pairs[num_conflicts, 1] = other, site
                    num_conflicts, nearest_conflict = num_conflicts + 1, other
            total += row_total * weights[site]
            # Cutting as far to the right as possible gives the most separate intervals.
            if nearest_conflict >= last_cut:
                counts[1, sample], last_cut = counts[1, sample] + 1, site
        counts[0, sample] = num_conflicts
        means[sample] = total / (num_sites[sample] * (num_sites[sample] - 1) / 2)
