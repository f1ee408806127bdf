"""Kingman's coalescent, against closed forms and msprime."""

import msprime
import numpy as np
import pytest
from scipy import integrate, stats

import coalkit
from coalkit_plugins.demography import Constant, ExponentialGrowth
from coalkit_plugins.genealogy import Kingman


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
