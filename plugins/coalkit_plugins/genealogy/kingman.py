"""Kingman's coalescent under any demography (Tavaré, sections 2.3 and 2.4)."""

import attrs
import numpy as np

from coalkit import Citation, Demography, Genealogies, Genealogy, GenealogyGenerator, Integers


@attrs.frozen(kw_only=True)
class Kingman(GenealogyGenerator):
    """Kingman's coalescent: each pair of lineages merges at rate 1 / relative_size."""

    citations = (
        Citation(
            "Kingman JFC (1982). The coalescent. "
            "Stochastic Processes and their Applications 13, 235–248.",
            "the coalescent",
        ),
    )
    is_time_changed_kingman = True

    def sample(
        self, sample_size: int, demography: Demography, count: int, rng: np.random.Generator
    ) -> Genealogies:
        num_lineages = np.arange(sample_size, 1, -1)
        waits = rng.exponential(2 / (num_lineages * (num_lineages - 1)), (count, sample_size - 1))
        times = np.zeros((count, 2 * sample_size - 1))
        intensities = waits.cumsum(axis=1)
        times[:, sample_size:] = demography.inverse_intensity(intensities.ravel()).reshape(
            count, -1
        )
        return Genealogies.from_parents(sample_size, _join_pairs(sample_size, count, rng), times)

    def log_density(self, genealogy: Genealogy, demography: Demography) -> float:
        times = genealogy.coalescence_times
        # Summing by parts, the j-th coalescence of n carries its intensity n − j times.
        exposure = np.arange(len(times), 0, -1) @ demography.intensity(times)
        return float(-exposure - np.log(demography.relative_size(times)).sum())


def _join_pairs(sample_size: int, count: int, rng: np.random.Generator) -> Integers:
    """Return each node's parent when uniform pairs join in turn, in `count` genealogies."""
    rows = np.arange(count)
    parents = np.full((count, 2 * sample_size - 1), -1, dtype=np.int32)
    lineages = np.tile(np.arange(sample_size), (count, 1))
    for node, last in enumerate(range(sample_size - 1, 0, -1), start=sample_size):
        first = rng.integers(last + 1, size=count)
        parents[rows, lineages[rows, first]] = node
        lineages[rows, first] = lineages[:, last]
        second = rng.integers(last, size=count)
        parents[rows, lineages[rows, second]] = node
        lineages[rows, second] = node
    return parents
