"""Every law is a law, with the printed moments, over the whole range of its arguments."""

import math

import mpmath
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from coalkit import theory

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def log_uniform(low, high):
    return st.floats(math.log(low), math.log(high)).map(math.exp)


SIZES, TIMES, THETAS = log_uniform(2, 1e4).map(round), log_uniform(1e-3, 50), log_uniform(1e-3, 1e3)
SHARES = st.floats(0, 1)


def over(*strategies, examples=25):
    """Try random arguments, and every corner of the ranges of size, time and theta."""
    ends = {SIZES: (2, 10_000), TIMES: (1e-3, 50.0), THETAS: (1e-3, 1e3), SHARES: (0.3,)}

    def decorate(test):
        for corner in np.ndindex(*(len(ends[each]) for each in strategies)):
            test = example(*(ends[each][i] for each, i in zip(strategies, corner, strict=True)))(
                test
            )
        quick = settings(max_examples=examples, deadline=None, derandomize=True, database=None)
        return quick(given(*strategies)(test))

    return decorate


def close(actual, expected, atol=0.0):
    assert_allclose(actual, np.array(expected, dtype=float), rtol=1e-10, atol=atol)


def check_discrete(law, mean, var=None):
    chances = law.pmf(law.values)
    assert (chances >= 0).all()
    close(chances.sum(), 1)
    close(chances @ law.values, mean, atol=1e-250)
    if var is not None:
        close(law.var(), var)


def check_density(law, mean, var=None):
    """Integrate by the trapezoid rule in log time, which converges geometrically."""
    close([law.mean(), law.var()], [mean, law.var() if var is None else var])
    low, high = np.log([law.ppf(1e-13), 3 * law.ppf(1 - 1e-12)])
    logs, step = np.linspace(low, high, 300, retstep=True)
    times = np.exp(logs)
    masses = law.pdf(times) * times * step
    assert (masses >= 0).all()
    close([masses.sum(), masses @ times, masses @ (times - mean) ** 2], [1, mean, law.var()])
    levels = np.array([1e-9, 0.3, 0.999])
    close(law.cdf(law.ppf(levels)), levels)


@mpmath.workdps(40)
def mean_lineages(size, theta, time):
    """(2.3.2), and its form with mutation from Tavaré (1984). Every term is positive."""
    theta, share, total = mpmath.mpf(theta), mpmath.mpf(1), 0
    for k in range(1, int(min(size, 3 + math.sqrt(150 / time))) + 1):
        share *= 1 if size == math.inf else (size - k + 1) / (size + theta + k - 1)
        total += (2 * k - 1 + theta) * share * mpmath.exp(-k * (k - 1 + theta) * time / 2)
    return total


@over(SIZES, TIMES)
def test_ancestral_process(size, time):
    law = theory.num_lineages(size, time)
    check_discrete(law, mean_lineages(size, 0, time))
    k = np.arange(2.0, size + 1)
    shares = np.cumprod((size - k + 1) / (size + k - 1))
    close(
        law.falling_moment(2), (2 * k - 1) * k * (k - 1) * shares @ np.exp(-k * (k - 1) * time / 2)
    )


@over(SIZES, THETAS, TIMES)
def test_nonmutant_lineages(size, theta, time):
    for start in (size, math.inf):
        law = theory.nonmutant_lineages(start, theta, time)
        check_discrete(law, mean_lineages(start, theta, time))


@over(SIZES, THETAS, TIMES, examples=15)
def test_lineages_that_more_genes_add(size, theta, time):
    extra = size // 2
    law = theory.extra_lineages(size, theta, time, extra)
    check_discrete(law, mean_lineages(size + extra, theta, time) - mean_lineages(size, theta, time))


@over(SIZES, THETAS, TIMES, SHARES, examples=15)
def test_lineages_by_frequency(size, theta, time, share):
    frequency = round(size**share)
    # Given r lineages, one of them has 1 + a beta-binomial number of the other genes.
    lineages = theory.nonmutant_lineages(size, theta, time)
    likely = [int(r) for r in lineages.values[lineages.pmf(lineages.values) > 1e-280]]
    with mpmath.workdps(25):
        mean = mpmath.fsum(
            float(lineages.pmf(r))
            * r
            * mpmath.ff(size - r, frequency - 1)
            * (theta + (r - 1))
            / mpmath.rf(mpmath.mpf(theta) + size - frequency, frequency)
            for r in likely
        )
    check_discrete(theory.lineages_with_frequency(size, theta, time, frequency), mean)


