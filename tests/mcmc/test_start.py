"""The starting genealogy of a sample with more haplotypes than UPGMA is given."""

import numpy as np
import pytest

import coalkit
from coalkit.kernels import Patterns
from coalkit_plugins.mcmc import start
from coalkit_plugins.mutation import JC69


@pytest.mark.parametrize("max_haplotypes", [4, 100])
def test_distant_families_start_as_clades(monkeypatch, max_haplotypes):
    monkeypatch.setattr(start, "_MAX_HAPLOTYPES", max_haplotypes)
    sequences = {
        f"{family}{tip}": family * 20 + "G" * tip + "T" + "G" * (9 - tip)
        for family in "AC"
        for tip in range(10)
    }
    data = coalkit.Alignment.from_sequences(sequences)
    starter = start.Starter.of(coalkit.Model(mutation=JC69(theta_per_site=0.1)), Patterns.of(data))
    parents = starter.draw(np.random.default_rng(1))[1].parents
    below = [{tip} for tip in range(20)] + [set() for _ in range(19)]
    for node, parent in enumerate(parents[:-1]):
        below[parent] |= below[node]
    assert set(range(10)) in below
    assert set(range(10, 20)) in below
