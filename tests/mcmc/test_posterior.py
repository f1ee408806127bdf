"""Posteriors against BEAST's, against quadrature, and across routes that must agree.

Each mean is held to 4.5 standard errors, and the file checks about 80: a false alarm in 1,800
seeds.
"""

import json
import math
from pathlib import Path

import attrs
import numpy as np
import pytest
import scipy.linalg

import coalkit
from coalkit_plugins.demography import ExponentialGrowth
from coalkit_plugins.mcmc import MCMC, SubtreeMove
from coalkit_plugins.mutation import HKY, GammaRates

BEAST = Path(__file__).parents[1] / "data" / "beast"
REAL = Path(__file__).parents[3] / "shared" / "data" / "real"
POSTERIORS = json.loads((BEAST / "posteriors.json").read_text(encoding="utf-8"))


def assert_agrees(estimate, mean, error=0.0):
    assert abs(estimate.mean - mean) < 4.5 * math.hypot(estimate.mcse, error)


def assert_same_posterior(result, other):
    assert result.converged
    assert other.converged
    for name, estimate in result.estimates.items():
        assert_agrees(estimate, other.estimates[name].mean, other.estimates[name].mcse)


@pytest.mark.parametrize("case", POSTERIORS.values(), ids=POSTERIORS)
def test_posterior_means_match_beast(case):
    path = BEAST / case["alignment"]
    if not path.exists() and not (path := REAL / case["alignment"]).exists():
        pytest.skip(f"{case['alignment']} is other people's data, and is not in ../shared")
    data = case["spec"].get("data", {}) | {"path": path}
    spec = case["spec"] | {"data": data, "engine": {"target_ess": 4000}, "seed": 1}
    result = coalkit.run(spec)
    assert result.converged
    for program in {"beast1", "beast2"} & set(case):
        for name, theirs in case[program]["estimates"].items():
            assert_agrees(result.estimates[name], theirs["mean"], theirs["mcse"])


@pytest.fixture(scope="module")
def sample():
    """Twelve sequences with recurrent mutations and missing bases."""
    rng = np.random.default_rng(3)
    mutation = HKY(theta_per_site=0.3, kappa=8, frequencies=(0.4, 0.3, 0.1, 0.2))
    model = coalkit.Model(demography=ExponentialGrowth(growth_rate=2), mutation=mutation)
    alignment = mutation.simulate(model.genealogy.sample(12, model.demography, 1, rng)[0], rng, 60)
    codes = np.where(rng.random(alignment.codes.shape) < 0.05, 4, alignment.codes)
    return attrs.evolve(alignment, codes=codes.astype(np.uint8))


@attrs.frozen(kw_only=True)
class RootStretchInPython(coalkit.Proposal):
    def propose(self, state):
        log_factor = state.rng.uniform(-1, 1)
        floor = state.height[state.children[state.root]].max()
        state.height[state.root] = floor + (state.height[state.root] - floor) * np.exp(log_factor)
        return log_factor


def test_plain_moves_mix_with_sweeps_compiled_or_not(sample, caplog):
    model = coalkit.Model(mutation=HKY(site_rates=GammaRates()))
    extra = (SubtreeMove(weight=3), RootStretchInPython())
    mixed = MCMC(target_ess=3000, extra_proposals=extra).run(model, sample, seed=1, workers=1)
    assert "cannot compile RootStretchInPython" in caplog.text
    assert_same_posterior(mixed, MCMC(target_ess=10_000).run(model, sample, seed=2))


@attrs.frozen(kw_only=True)
class GrowthBySizeAlone(coalkit.Demography):
    growth_rate: float

    def relative_size(self, time):
        return np.ma.exp(-self.growth_rate * time).filled(0.0)


def test_a_demography_in_plain_numpy_is_inferred_like_the_built_in(sample):
    def infer(demography, **engine):
        prior = coalkit.Uniform(lower=0, upper=20)
        model = coalkit.Model(demography=demography(growth_rate=prior), mutation=HKY(kappa=8))
        return MCMC(**engine).run(model, sample, seed=1, workers=1)

    stranger = infer(GrowthBySizeAlone, target_ess=600, chains=2)
    assert_same_posterior(stranger, infer(ExponentialGrowth, target_ess=10_000))
    # The data move it from the prior's mean, so the agreement is more than that of two priors.
    growth_rate = stranger.estimates["growth_rate"]
    assert growth_rate.mean + 4.5 * growth_rate.mcse < 10


def pair_posterior(rates, frequencies, pairs, num_unlisted):
    """Return the likelihood of two sequences at each of a grid of distances, times that grid."""
    rates = rates - np.diag(rates.sum(axis=1))
    rates = rates / -(frequencies @ np.diag(rates))
    distances = np.linspace(0, 12, 6001)[1:]
    chances = scipy.linalg.expm(rates * distances[:, None, None])
    joint = np.einsum("r,dra,drb->dab", frequencies, chances, chances)
    likelihood = np.prod([joint[:, a, b] for a, b in pairs], axis=0)
    return distances, likelihood * np.einsum("daa->d", joint) ** num_unlisted


def test_unlisted_sites_are_invariant_in_an_unknown_state():
    frequencies = np.array([0.6, 0.2, 0.05, 0.15])
    mutation = HKY(theta_per_site=0.8, kappa=6, frequencies=frequencies)
    listed = coalkit.Alignment.from_sequences({"a": "AAC", "b": "GTT"})
    result = MCMC(target_ess=40_000).run(
        coalkit.Model(mutation=mutation), attrs.evolve(listed, length=12), seed=1
    )
    rates = mutation.rate_matrix() * (1 - np.eye(4))
    heights, likelihood = pair_posterior(rates, frequencies, listed.codes.T, 9)
    weights = likelihood * np.exp(-heights / 0.4)
    assert_agrees(result.estimates["tmrca_substitutions"], np.average(heights, weights=weights))
    assert_agrees(
        result.estimates["log_likelihood"], np.average(np.log(likelihood), weights=weights)
    )


@attrs.frozen(kw_only=True)
class Cycle(coalkit.SubstitutionModel):
    """Three states that follow one another round, so not reversible."""

    alphabet = coalkit.Alphabet(("x", "y", "z"))

    def rate_matrix(self):
        return np.array([[0, 1.0, 0], [0, 0, 2.0], [4.0, 0, 0]])

    def stationary_frequencies(self):
        return np.array([4, 2, 1]) / 7


def test_an_irreversible_model_on_another_alphabet_matches_quadrature():
    codes = np.array([[0, 0, 1, 2, 0], [0, 2, 1, 1, 0]], np.uint8)
    data = coalkit.Alignment(names=("a", "b"), codes=codes, length=5, alphabet=Cycle.alphabet)
    mutation = Cycle(theta_per_site=0.8)
    result = MCMC(target_ess=40_000).run(coalkit.Model(mutation=mutation), data, seed=1)
    heights, likelihood = pair_posterior(
        mutation.rate_matrix(), mutation.stationary_frequencies(), codes.T, 0
    )
    weights = likelihood * np.exp(-heights / 0.4)
    assert_agrees(result.estimates["tmrca_substitutions"], np.average(heights, weights=weights))
