"""Microsatellites, against closed forms and sums over the ancestors' alleles.

Each mean is held to 4.5 standard errors: a false alarm in 10,000 seeds for the whole file.
"""

import numpy as np
import pytest
import scipy
from hypothesis import given, settings
from hypothesis import strategies as st

import coalkit
from coalkit import kernels as k
from coalkit_plugins.mcmc import MCMC
from coalkit_plugins.mcmc.data.repeat_evidence import RepeatEvidence
from coalkit_plugins.mutation import HKY, Stepwise


def sample_of(*repeats, are_repeats=True):
    names = tuple(map(str, range(len(repeats))))
    return coalkit.Alleles(names=names, alleles=np.array(repeats), are_repeats=are_repeats)


def peeled(mutation, repeats, parents, times):
    model = coalkit.Model(mutation=mutation)
    chain = k.Chain(
        model=model,
        start=model,
        genealogy=coalkit.Genealogy.from_parents(len(repeats), parents, times),
        patterns=RepeatEvidence(repeats=np.array(repeats), num_steps=len(mutation.steps)),
        proposals=(),
        rng=np.random.default_rng(0),
    )
    return chain.advance(1).draws[0, chain.columns.index("log_likelihood")]


@pytest.mark.parametrize(
    ("spread", "distance"),
    [(0, 1e-6), (1, 1e-6), (3, 2), (60, 0.1), (0, 3000), (400, 100), (1000, 2500)],
)
def test_the_likelihood_of_a_pair_is_a_bessel_function(spread, distance):
    found = peeled(Stepwise(theta=distance), [7, 7 + spread], [2, 2, -1], [0, 0, 1.0])
    assert found == pytest.approx(np.log(scipy.special.ive(spread, distance)), rel=1e-9, abs=1e-9)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.lists(st.integers(0, 12), min_size=4, max_size=4),
    st.floats(0.5, 8),
    st.sampled_from([{-1: 0.5, 1: 0.5}, {1: 1.0}, {-3: 0.1, -1: 0.2, 1: 0.6, 2: 0.1}]),
)
def test_the_likelihood_is_the_sum_over_ancestors(repeats, theta, law):
    """The transitions are Poisson mixtures of powers of the one-step matrix, on 201 alleles."""
    jump = sum(chance * np.eye(201, k=step) for step, chance in law.items())

    def up(partial, time):
        total = 0
        for count in range(90):
            total += scipy.stats.poisson.pmf(count, theta / 2 * time) * partial
            partial = jump @ partial
        return total

    a, b, c, d = np.eye(201)[np.array(repeats) + 95]
    expected = up(up(up(a, 0.3) * up(b, 0.3), 0.4) * up(c, 0.7), 0.8) @ up(d, 1.5)
    mutation = Stepwise(theta=theta, steps=tuple(law), chances=tuple(law.values()))
    found = peeled(mutation, repeats, [4, 4, 5, 6, 5, 6, -1], [0, 0, 0, 0, 0.3, 0.7, 1.5])
    assert found == pytest.approx(np.log(expected), abs=1e-7)


def log_pair_chance(spread, theta):
    """The difference of two gene copies is a two-sided geometric (Ohta and Kimura, 1973)."""
    root = np.sqrt(1 + 2 * theta)
    return spread * np.log((1 + theta - root) / theta) - np.log(root)


@pytest.mark.parametrize(("spread", "theta"), [(0, 3.0), (4, 3.0), (150, 1.0)])
def test_the_tmrca_of_a_pair_has_its_exact_mean(spread, theta):
    model = coalkit.Model(mutation=Stepwise(theta=theta))
    tmrca = MCMC(target_ess=500).run(model, sample_of(9, 9 + spread), seed=1).estimates["tmrca"]
    # This is minus the derivative of the log Laplace transform of exp(−θt) I(θt), at 1.
    exact = spread / np.sqrt(1 + 2 * theta) + (1 + theta) / (1 + 2 * theta)
    assert abs(tmrca.mean - exact) < 4.5 * tmrca.mcse


def test_theta_and_its_curve_for_a_pair_are_those_of_the_closed_form():
    model = coalkit.Model(mutation=Stepwise(theta=coalkit.Uniform(lower=0, upper=30)))
    result = MCMC(target_ess=3000).run(model, sample_of(10, 13), seed=1)
    grid = np.linspace(0, 30, 3001)[1:] - 0.005
    exact, theta = (
        np.average(grid, weights=np.exp(log_pair_chance(3, grid))),
        result.estimates["theta"],
    )
    assert abs(theta.mean - exact) < 4.5 * theta.mcse
    thetas, curve, error = np.array(result.tables["likelihood"].rows)[::8].T
    top = result.tables["maximum"].rows[0][1]
    assert (abs(curve - log_pair_chance(3, thetas) + log_pair_chance(3, top)) < 6 * error).all()


def test_the_chances_of_the_steps_can_be_inferred():
    """Two gene copies that differ by 2 weigh the prior by the chance of that, found by Fourier."""
    prior = coalkit.Dirichlet(concentration=(1, 1))
    model = coalkit.Model(mutation=Stepwise(theta=1, steps=(1, 2), chances=prior))
    found = MCMC(target_ess=1500).run(model, sample_of(10, 12), seed=1).estimates["chances_1"]
    chance, angle = (
        np.linspace(0.0005, 0.9995, 1000)[:, None],
        np.linspace(0, np.pi, 201)[1:] - np.pi / 400,
    )
    step = chance * np.cos(angle) + (1 - chance) * np.cos(2 * angle)
    weights = (np.cos(2 * angle) / (2 - step)).sum(axis=1)
    assert abs(found.mean - np.average(chance[:, 0], weights=weights)) < 4.5 * found.mcse


@pytest.mark.parametrize(
    ("mutation", "data", "message"),
    [
        (HKY(), sample_of(1, 2), "under mutation: stepwise"),
        (Stepwise(), sample_of(0, 1, are_repeats=False), "these are names"),
        (Stepwise(), sample_of(1, 5000), "spread of at most 1,000"),
        (Stepwise(steps=(-2, 2)), sample_of(1, 2), "multiple of 2"),
        (Stepwise(theta=1e9), sample_of(1, 2), "do not bound theta"),
    ],
)
def test_what_cannot_work_is_refused(mutation, data, message):
    with pytest.raises(coalkit.SpecError, match=message):
        MCMC().run(coalkit.Model(mutation=mutation), data, seed=1)


def test_lengths_in_bases_are_doubted():
    data, engine = sample_of(100, 104, 108, 112, 120), MCMC(max_draws=4, max_warm_up=0)
    warnings = engine.run(coalkit.Model(mutation=Stepwise()), data, seed=1).warnings
    assert any("multiples of 4" in text for text in warnings)
