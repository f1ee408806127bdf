"""Allele frequencies forwards in time: Wright-Fisher, K alleles and Fleming-Viot."""

import itertools
import math

import numpy as np
import pytest
import scipy.integrate
import scipy.stats
from numpy.testing import assert_allclose

import coalkit
from coalkit import theory


@pytest.mark.parametrize("generations", [0, 1, 7, 301])
def test_drift_has_the_printed_moments(generations):
    law = theory.wright_fisher_copies(60, 17, generations)
    differ = law.expect(lambda copies: 2 * copies * (60 - copies) / 60**2)
    printed = theory.drift_variance(60, 17, generations), theory.heterozygosity(60, 17, generations)
    assert_allclose([law.mean(), law.var(), differ], [17, *printed], rtol=1e-11)


def test_drift_ends_in_fixation_or_loss():
    law = theory.wright_fisher_copies(60, 17, 10**9)
    assert_allclose(law.pmf(60), theory.fixation_probability(60, 17), rtol=1e-11)


@pytest.mark.parametrize(("away", "towards"), [(1e-12, 3e-12), (0.002, 0.01), (0.3, 0.6)])
def test_the_stationary_law_is_left_as_it_is_by_a_generation(away, towards):
    size = 700
    states, law = np.arange(size + 1), theory.wright_fisher_stationary(size, away, towards)
    gains = states / size * (1 - away) + (1 - states / size) * towards
    after = law.pmf(states) @ scipy.stats.binom.pmf(states, size, gains[:, None])
    # Near fixation the oracle takes 1 − gains, which keeps few digits of a rare mutation.
    assert_allclose(
        after[: size // 2], law.pmf(states)[: size // 2], rtol=1e-9 + 1e-16 / away, atol=1e-250
    )
    assert_allclose(law.mean(), size * towards / (away + towards), rtol=1e-11)


def test_two_allele_frequency_is_beta():
    law, beta, points = (
        theory.two_allele_frequency(0.5, 2),
        scipy.stats.beta(2, 0.5),
        [1e-9, 0.3, 0.999],
    )
    for method in ("pdf", "cdf", "sf", "ppf"):
        assert_allclose(getattr(law, method)(points), getattr(beta, method)(points), rtol=1e-10)
    assert_allclose([law.mean(), law.var()], beta.stats())


def test_k_allele_laws_are_dirichlet():
    shares = np.array([0.2, 0.3, 0.5])
    for counts in itertools.product([0, 4, 300], [1, 9], [0, 2]):
        expected = scipy.stats.dirichlet_multinomial.logpmf(counts, 1.5 * shares, sum(counts))
        assert_allclose(theory.log_k_allele_probability(counts, 1.5, shares), expected, rtol=1e-11)
    expected = scipy.stats.dirichlet.logpdf([0.6, 0.3, 0.1], 1.5 * shares)
    assert_allclose(theory.log_k_allele_density([0.6, 0.3, 0.1], 1.5, shares), expected)


def test_effective_theta_of_felsensteins_model():
    shares, kappa, rate = np.array([0.1, 0.2, 0.3, 0.4]), 5.0, 0.7
    same_class = np.equal.outer([0, 1, 0, 1], [0, 1, 0, 1]) * shares
    matrix = (shares + kappa * same_class / same_class.sum(axis=1, keepdims=True)) / (1 + kappa)
    model = coalkit.installed().look_up("mutation", "f84")(frequencies=shares, kappa=kappa)
    expected = 2 * rate * model.mean_rate()
    assert_allclose(theory.effective_theta(2 * rate * (1 + kappa), matrix), expected)
    assert_allclose(theory.f84_effective_theta(rate, kappa, shares), expected)


def test_both_tails_of_the_fleming_viot_mass_are_integrals_of_its_density():
    law = theory.fleming_viot_mass(0.2, 0.5, 4, 0.05)
    for point in (0.01, 0.3, 0.9):
        for tail, ends in ((law.cdf, (0, point)), (law.sf, (point, 1))):
            assert_allclose(
                tail(point), scipy.integrate.fixed_quad(law.pdf, *ends, n=80)[0], rtol=1e-10
            )


def assert_drawn_from(cdf, draws):
    """False-alarm rate 1e-5."""
    assert scipy.stats.kstest(draws, cdf).pvalue > 1e-5


def mass_below(measure, threshold):
    return measure.weights[measure.types < threshold].sum()


def test_draws_of_the_fleming_viot_process_put_the_right_mass_on_a_set():
    start, rng = theory.Measure([0.1, 0.7, 0.9], [0.2, 0.5, 0.3]), np.random.default_rng(1)
    transition, law = (
        theory.fleming_viot_transition(start, 1.5, 0.4),
        theory.fleming_viot_mass(0.2, 0.6, 1.5, 0.4),
    )
    assert_drawn_from(law.cdf, [mass_below(transition.rvs(rng), 0.6) for _ in range(3000)])
    assert_drawn_from(law.cdf, law.rvs(3000, rng))


def test_dirichlet_process_and_its_posterior():
    prior, rng = theory.DirichletProcess(2.5), np.random.default_rng(1)
    draws = [prior.rvs(rng) for _ in range(3000)]
    assert_drawn_from(scipy.stats.beta(1, 2.5).cdf, [each.weights[0] for each in draws])
    posterior = prior.posterior([0.1, 0.1]).posterior(0.8)
    masses = [mass_below(posterior.rvs(rng), 0.4) for _ in range(3000)]
    assert_drawn_from(scipy.stats.beta(2.5 * 0.4 + 2, 2.5 * 0.6 + 1).cdf, masses)


def test_types_may_be_names():
    def mutants(rng, count):
        return rng.choice(["red", "green"], count)

    start = theory.Measure(["blue"], [1])
    later = theory.fleming_viot_transition(start, 1, 0.01, mutants).rvs(rng=1)
    assert later.weights[later.types == "blue"].sum() > 0.8
    assert math.isclose(later.weights.sum(), 1)
