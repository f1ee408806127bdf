"""Haplotype sharing and linkage disequilibrium round a focal mutation (Tavaré, figure 10.6)."""

from collections.abc import Iterator

import attrs
import numpy as np

from coalkit import (
    Citation,
    Floats,
    Genealogy,
    Integers,
    Samples,
    SpecError,
    Statistic,
    UndefinedError,
    setting,
)
from coalkit_plugins.recombination.along_locus import centres, two_state_sites
from coalkit_plugins.recombination.arg import WholeAncestorGraphs


def shared_segments(graph: Genealogy, position: float, node: int) -> tuple[Integers, Floats]:
    """Return the DNA that descends from the MRCA of a mutation that falls above `node`.

    It comes as gene copies, and for each the two ends of a segment. Segments may touch. The graph
    must have whole ancestors, or else some segments are missed.
    """
    whole = np.tile([0.0, 1.0], (len(graph.child), 1))
    intervals = whole if graph.intervals is None else graph.intervals
    holds = (intervals[:, 0] <= position) & (position < intervals[:, 1])
    while len(children := graph.child[holds & (graph.parent == node)]) == 1:
        node = children[0]
    by_parent = np.argsort(graph.parent)
    starts = np.searchsorted(graph.parent[by_parent], np.arange(len(graph.times) + 1))
    nodes, segments, found = np.array([node]), np.array([[0.0, 1.0]]), []
    while len(nodes):
        is_tip, sizes = nodes < graph.sample_size, starts[nodes + 1] - starts[nodes]
        found.append((nodes[is_tip], segments[is_tip]))
        edges = by_parent[
            np.arange(sizes.sum()) + (starts[nodes + 1] - sizes.cumsum()).repeat(sizes)
        ]
        segments = segments.repeat(sizes, axis=0).clip(intervals[edges, :1], intervals[edges, 1:])
        is_left = segments[:, 0] < segments[:, 1]
        nodes, segments = graph.child[edges][is_left], segments[is_left]
    copies, ends = zip(*found, strict=True)
    return np.concatenate(copies), np.concatenate(ends)


@attrs.frozen(kw_only=True)
class _Focal(Statistic):
    undefined_reason = "no mutation has a frequency in the range"
    citations = (
        Citation(
            "Nordborg M, Tavaré S (2002). Linkage disequilibrium: what history has to tell us. "
            "Trends in Genetics 18, 83–90.",
            "haplotype sharing round a focal mutation",
        ),
    )

    position: float = setting(
        lower=0,
        upper=1,
        default=0.5,
        takes_grid=False,
        help="The focal mutation is the nearest to this position that has a frequency in range.",
    )
    min_frequency: float = setting(
        lower=0,
        upper=1,
        default=0.1,
        takes_grid=False,
        help="The least frequency of the focal mutation.",
    )
    max_frequency: float = setting(
        lower=0, upper=1, default=0.5, takes_grid=False, help="Its greatest frequency."
    )

    def __attrs_post_init__(self) -> None:
        if self.min_frequency > self.max_frequency:
            raise SpecError(
                f"must be at least min_frequency, {self.min_frequency:g}.", "max_frequency"
            )

    def name_in_results(self, registered_name: str) -> str:
        return f"{registered_name}_{100 * self.min_frequency:.0f}_to_{100 * self.max_frequency:.0f}"

    def _focal_sites(self, samples: Samples) -> Iterator[tuple[int, int, Floats, np.ndarray]]:
        """Yield each sample that has a focal site, that site, and all positions and carriers."""
        samples.sites(0)  # Only infinite sites on a known genealogy have a known derived state.
        for index, (positions, carriers) in enumerate(two_state_sites(samples)):
            shares = carriers.mean(axis=0)
            fit = np.flatnonzero((self.min_frequency <= shares) & (shares <= self.max_frequency))
            if len(fit):
                yield index, fit[abs(positions[fit] - self.position).argmin()], positions, carriers

    def _sharing(
        self, samples: Samples
    ) -> Iterator[tuple[int, float, Integers, Floats, np.ndarray]]:
        """Yield each sample, its focal position, its `shared_segments` and the carriers."""
        graphs = samples.genealogies
        if graphs.intervals is not None and not isinstance(graphs, WholeAncestorGraphs):
            raise UndefinedError("needs the genealogy arg with whole_ancestors: true")
        for index, site, positions, carriers in self._focal_sites(samples):
            position, node = positions[site], samples.sites(index)[1][site]
            yield (
                index,
                position,
                *shared_segments(graphs[index], position, node),
                carriers[:, site],
            )


@attrs.frozen(kw_only=True)
class _FocalCurve(_Focal):
    is_curve = True

    points: int = setting(lower=1, upper=10_000, default=100, takes_grid=False, help="How many.")

    def axis(self, width: int) -> tuple[str, Floats]:
        return "position", centres(width)


@attrs.frozen(kw_only=True)
class HaplotypeSharing(_FocalCurve):
    """The gene copies that descend from a focal mutation's MRCA, at evenly spaced positions."""

    label = "Gene copies that descend from the focal mutation's MRCA"

    def compute(self, samples: Samples) -> Floats:
        counts = np.full((samples.count, self.points), np.nan)
        for index, _, _, segments, _ in self._sharing(samples):
            begun, ended = (
                np.sort(x).searchsorted(centres(self.points), "right") for x in segments.T
            )
            counts[index] = begun - ended
        return counts


@attrs.frozen(kw_only=True)
class SharedHaplotypeLength(_Focal):
    """The stretch round a focal mutation in which all its carriers descend from its MRCA."""

    def compute(self, samples: Samples) -> Floats:
        lengths = np.full(samples.count, np.nan)
        for index, position, copies, segments, carriers in self._sharing(samples):
            lefts, rights = np.sort(segments[carriers[copies]].T)
            ends = np.unique(np.concatenate([lefts, rights, [0, 1]]))
            counts = lefts.searchsorted(ends, "right") - rights.searchsorted(ends, "right")
            # Each of these begins a stretch that some carrier does not share, as does the last.
            broken = np.flatnonzero(counts < carriers.sum())
            after = ends[broken].searchsorted(position, "right")
            lengths[index] = ends[broken[after]] - (ends[broken[after - 1] + 1] if after else 0)
        return lengths


@attrs.frozen(kw_only=True)
class FocalDSquared(_FocalCurve):
    """The greatest d² between a focal mutation and a marker, in each equal part of the locus."""

    label = "Greatest d² with the focal mutation"

    def compute(self, samples: Samples) -> Floats:
        greatest = np.full((samples.count, self.points), np.nan)
        for index, site, positions, carriers in self._focal_sites(samples):
            has_it, is_marker = carriers[:, site], np.arange(len(positions)) != site
            d_squared = (carriers[has_it].mean(axis=0) - carriers[~has_it].mean(axis=0)) ** 2
            parts = (positions * self.points).astype(int)
            np.fmax.at(greatest[index], parts[is_marker], d_squared[is_marker])
        return greatest
