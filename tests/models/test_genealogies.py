"""Demographies and Kingman's coalescent, against closed forms and msprime."""

import attrs
import msprime
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import coalkit
from coalkit_plugins.demography import Constant, ExponentialGrowth
from coalkit_plugins.genealogy import Kingman


@attrs.frozen(kw_only=True)
class BySizeAlone(coalkit.Demography):
    growth_rate: float = 0.0
    start: float = 1.0
    end: float = 1.0
    size: float = 1.0

    def relative_size(self, time):
        is_inside = (self.start <= time) & (time < self.end)
        return np.where(is_inside, self.size, 1.0) * np.exp(-self.growth_rate * time)


@given(st.floats(-3, 5))
def test_numerical_intensity_matches_exponential_growth(log_rate):
    exact, numerical = (
        ExponentialGrowth(growth_rate=10**log_rate),
        BySizeAlone(growth_rate=10**log_rate),
    )
    intensities = np.geomspace(1e-9, 100, 40)
    times = exact.inverse_intensity(intensities)
    np.testing.assert_allclose(exact.intensity(times), intensities, rtol=1e-10)
    np.testing.assert_allclose(numerical.intensity(times), intensities, rtol=1e-9)
    np.testing.assert_allclose(numerical.inverse_intensity(intensities), times, rtol=1e-9)


@given(start=st.floats(1e-4, 3), share=st.floats(0.01, 5), size=st.floats(1e-3, 100))
def test_numerical_intensity_finds_a_bottleneck(start, share, size):
    demography = BySizeAlone(start=start, end=start * (1 + share), size=size)
    times = np.geomspace(1e-5, 30, 60)
    inside = np.clip(times, demography.start, demography.end) - start
    intensities = times + inside * (1 / size - 1)
    np.testing.assert_allclose(demography.intensity(times), intensities, rtol=1e-7)
    np.testing.assert_allclose(demography.inverse_intensity(intensities), times, rtol=1e-6)


def test_numerical_intensity_follows_a_size_that_falls_to_zero():
    @attrs.frozen(kw_only=True)
    class Founded(coalkit.Demography):
        def relative_size(self, time):
            return np.maximum(1 - time / 0.9, 0)

    intensities = np.geomspace(1e-6, 12, 30)
    times = -0.9 * np.expm1(-intensities / 0.9)
    np.testing.assert_allclose(Founded().inverse_intensity(intensities), times, rtol=1e-9)
    np.testing.assert_allclose(Founded().intensity(times), intensities, rtol=1e-8)
    assert Founded().intensity(np.array(1.0)) == np.inf


def test_an_intensity_that_is_never_reached_takes_for_ever():
    times = BySizeAlone(growth_rate=-2.0).inverse_intensity(np.array([0.25, 0.6]))
    assert times == pytest.approx([np.log(2) / 2, np.inf])


@pytest.mark.parametrize("growth_rate", [0, 7])
def test_kingman_draws_what_msprime_draws(growth_rate):
    """Three two-sample tests at 1e-5 each, for each rate."""
    demography = ExponentialGrowth(growth_rate=growth_rate) if growth_rate else Constant()
    ours = Kingman().sample(9, demography, 5000, np.random.default_rng(1))
    theirs = msprime.sim_ancestry(
        9,
        ploidy=1,
        num_replicates=5000,
        random_seed=1,
        demography=msprime.Demography.isolated_model([1], growth_rate=[growth_rate]),
    )
    trees = [each.first() for each in theirs]
    ours = [(each.tmrca, each.total_length, each.times[each.parents[0]]) for each in ours]
    theirs = [
        (each.time(each.root), each.total_branch_length, each.branch_length(0)) for each in trees
    ]
    assert stats.ks_2samp(ours, theirs).pvalue.min() > 1e-5


def test_kingmans_density_integrates_to_one():
    def density(later, earlier):
        genealogy = coalkit.Genealogy.from_parents(3, [3, 3, 4, 4, -1], [0, 0, 0, earlier, later])
        return np.exp(Kingman().log_density(genealogy, ExponentialGrowth(growth_rate=2)))

    # There are three labelled topologies.
    assert 3 * integrate.dblquad(density, 0, 3, lambda earlier: earlier, 3)[0] == pytest.approx(1)
