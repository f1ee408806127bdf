"""Values deep in the tails, against the printed alternating sums in long arithmetic."""

import math

import mpmath
import numpy as np
import pytest
from mpmath import binomial, factorial, ff, mpf, rf
from numpy.testing import assert_allclose

from coalkit import theory


def log_of_sum(terms):
    """Raise the precision until 25 digits survive the cancellation."""
    for digits in (60, 240, 960, 3840):
        with mpmath.workdps(digits):
            values = list(terms())
            total = mpmath.fsum(values)
            if total > max(map(abs, values)) * mpf(10) ** (25 - digits):
                return float(mpmath.log(total))
    raise AssertionError("the oracle needs more digits")


def assert_ten_digits(log_value, expected):
    """Ten digits of the value while it is a float, and more than that of its log beyond."""
    assert abs(log_value - expected) < 1e-10 * max(1, abs(expected) / 700)


def lineage_terms(size, theta, time, level):
    theta, time, first = mpf(theta), mpf(time), max(level, 1)
    last = min(size, first + math.sqrt(10 * mpmath.mp.dps / time))
    factor = (-1) ** (first - level) * rf(level + theta, first - 1) / factorial(level)
    factor *= 1 if size == math.inf else ff(size, first) / rf(size + theta, first)
    yield mpf(level == 0)
    for k in range(first, int(last) + 1):
        yield factor * (2 * k + theta - 1) * mpmath.exp(-k * (k + theta - 1) * time / 2)
        factor *= -(level + theta + k - 1) / (k + 1 - level)
        factor *= 1 if size == math.inf else (size - k) / (size + theta + k)


@pytest.mark.parametrize("size", [3, 12, 100, 10_000, math.inf])
@pytest.mark.parametrize("theta", [0, 1e-3, 2.5, 1e3])
def test_lineages_in_the_centre_and_both_tails(size, theta):
    for time in (0.01, 0.07, 0.6, 50):
        law, centre = theory.nonmutant_lineages(size, theta, time), 1 / (1 / size + time / 2)
        for level in {int(min(size, x)) for x in (theta == 0, 2, 1 + centre, 2 + 3 * centre)}:
            expected = log_of_sum(lambda: lineage_terms(size, theta, time, level))  # noqa: B023
            assert_ten_digits(law.logpmf(level), expected)


@pytest.mark.parametrize(
    ("size", "time", "level"), [(10_000, 1e-3, 1700), (50, 1e-25, 30), (500, 1e-7, 1)]
)
def test_lineages_at_short_times(size, time, level):
    if time < 1e-5:  # Each of the mergers is all but instant, so the series in time is short.
        rates = [mpf(k * (k - 1)) / 2 for k in range(level, size + 1)]
        mean = time * mpmath.fsum(rates) / len(rates)
        spread = mpmath.fsum((time * rate - mean) ** 2 for rate in rates)
        first = mpmath.fprod(rate * time for rate in rates[1:]) / factorial(size - level)
        expected = float(mpmath.log(first) - mean + spread / (2 * len(rates) * (len(rates) + 1)))
    else:
        expected = log_of_sum(lambda: lineage_terms(size, 0, time, level))
    assert_ten_digits(theory.num_lineages(size, time).logpmf(level), expected)


@pytest.mark.parametrize(("size", "theta"), [(5, 0.0), (1000, 0.0), (100, 20.0), (10_000, 1e3)])
@pytest.mark.parametrize("time", [0.03, 1.0, 800.0])
def test_tail_and_density_of_the_tmrca_given_no_variation(size, theta, time):
    def survival(power):
        t, factor = mpf(theta), ff(size, 2) * rf(mpf(theta) + 1, 2) / rf(mpf(theta) + size, 2)
        for j in range(2, min(size, 1500) + 1):
            rate = j * (j + t - 1) / 2
            yield factor * (2 * j + t - 1) / 2 * rate**power * mpmath.exp(-rate * time)
            factor *= -(size - j) * (t + j + 1) / ((j - 1) * (t + size + j))

    law = theory.tmrca_given_sites(size, theta, 0)
    assert_ten_digits(law.logpdf(time), log_of_sum(lambda: survival(0)))
    assert_ten_digits(law.logsf(time), log_of_sum(lambda: survival(-1)))


@pytest.mark.parametrize("size", [2, 5, 40, 1000])
@pytest.mark.parametrize("theta", [1e-3, 0.7, 30, 1e3])
def test_segregating_sites_in_the_centre_and_both_tails(size, theta):
    def terms(count, power):
        t, ways = mpf(theta), mpf(size - 1)
        for j in range(1, size):
            yield ways / (j if power else t) * (t / (j + t)) ** (count + 1)
            ways *= -mpf(size - 1 - j) / j

    law = theory.segregating_sites(size, theta)
    for count in {0, 3, 14, *(round(theta * each) for each in (2, 7, 10, 120))}:
        assert_ten_digits(law.logpmf(count), log_of_sum(lambda: terms(count, 0)))  # noqa: B023
    assert_ten_digits(law.logsf(round(60 * theta)), log_of_sum(lambda: terms(round(60 * theta), 1)))


