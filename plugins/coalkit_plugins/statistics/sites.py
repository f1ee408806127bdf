"""Counts of sequences and sites, and the frequency spectrum."""

import functools
from typing import TYPE_CHECKING

import attrs
import numpy as np

from coalkit import Figure, Floats, Integers, Observed, Result, Samples, Statistic, Table

if TYPE_CHECKING:
    import matplotlib.figure

_MOST_BARS = 150


@attrs.frozen(kw_only=True)
class _Count(Statistic):
    is_routine = True
    tolerates_missing = True
    min_sample_size = 1


@attrs.frozen(kw_only=True)
class SampleSize(_Count):
    """The number of gene copies."""

    label = "Gene copies, n"

    def compute(self, samples: Samples) -> Integers:
        return np.full(samples.count, samples.sample_size)


@attrs.frozen(kw_only=True)
class SitesUsed(_Count):
    """The length less the sites dropped for missing data. With no length, the columns kept."""

    label = "Sites used"

    def compute(self, samples: Samples) -> Integers:
        return np.full(samples.count, samples.sites_used)


@attrs.frozen(kw_only=True)
class SegregatingSites(_Count):
    """The number of sites with two or more states."""

    label = "Segregating sites, S"

    def compute(self, samples: Samples) -> Integers:
        return samples.segregating_sites


@attrs.frozen(kw_only=True)
class Mutations(_Count):
    """The fewest mutations that explain the sites one by one: the sum of (states − 1)."""

    label = "Mutations, η"

    def compute(self, samples: Samples) -> Integers:
        return np.asarray(samples.folded_sfs.sum(axis=1))


@attrs.frozen(kw_only=True)
class Singletons(_Count):
    """The number of segregating sites at which some state is in one sequence alone."""

    label = "Singleton sites"

    def compute(self, samples: Samples) -> Integers:
        return samples.singleton_sites


@attrs.frozen(kw_only=True)
class FoldedSpectrum(Statistic):
    """The number of mutations whose rarer state is in 1, 2, ..., n / 2 sequences."""

    is_curve = True
    index_label = "copies of the rarer state"

    def compute(self, samples: Samples) -> Integers:
        return samples.folded_sfs[:, 1:]

    def details(self, observed: Observed, num_simulations: int, rng: np.random.Generator) -> Result:
        counts, size = self.values(observed)[0], observed.sample_size
        copies = np.arange(1, len(counts) + 1)
        weights = 1 / copies + (2 * copies < size) / (size - copies)
        caption = "At a site with more than two states, each but the commonest counts once."
        return _spectrum("folded-spectrum", "rarer", counts, weights, caption)


@attrs.frozen(kw_only=True)
class Spectrum(Statistic):
    """The number of sites whose derived state is in 1, 2, ..., n − 1 sequences."""

    is_curve = True
    index_label = "copies of the derived state"

    def compute(self, samples: Samples) -> Integers:
        return samples.sfs[:, 1:-1]

    def details(self, observed: Observed, num_simulations: int, rng: np.random.Generator) -> Result:
        counts = self.values(observed)[0]
        caption = (
            f"{counts.sum():,} of the {observed.segregating_sites[0]:,} segregating sites have two "
            "states, of which one is ancestral. Only those are counted."
        )
        return _spectrum("spectrum", "derived", counts, 1 / np.arange(1, len(counts) + 1), caption)


def _spectrum(name: str, state: str, counts: Integers, weights: Floats, caption: str) -> Result:
    if not counts.any():
        return Result()
    expected = counts.sum() * weights / weights.sum()
    title = f"Frequency spectrum of the {state} states"
    caption += " The expectation is for neutral sites at constant size."
    rows = list(zip(range(1, len(counts) + 1), counts.tolist(), expected.tolist(), strict=True))
    table = Table(title=title, columns=("copies", "sites", "expected"), rows=rows, caption=caption)
    draw = functools.partial(_draw_spectrum, state, counts, expected)
    return Result(
        tables={name: table}, figures={name: Figure(title=title, draw=draw, caption=caption)}
    )


def _draw_spectrum(
    state: str, counts: Integers, expected: Floats, figure: "matplotlib.figure.Figure"
) -> None:
    axes = figure.subplots()
    copies = np.arange(1, len(counts) + 1)
    if len(counts) > _MOST_BARS:
        axes.loglog(copies[counts > 0], counts[counts > 0], ".", label="observed")
    else:
        axes.stairs(counts, np.arange(len(counts) + 1) + 0.5, fill=True, label="observed")
        axes.locator_params(integer=True)
    axes.plot(
        copies, expected, ".-" if len(counts) < 20 else "-", color="C1", label="constant size"
    )
    axes.set(xlabel=f"copies of the {state} state", ylabel="sites")
    axes.legend()
