"""What the sweeps do about sites that mutate many times. Their exactness is checked elsewhere."""

import numpy as np
import pytest

import coalkit
from coalkit import kernels as k
from coalkit_plugins.mcmc import MCMC, SiteRemap
from coalkit_plugins.mutation import HKY, EqualRates

BASES = {"kappa": 100, "frequencies": (0.25, 0.25, 0.25, 0.25), "site_rates": EqualRates()}


def test_hidden_mutations_do_not_hold_the_root_back():
    """An iteration is worth about 0.6 draws, or 0.23 if the root moves only given its mutations."""
    data = coalkit.Alignment.from_sequences(
        {"a": "A" * 200, "b": "A" * 200, "c": "G" * 60 + "A" * 140, "d": "G" * 60 + "A" * 140}
    )
    result = MCMC(target_ess=2_000).run(coalkit.Model(mutation=HKY(**BASES)), data, seed=1)
    heights = result.draws["tmrca_substitutions"]
    assert result.estimates["tmrca_substitutions"].ess > 0.4 * heights.size * result.thinning


@pytest.mark.parametrize(("num_sites", "theta"), [(100, 0.1), (300, 3.0)], ids=["few", "many"])
def test_a_sweep_sits_out_turns_as_warm_up_finds_recurrent_mutations(num_sites, theta):
    """The bound on the share of 400 turns is five standard errors: wrong once in a million."""
    model = coalkit.Model(mutation=HKY(theta_per_site=theta, **BASES))
    sample = next(coalkit.simulate(model, 10, length=num_sites, seed=1))
    chain = k.Chain(
        model=model,
        start=model,
        genealogy=sample.genealogy,
        patterns=k.Patterns.of(sample.data),
        proposals=[SiteRemap(extra_sites=num_sites)],
        rng=np.random.default_rng(1),
    )
    chain.advance(1, thinning=0)
    recurrent = chain.state.num_mutations - np.count_nonzero(chain.state.site_count)
    chain.state.is_tuning = True
    chain.advance(1)
    chain.state.is_tuning = False
    added = [(chain.advance(1), chain.state.num_added)[1] for _ in range(401)]
    share, found = min(260 / max(recurrent, 1), 1), np.mean(np.diff(added) > 0)
    assert chain.snapshot()["records"][-1]["num_recurrent"] == recurrent
    assert (share < 0.6) == (num_sites == 300)
    assert abs(found - share) <= 5 * np.sqrt(share * (1 - share) / 400)