@pytest.mark.parametrize(
    ("atoms", "draws", "theta", "frequency"),
    [
        (80, 160, 1.5, 1),
        (60, 90, 1e-12, 2),
        (40, 3000, 1e3, 7),
        (300, 2000, 0, 4),
        (3, 500, 0.2, 500),
    ],
)
def test_theorem_3(atoms, draws, theta, frequency):
    most, t = min(atoms, draws // frequency), mpf(theta)

    def terms(count):
        for i in range(count, most + 1):
            rest = draws - i * frequency
            ways = binomial(i, count) * binomial(atoms, i) * rf(t + (atoms - i), rest)
            yield (-1) ** (i - count) * ways * ff(draws, draws - rest) / rf(t + atoms, draws)

    law = theory.atoms_with_frequency(atoms, draws, theta, frequency)
    for count in {0, 1, most // 3, most // 2, most - 1}:
        expected = log_of_sum(lambda: terms(count))  # noqa: B023
        if expected > math.log(law.resolution):
            assert_ten_digits(law.logpmf(count), expected)


@pytest.mark.parametrize(("size", "carriers"), [(300, 1), (3000, 1), (3000, 20)])
def test_theorem_8_3_summed_over_every_level(size, carriers):
    levels = range(2, size - carriers + 2)
    ways = np.array([math.comb(size - k, carriers - 1) for k in levels], dtype=float)
    law = theory.mutation_age(size, carriers)
    for time in np.geomspace(1e-6, 0.3, 25):
        chances = theory.num_lineages(size, time).pmf(levels) * [k * (k - 1) for k in levels]
        assert_allclose(law.pdf(time), chances @ ways / (2 * ways.sum()), rtol=1e-11)


def test_theorem_4():
    atoms, draws, theta, frequency, seen, extra = 300, 900, 2.5, 2, 70, 400
    total = mpf(theta) + atoms + draws

    def terms(count):
        for i in range(seen - count, seen + 1):
            missed = rf(total - i * (1 + frequency), extra) / rf(total, extra)
            yield (
                (-1) ** (i - seen + count)
                * binomial(seen, count)
                * binomial(count, seen - i)
                * missed
            )

    law = theory.atoms_seen_again(atoms, draws, theta, frequency, seen, extra)
    for count in (0, 40, 70):
        assert_ten_digits(law.logpmf(count), log_of_sum(lambda: terms(count)))  # noqa: B023


@pytest.mark.parametrize(
    ("size", "time", "seen", "extra"), [(60, 0.01, 30, 2000), (25, 0.5, 20, 5000)]
)
def test_lineages_seen_again_in_both_tails(size, time, seen, extra):
    """Against the mixture of Theorem 4(ii) over every number of the population's lineages."""
    atoms, counts = np.arange(seen, 2 / time + 20 / time**0.5 + 40), np.arange(seen + 1)[:, None]
    log_weights = theory.nonmutant_lineages(math.inf, 2, time).logpmf(atoms)
    log_weights += theory.atoms_with_frequency(atoms, size, 2, 1).logpmf(seen)
    weights = np.exp(log_weights - log_weights.max())
    expected = theory.atoms_seen_again(atoms, size, 2, 1, seen, extra).pmf(counts) @ weights
    law = theory.lineages_seen_again(size, 2, time, 1, seen, extra)
    assert_allclose(law.pmf(counts[:, 0]), expected / weights.sum(), rtol=1e-10)


@pytest.mark.parametrize(("size", "rho"), [(2, 1e-6), (30, 4.0), (10_000, 300.0)])
def test_the_graph_against_its_printed_integrals_and_sums(size, rho):
    with mpmath.workdps(30):
        cuts = [0, 1e-4, 1e-3, 0.01, 0.1, 0.5, 0.9, 1]
        lost = lambda v: (1 - (1 - v) ** (size - 1)) / v  # noqa: E731
        height = 2 / rho * mpmath.quad(lambda v: lost(v) * mpmath.expm1(rho * v), cuts)
        splits = rho * mpmath.quad(lambda v: lost(v) * mpmath.exp(rho * v), cuts)
        terms = [factorial(j) / mpf(rho) ** j for j in range(size + 200)]
        log_wider = mpmath.log(mpmath.fsum(terms[: size - 1]) / mpmath.fsum(terms))
    assert_ten_digits(np.log(theory.graph_height_mean(size, rho)), float(mpmath.log(height)))
    assert_ten_digits(
        np.log(theory.graph_recombinations_mean(size, rho)), float(mpmath.log(splits))
    )
    assert_ten_digits(theory.graph_width(size, rho).logsf(size + 200), float(log_wider))


@pytest.mark.parametrize("rho", [0, 1e-9, 3, 1e12])
def test_two_loci_against_the_closed_forms_for_a_pair(rho):
    same = (rho + 18) / (rho**2 + 13 * rho + 18)
    assert_ten_digits(math.log(theory.length_covariance(2, rho)), math.log(4 * same))
    assert_ten_digits(math.log(theory.same_mrca_probability(2, rho)), math.log(same))


@pytest.mark.parametrize("rho", [1e-8, 2, 1e6])
@pytest.mark.parametrize("num_loci", [3, 400, math.inf])
def test_variance_of_sites_with_recombination_for_a_pair(rho, num_loci):
    def covariance(share):
        return 4 * (rho * share + 18) / ((rho * share) ** 2 + 13 * rho * share + 18)

    if num_loci == math.inf:
        between = mpmath.quad(lambda w: (1 - w) * covariance(w), [0, *np.geomspace(1e-7, 1, 8)])
    else:
        steps = np.arange(1, num_loci)
        between = (num_loci - steps) @ covariance(steps / (num_loci - 1)) / num_loci**2
    expected = 5 + 25 / num_loci + 25 / 2 * float(between)
    variance = theory.recombining_sites_variance(2, 5, rho, num_loci)
    assert_ten_digits(math.log(variance), math.log(expected))
