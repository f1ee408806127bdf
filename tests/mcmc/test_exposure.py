"""The index of intensities, which only large genealogies use, against the coalescent's density."""

import numpy as np
import pytest

import coalkit
from coalkit import kernels as k
from coalkit_plugins.mcmc.sweeps import exposure
from coalkit_plugins.mutation import JC69


def blank_state(sample_size, rng):
    model = coalkit.Model(mutation=JC69(theta_per_site=1.0))
    data = coalkit.Alignment.from_sequences({f"s{tip}": "A" for tip in range(sample_size)})
    genealogy = model.genealogy.sample(sample_size, model.demography, 1, rng)[0]
    patterns = k.Patterns.of(data)
    return k.Chain(
        model=model, start=model, genealogy=genealogy, patterns=patterns, proposals=(), rng=rng
    ).state


def by_intervals(intensities):
    num_lineages = np.arange(len(intensities) + 1, 1, -1)
    return np.diff(np.sort(intensities), prepend=0) @ (num_lineages * (num_lineages - 1) / 2)


@k.compiled
def make_moves(state, work, nodes, targets, changes):
    exposure.index_intensities(state, work, len(nodes))
    for move in range(len(nodes)):
        changes[move] = exposure.exposure_change(state, work, nodes[move], targets[move])
        exposure.move_intensity(state, work, nodes[move], targets[move])


@pytest.mark.parametrize(("sample_size", "is_indexed"), [(2, False), (50, False), (1000, True)])
@pytest.mark.parametrize("log_spread", [0.01, 3.0])
def test_changes_are_those_of_the_sum_over_intervals(sample_size, is_indexed, log_spread):
    """The narrow spread crowds every node into one bucket, which overflows many times."""
    rng = np.random.default_rng(1)
    state = blank_state(sample_size, rng)
    state.intensity[sample_size:] = intensities = 2 * state.height[sample_size:]
    joins = rng.integers(sample_size - 1, size=2000)
    targets = rng.lognormal(np.log(2 / sample_size), log_spread, len(joins))
    totals = [by_intervals(intensities)]
    for join, target in zip(joins, targets, strict=True):
        intensities[join] = target
        totals.append(by_intervals(intensities))
    work, changes = exposure.Exposure(state.sizes), np.empty(len(joins))
    make_moves(state, work, sample_size + joins, targets, changes)
    assert (work.num_buckets > 1) == is_indexed
    np.testing.assert_allclose(changes, np.diff(totals), rtol=0, atol=1e-9)