@over(SIZES, SIZES, THETAS, examples=15)
def test_urn(atoms, draws, theta):
    weight = theta + atoms
    check_discrete(theory.atoms_seen(atoms, draws, theta), atoms * draws / (weight + draws - 1))
    once = atoms * draws * (weight - 1) / ((weight + draws - 1) * (weight + draws - 2))
    check_discrete(theory.atoms_with_frequency(atoms, draws, theta, 1), once)
    seen, total = min(atoms, draws) // 2, weight + draws
    missed = (total - 1) * (total - 2) / ((total + draws - 1) * (total + draws - 2))
    check_discrete(
        theory.atoms_seen_again(atoms, draws, theta, 1, seen, draws), seen * (1 - missed)
    )


@over(SIZES, THETAS)
def test_number_of_alleles(size, theta):
    j = np.arange(size)
    mean, var = np.sum(theta / (theta + j)), np.sum(theta * j / (theta + j) ** 2)
    check_discrete(theory.num_alleles(size, theta), mean, var)


@over(SIZES, THETAS)
def test_segregating_sites(size, theta):
    inverses = 1 / np.arange(1, size)
    mean = theta * inverses.sum()
    check_discrete(
        theory.segregating_sites(size, theta), mean, mean + theta**2 * inverses @ inverses
    )
    variance = theory.theta_watterson_variance(size, theta)
    check_discrete(theory.theta_watterson_law(size, theta), theta, variance)
    assert theory.fu_li_bound(size, theta) <= variance * (1 + 1e-14)


@over(SIZES, THETAS, THETAS)
def test_two_allele_sample(size, away, towards):
    theta = away + towards
    var = size * (size + theta) * away * towards / (theta**2 * (theta + 1))
    check_discrete(theory.two_allele_copies(size, away, towards), size * towards / theta, var)


@over(SIZES, SHARES)
def test_one_wright_fisher_generation(size, share):
    copies, population = round(share * size), 2 * size
    check_discrete(
        theory.wright_fisher_copies(size, copies), copies, copies * (size - copies) / size
    )
    mean = -population * math.expm1(size * math.log1p(-1 / population))
    check_discrete(theory.wright_fisher_lineages(population, size), mean)


@over(SIZES, examples=10)
def test_tmrca_and_total_length(size):
    inverses = 1 / np.arange(1, size)
    squares = inverses @ inverses
    var = 8 * squares - 4 * (1 - 1 / size) * (3 + 1 / size)
    check_density(theory.tmrca(size), 2 * (1 - 1 / size), var)
    check_density(theory.total_length(size), 2 * inverses.sum(), 4 * squares)


@over(SIZES, THETAS, examples=10)
def test_tmrca_given_no_variation(size, theta):
    j = np.arange(2, size + 1)
    waits = 2 / (j * (j - 1 + theta))
    check_density(theory.tmrca_given_sites(size, theta, 0), waits.sum(), waits @ waits)


@over(SIZES, SHARES, examples=6)
def test_age_of_a_rare_mutation(size, share):
    carriers = round((size - 1) ** share)
    ways = mpmath.binomial(size - 1, carriers)
    terms = (
        mpmath.binomial(size - j, carriers - 1) / ways * (size - j + 1) / (j - 1)
        for j in range(2, size - carriers + 2)
    )
    check_density(theory.mutation_age(size, carriers), 2 * math.fsum(terms) / size)


@over(SIZES, THETAS, examples=6)
def test_carriers_of_a_mutation(size, mu):
    size, carriers = size + 1, 2 + size // 3
    ancestor, age = (
        theory.carrier_tmrca(size, carriers, mu),
        theory.mutation_age(size, carriers, mu),
    )
    check_density(ancestor, ancestor.mean())
    check_density(age, age.mean())
    assert ancestor.mean() < age.mean() < theory.tmrca_given_mutation(size, carriers, mu).mean()


@pytest.mark.parametrize("frequency", [0.01, 0.3, 0.999])
def test_age_of_an_allele_in_the_population(frequency):
    mean = -2 * frequency / (1 - frequency) * math.log(frequency)
    check_density(theory.allele_age(frequency), mean)


def test_tmrca_of_the_population():
    check_density(theory.tmrca(math.inf), 2, 4 * math.pi**2 / 3 - 12)


@over(THETAS, TIMES, SHARES, examples=6)
def test_fleming_viot_mass(theta, time, start):
    share, law = 0.6, theory.fleming_viot_mass(start, 0.6, theta, time)
    # The generator's equations for the first two moments, solved by hand.
    gap, drift = start - share, 1 + theta * share
    limit, slow = drift * share / (1 + theta), drift * gap / (1 + theta / 2)
    second = limit + slow * math.exp(-theta * time / 2)
    second += (start**2 - limit - slow) * math.exp(-(1 + theta) * time)
    close([law.mean(), law.moment(2)], [share + gap * math.exp(-theta * time / 2), second], 1e-15)
