"""Laws under variable size and given data, against msprime, quadrature and closed forms."""

import math

import attrs
import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose

import coalkit
from coalkit import theory

SIZE, CARRIERS, THETA, MU, NUM_GENEALOGIES = 8, 3, 3.0, 1.5, 10_000


@pytest.fixture(scope="module")
def simulated(history):
    """For each genealogy: its coalescence times, its length, and its stems of CARRIERS genes."""
    times, lengths, stems = [], [], []
    for number, tree in enumerate(history.genealogies(SIZE, NUM_GENEALOGIES)):
        nodes = range(SIZE, 2 * SIZE - 1)
        times.append([tree.time(node) for node in nodes])
        lengths.append(tree.total_branch_length)
        stems += [
            (number, tree.time(node), tree.branch_length(node))
            for node in nodes
            if tree.num_samples(node) == CARRIERS
        ]
    return np.array(times), np.array(lengths), np.array(stems)


def assert_drawn_from(law, draws, weights=None):
    """The cdf at 3 quantiles and the mean, within 5 standard errors: false alarms under 3e-6."""
    weights = np.ones(len(draws)) if weights is None else weights
    points = law.ppf([0.15, 0.5, 0.85])
    gaps = np.vstack([(draws <= points[:, None]) - law.cdf(points)[:, None], draws - law.mean()])
    assert (abs(gaps @ weights) <= 5 * np.sqrt(gaps**2 @ weights**2) + 1e-9).all()


def test_times_lengths_and_sites_match_msprime(history, simulated):
    (times, lengths, _), demography = simulated, history.demography
    sites = np.random.default_rng(1).poisson(THETA / 2 * lengths)
    assert_drawn_from(theory.tmrca(SIZE, demography), times[:, -1])
    assert_drawn_from(theory.coalescence_time(SIZE, 4, demography), times[:, SIZE - 5])
    assert_drawn_from(theory.num_lineages(SIZE, 0.2, demography), 1 + (times > 0.2).sum(axis=1))
    assert_drawn_from(theory.total_length(SIZE, demography), lengths)
    assert_drawn_from(theory.segregating_sites(SIZE, THETA, demography), sites)
    for count in (0, 4):
        likelihood = lengths**count * np.exp(-THETA / 2 * lengths)
        law = theory.tmrca_given_sites(SIZE, THETA, count, demography)
        assert_drawn_from(law, times[:, -1], likelihood)


@pytest.mark.parametrize("mu", [0, MU])
def test_a_unique_mutation_matches_msprime(history, simulated, mu):
    times, lengths, stems = simulated
    numbers, (starts, spans) = stems[:, 0].astype(int), stems[:, 1:].T
    weights = spans * np.exp(-mu / 2 * lengths[numbers])
    ages = starts + spans * np.random.default_rng(1).random(len(spans))
    event = SIZE, CARRIERS, mu, history.demography
    assert_drawn_from(theory.mutation_age(*event), ages, weights)
    assert_drawn_from(theory.carrier_tmrca(*event), starts, weights)
    assert_drawn_from(theory.tmrca_given_mutation(*event), times[numbers, -1], weights)
    for law, time in ((theory.mutation_level, ages), (theory.carrier_level, starts)):
        assert_drawn_from(law(*event), 1 + (times[numbers] > time[:, None]).sum(axis=1), weights)
    log_chance = theory.log_unique_event_probability(*event) + theory.log_clade_probability(
        SIZE, CARRIERS
    )
    chances = np.bincount(numbers, mu / 2 * weights, NUM_GENEALOGIES) / math.comb(SIZE, CARRIERS)
    assert abs(chances.mean() - math.exp(log_chance)) <= 5 * chances.std() / NUM_GENEALOGIES**0.5


@pytest.mark.parametrize(
    "law_under",
    [
        lambda size: theory.tmrca(10_000, size),
        lambda size: theory.total_length(2, size),
        lambda size: theory.total_length(60, size),
        lambda size: theory.segregating_sites(60, 8, size),
        lambda size: theory.tmrca_given_sites(60, 8, 0, size),
        lambda size: theory.tmrca_given_sites(2, 8, 5, size),
        lambda size: theory.tmrca_given_sites(300, 20, 90, size),
        lambda size: theory.mutation_level(60, 7, 2, size),
        lambda size: theory.mutation_age(60, 7, 0, size),
        lambda size: theory.mutation_age(300, 1, 2, size),
        lambda size: theory.carrier_tmrca(60, 7, 2, size),
        lambda size: theory.tmrca_given_mutation(60, 7, 2, size),
        lambda size: theory.allele_age(0.2, size),
    ],
)
def test_barely_variable_size_gives_the_closed_forms(law_under, growth):
    numerical, exact = law_under(growth(1e-13)), law_under(None)
    points = exact.ppf([0.01, 0.5, 0.999])
    assert_allclose(numerical.cdf(points), exact.cdf(points), rtol=1e-9)
    assert_allclose([numerical.mean(), numerical.var()], [exact.mean(), exact.var()], rtol=1e-10)
    if isinstance(exact, theory.ContinuousLaw):
        assert_allclose(numerical.pdf(points), exact.pdf(points), rtol=1e-8)


@pytest.mark.parametrize(("size", "theta", "count"), [(20, 1, 400), (100, 100, 1)])
def test_the_tmrca_given_unlikely_data_has_its_exact_moments(size, theta, count):
    law = theory.tmrca_given_sites(size, theta, count)
    times, step = np.linspace(0, law.mean() + 25 * law.std(), 2000, retstep=True)
    masses = law.pdf(times) * step
    assert_allclose(masses @ times, law.mean(), rtol=1e-9)
    assert_allclose(masses @ (times - law.mean()) ** 2, law.var(), rtol=1e-8)


@attrs.frozen(kw_only=True)
class Smaller(coalkit.Demography):
    def relative_size(self, time):
        return 0.01 + 0 * time


def test_a_smaller_population_is_a_change_of_units():
    scaled, usual = theory.mutation_age(30, 4, 200, Smaller()), theory.mutation_age(30, 4, 2)
    assert_allclose(scaled.ppf([0.1, 0.9]), usual.ppf([0.1, 0.9]) / 100, rtol=1e-9)
    scaled, usual = theory.segregating_sites(30, 200, Smaller()), theory.segregating_sites(30, 2)
    assert_allclose(scaled.pmf(range(100)), usual.pmf(range(100)), rtol=1e-10)


@pytest.mark.parametrize(("theta", "count"), [(0.5, 6), (20, 0), (20, 45), (200, 150)])
def test_pairwise_differences_against_quadrature(history, theta, count):
    demography = history.demography

    def integrand(time):
        at = np.array([float(time)])
        with np.errstate(all="ignore"):
            density = np.exp(-demography.intensity(at)[0]) / demography.relative_size(at)[0]
        return density * (theta * time) ** count * mpmath.exp(-theta * time) / math.factorial(count)

    cuts = np.union1d([0, 0.1, 0.25], np.geomspace(0.01, 50, 40))
    expected = mpmath.quad(integrand, cuts.tolist(), method="gauss-legendre", maxdegree=3)
    law = theory.pairwise_differences(theta, demography)
    assert_allclose(law.pmf(count), float(expected), rtol=1e-9)


def test_discrete_generations_under_growth(growth):
    sizes = np.round(50 * np.exp(-2 * np.arange(1, 31) / 50))
    law = theory.wright_fisher_lineages(50, 2, 30, growth(2))
    assert_allclose(law.pmf(2), np.prod(1 - 1 / sizes), rtol=1e-12)
