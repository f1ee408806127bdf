"""A chain that is made afresh from a snapshot goes on exactly as the old one does."""

import attrs
import numpy as np
import pytest

import coalkit
from coalkit_plugins.mcmc import MCMC
from coalkit_plugins.mcmc.runner import Runner

BASES = {"type": "hky", "theta": 8, "kappa": 5, "frequencies": [0.3, 0.2, 0.2, 0.3]}
GAMMA = {"type": "hky", "site_rates": "gamma"}


@attrs.frozen(kw_only=True)
class Seasons(coalkit.Demography):
    """Its tables, which no snapshot holds, outgrow their first room."""

    speed: float = coalkit.parameter(above=0, default=coalkit.Uniform(lower=100, upper=200))

    def relative_size(self, time):
        return 1 / (1 + 0.9 * np.sin(self.speed * time))


@pytest.mark.parametrize(
    ("size", "true_mutation", "model"),
    [
        (20, BASES, {"mutation": GAMMA, "demography": "exponential_growth"}),
        (20, BASES, {"mutation": GAMMA, "demography": "skyline"}),
        (20, BASES, {"mutation": GAMMA, "demography": Seasons()}),
        (950, BASES, {"mutation": GAMMA}),
        (20, {"type": "infinite_sites", "theta": 4}, {"mutation": "infinite_sites"}),
        (8, {"type": "stepwise", "theta": 2}, {"mutation": "stepwise"}),
    ],
    ids=["growth", "skyline", "size alone", "large", "gene tree", "repeats"],
)
def test_no_state_is_left_out_of_a_snapshot(size, true_mutation, model, monkeypatch):
    usual, comparisons = Runner.__call__, []

    def twice(runner, leg):
        kept, afresh = usual(runner, leg), usual(attrs.evolve(runner), leg)
        np.testing.assert_array_equal(kept.stretch.draws, afresh.stretch.draws)
        comparisons.append(leg.snapshot is not None)
        return kept

    monkeypatch.setattr(Runner, "__call__", twice)
    data = next(
        coalkit.simulate(coalkit.Model(mutation=true_mutation), size, length=200, seed=1)
    ).data
    MCMC(chains=4, max_warm_up=20, max_draws=20).run(
        coalkit.Model(**model), data, seed=1, workers=1
    )
    assert any(comparisons)
