"""Histories of size that give only `relative_size`, each beside the same one in msprime."""

from typing import NamedTuple

import attrs
import msprime
import numpy as np
import pytest

import coalkit


@attrs.frozen(kw_only=True)
class Bottleneck(coalkit.Demography):
    def relative_size(self, time):
        return np.select([time < 0.1, time < 0.25], [1.0, 0.2], 1.5)


class History(NamedTuple):
    demography: coalkit.Demography
    peer: msprime.Demography

    def genealogies(self, sample_size, count):
        """Yield msprime's trees. Haploids of size 1 put them in coalescent units."""
        replicates = msprime.sim_ancestry(
            sample_size, ploidy=1, demography=self.peer, num_replicates=count, random_seed=1
        )
        return (each.first() for each in replicates)


@pytest.fixture(scope="session")
def growth():
    growing = coalkit.installed().look_up("demography", "exponential_growth")
    return lambda rate: growing(growth_rate=rate)


@pytest.fixture(scope="session", params=["constant", "growth", "bottleneck"])
def history(request, growth):
    rate = 4.0 * (request.param == "growth")
    peer = msprime.Demography.isolated_model([1], growth_rate=[rate])
    if request.param != "bottleneck":
        return History(growth(rate), peer)
    peer.add_population_parameters_change(0.1, initial_size=0.2)
    peer.add_population_parameters_change(0.25, initial_size=1.5)
    return History(Bottleneck(), peer)
