"""Ewens' formula and what follows from it, against enumeration and exact integers."""

import functools
import math
from collections import Counter

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose

from coalkit import theory


def partitions(total, largest=None):
    if total == 0:
        yield ()
    for first in range(1, min(total, largest or total) + 1):
        yield from ((first, *rest) for rest in partitions(total - first, first))


def ewens(counts, theta):
    return math.exp(theory.log_ewens_probability(counts, theta))


@functools.cache
def stirling_row(size):
    row = [1]
    for m in range(size):
        row = [m * same + fewer for same, fewer in zip([*row, 0], [0, *row], strict=True)]
    return row


@pytest.mark.parametrize("theta", [0.3, 7.0])
def test_ewens_formula_solves_its_recursion(theta):
    """(3.5.2), read forwards: one mutation or one split leaves the law as it was."""
    size = 8
    inflow = Counter()
    for counts in partitions(size):
        for i, copies in enumerate(counts):
            after = [*counts[:i], copies - 1, *counts[i + 1 :], 1]
            inflow[tuple(sorted(filter(None, after)))] += (
                theta * copies / size * ewens(counts, theta)
            )
    for counts in partitions(size - 1):
        for i, copies in enumerate(counts):
            after = [*counts[:i], copies + 1, *counts[i + 1 :]]
            inflow[tuple(sorted(after))] += copies * ewens(counts, theta)
    assert sum(ewens(counts, theta) for counts in inflow) == pytest.approx(1, rel=1e-12)
    for counts, flow in inflow.items():
        assert flow / (theta + size - 1) == pytest.approx(ewens(counts, theta), rel=1e-12)


@pytest.mark.parametrize("theta", [1e-3, 5, 1e3, 1e7])
def test_number_of_alleles_and_its_tails_match_exact_integers(theta):
    size, counts = 1200, np.array([2, 3, 30, 600, 1199, 1200])
    with mpmath.workdps(40):
        terms = [number * mpmath.mpf(theta) ** k for k, number in enumerate(stirling_row(size))]
        total = mpmath.fsum(terms)
        log_pmf = [float(mpmath.log(terms[k] / total)) for k in counts]
        odds = [mpmath.fsum(terms[k:]) / mpmath.fsum(terms[:k]) for k in counts]
        below = [float(-mpmath.log1p(each)) for each in odds]
        above = [float(-mpmath.log1p(1 / each)) for each in odds]
    law = theory.num_alleles(size, theta)
    assert_allclose(law.logpmf(counts), log_pmf, rtol=1e-11)
    assert_allclose([law.logcdf(counts - 1), law.logsf(counts - 1)], [below, above], rtol=1e-10)
    assert_allclose(theory.num_alleles_log_tails(size, theta, counts), [below, above], rtol=1e-10)


def test_without_mutation_there_is_one_allele():
    assert theory.num_alleles(50, 0).pmf([1, 2]).tolist() == [1, 0]
    assert np.exp(theory.num_alleles_log_tails(50, 0, [1, 2])).tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize("num_alleles", [1, 2, 3, 6, 17, 18])
def test_homozygosity_given_alleles_matches_enumeration(num_alleles):
    size, expected = 18, Counter()
    samples = [counts for counts in partitions(size) if len(counts) == num_alleles]
    total = sum(ewens(counts, 2.0) for counts in samples)
    for counts in samples:
        expected[theory.homozygosity(counts, with_replacement=True)] += ewens(counts, 2.0) / total
    law = theory.homozygosity_given_alleles(size, num_alleles)
    assert_allclose(law.pmf(list(expected)), list(expected.values()), rtol=1e-12)
    for counts in samples:
        observed = theory.homozygosity(counts, with_replacement=True)
        p_value = sum(chance for value, chance in expected.items() if value <= observed)
        assert theory.watterson_test(counts) == pytest.approx(p_value, rel=1e-12)


def test_drawn_counts_follow_their_law():
    """Each of 13 frequencies is within 5 standard errors: false-alarm rate under 1e-5."""
    law, num_draws = theory.allele_counts(12, 5), 100_000
    seen = Counter(map(tuple, np.sort(law.rvs(num_draws, rng=1)).tolist()))
    assert len(seen) == 13
    for counts, number in seen.items():
        expected = num_draws * law.pmf(counts)
        assert abs(number - expected) < 5 * math.sqrt(expected)


@pytest.mark.parametrize(("size", "theta"), [(2, 1.0), (40, 1e-3), (100, 5.0), (60, 1e3)])
def test_homozygosity_has_the_printed_moments(size, theta):
    law = theory.sample_homozygosity(size, theta)
    assert law.mean() == pytest.approx(1 / (1 + theta), rel=1e-11)
    assert law.var() == pytest.approx(theory.homozygosity_variance(size, theta), rel=1e-11)


@pytest.mark.parametrize(("size", "count"), [(3, 2), (298, 7), (10_000, 2), (10_000, 9_999)])
def test_ewens_estimate_solves_the_likelihood_equation(size, count):
    estimate = theory.theta_ewens(size, count)
    with mpmath.workdps(40):
        root = mpmath.findroot(
            lambda theta: theta * (mpmath.psi(0, theta + size) - mpmath.psi(0, theta)) - count,
            estimate,
        )
    assert estimate == pytest.approx(float(root), rel=1e-12)


def test_estimates_at_the_ends_of_their_range():
    assert theory.theta_ewens(10, [1, 10]).tolist() == [0, math.inf]
    assert theory.theta_homozygosity([1, 1, 1]) == math.inf
    assert theory.theta_fu_li([0, 0]) == 0


def test_tajimas_estimate_is_the_mean_pairwise_difference():
    haplotypes = np.array([[0, 0, 1], [0, 1, 1], [1, 1, 1], [0, 0, 0]])
    differences = (haplotypes[:, None] != haplotypes).sum() / (4 * 3)
    assert theory.theta_tajima([1, 1, 1]) == pytest.approx(differences)
