"""Estimators of theta and their variances, at constant size (sections 3.7, 5.1 and 5.3)."""

import math

import numpy as np

from coalkit.kernels import compiled, kernel
from coalkit.theory.core.domains import Count, Counts, NonNegative, Size, Sizes, TwoOrMore, at_most
from coalkit.theory.core.formula import formula
from coalkit.theory.core.special import harmonic
from coalkit.theory.homozygosities import homozygosity
from coalkit.typing import Floats


@formula
def theta_watterson(sample_size: TwoOrMore, segregating_sites: Count) -> float:
    """Return Watterson's unbiased estimate from the number of segregating sites (5.3.7)."""
    return segregating_sites / harmonic(sample_size - 1)


@formula
def theta_watterson_variance(sample_size: TwoOrMore, theta: NonNegative) -> float:
    """Return the variance of Watterson's estimate (5.3.8)."""
    total = harmonic(sample_size - 1)
    return (theta * total + theta**2 * harmonic(sample_size - 1, power=2)) / total**2


@formula
def theta_tajima(sfs: Counts) -> float:
    """Return Tajima's unbiased estimate, the mean pairwise difference (5.1.3, 5.3.9).

    `sfs` counts the sites with 1, ..., sample_size − 1 copies of one of their two alleles.
    """
    size, copies = len(sfs) + 1, np.arange(1.0, len(sfs) + 1)
    return float(2 * (copies * (size - copies)) @ sfs / (size * (size - 1)))


@formula
def theta_tajima_variance(sample_size: TwoOrMore, theta: NonNegative) -> float:
    """Return the variance of the mean pairwise difference (5.1.5)."""
    n = sample_size
    return (n + 1) / (3 * (n - 1)) * theta + 2 * (n**2 + n + 3) / (9 * n * (n - 1)) * theta**2


@formula
def theta_ewens(sample_size: TwoOrMore, num_alleles: Size) -> float:
    """Return the maximum-likelihood estimate from the number of alleles (3.7.7).

    It is 0 for one allele, and infinite if every gene is a different allele.
    """
    at_most("num_alleles", num_alleles, "sample_size", sample_size)
    if num_alleles == sample_size:
        return math.inf
    return float(solve_for_theta(np.ones(sample_size - 1), np.array([num_alleles - 1.0]))[0])


@formula
def theta_ewens_variance(sample_size: TwoOrMore, theta: NonNegative) -> float:
    """Return the large-sample variance of Ewens' estimate, theta**2 / Var K (3.7.8)."""
    j = np.arange(1.0, sample_size)
    return float(theta / (j / (theta + j) ** 2).sum())


@formula
def theta_homozygosity(counts: Sizes) -> float:
    """Return 1 / homozygosity − 1, the moment estimate of section 3.7, which is biased upwards.

    It is infinite if every gene is a different allele.
    """
    alike = homozygosity(counts)
    return 1 / alike - 1 if alike else math.inf


@formula
def theta_fu_li(mutations: Counts) -> float:
    """Return the maximum-likelihood estimate from a fully known genealogy (5.3.10).

    `mutations` counts those that arose while there were 2, 3, ..., sample_size lineages.
    """
    counts = mutations.astype(float)
    return float(solve_for_theta(counts + 1, np.array([counts.sum()]))[0])


@formula
def fu_li_bound(sample_size: TwoOrMore, theta: NonNegative) -> float:
    """Return the least variance that any unbiased estimate can have (5.3.11)."""
    return theta / harmonic(sample_size - 1, shift=theta)


@compiled
def solve_for_theta(weights: Floats, targets: Floats) -> Floats:
    """Return the thetas at which the sum of weights[j − 1] theta / (theta + j) meets each target.

    The sum is concave and the targets increase, so Newton's steps rise from one root to the next.
    """
    roots, theta, total = np.empty(len(targets)), 0.0, weights.sum()
    for i, target in enumerate(targets):
        step = math.inf
        while step > 1e-8 * theta:
            gained, left, slope = _sums_at(weights, theta)
            # The two forms are equal. Each is used where it subtracts the smaller numbers.
            step = (target - gained if 2 * target < total else left - (total - target)) / slope
            theta += step
        roots[i] = theta
    return roots


@kernel(any_order=True)
def _sums_at(weights: Floats, theta: float) -> tuple[float, float, float]:
    gained = left = slope = 0.0
    for index in range(len(weights)):
        j = index + 1.0
        inverse = 1 / (theta + j)
        share = weights[index] * inverse
        gained, left, slope = gained + theta * share, left + j * share, slope + j * share * inverse
    return gained, left, slope
