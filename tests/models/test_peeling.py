"""Peeling on genealogies too large to enumerate, against a plain recursion in logarithms."""

import numpy as np
import pytest
from scipy.special import logsumexp

import coalkit
from coalkit_plugins.demography import Constant
from coalkit_plugins.genealogy import Kingman
from coalkit_plugins.mutation import HKY, RateClasses, RateMatrix

CLASSES = RateClasses(rates=(0.0, 0.2, 3.0), weights=(0.2, 0.5, 0.3))


def exponential(matrix):
    """SciPy's is slow on many small matrices."""
    num_halvings = int(np.log2(1 + 8 * abs(matrix).max())) + 1
    total = identity = np.eye(len(matrix))
    for order in range(14, 0, -1):
        total = identity + total @ matrix / (order * 2**num_halvings)
    return np.linalg.matrix_power(total, 2**num_halvings)


def by_recursion(mutation, genealogy, codes):
    frequencies, rates = mutation.stationary_frequencies(), np.array(mutation.rate_matrix())
    np.fill_diagonal(rates, 0)
    rates -= np.diag(rates.sum(axis=1))
    rates *= mutation.theta_per_site / 2 / -(frequencies @ np.diag(rates))
    site_rates, weights = mutation.site_rates.rates_and_weights()
    by_category = []
    for rate in site_rates / (site_rates @ weights):
        below = np.zeros((len(genealogy.times), codes.shape[1], len(rates)))
        below[: len(codes)] = np.where(mutation.alphabet.allowed[codes], 0, -np.inf)
        for child in genealogy.times.argsort()[:-1]:
            parent = genealogy.parents[child]
            length = genealogy.times[parent] - genealogy.times[child]
            chances = exponential(rates * rate * length)
            largest = np.maximum(below[child].max(axis=1, keepdims=True), -1e300)
            below[parent] += np.log(np.exp(below[child] - largest) @ chances.T) + largest
        by_category.append(logsumexp(below[genealogy.roots[0]] + np.log(frequencies), axis=1))
    return logsumexp(np.array(by_category) + np.log(weights)[:, None], axis=0).sum()


def check(mutation, sample_size, missing_share):
    rng = np.random.default_rng(1)
    genealogy = Kingman().sample(sample_size, Constant(), 1, rng)[0]
    # The data are not the model's, so their chances are small enough to need rescaling.
    codes = np.zeros((sample_size, 130), np.uint8) + rng.integers(0, 3, 130, np.uint8)
    codes[:, :20] = rng.integers(0, len(mutation.alphabet.states), (sample_size, 20))
    codes[rng.integers(0, sample_size, 70), np.arange(20, 90)] = 3
    codes[rng.random(codes.shape) < missing_share] = mutation.alphabet.missing_code
    names = tuple(map(str, range(sample_size)))
    data = coalkit.Alignment(names=names, codes=codes, length=130, alphabet=mutation.alphabet)
    with np.errstate(divide="ignore"):
        expected = by_recursion(mutation, genealogy, codes)
    assert mutation.log_likelihood(data, genealogy) == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize("missing_share", [0, 0.002, 0.05, 0.9])
@pytest.mark.parametrize("theta_per_site", [0.01, 3000], ids=["sparse", "saturated"])
def test_peeling_is_exact_with_any_share_of_missing_bases(theta_per_site, missing_share):
    frequencies = (0.45, 0.3, 0.05, 0.2)
    mutation = HKY(
        theta_per_site=theta_per_site, kappa=5, frequencies=frequencies, site_rates=CLASSES
    )
    check(mutation, 300, missing_share)


def test_peeling_is_exact_with_more_states_than_lanes():
    rates = np.random.default_rng(2).uniform(0.1, 2, (9, 9)) * (1 - np.eye(9))
    mutation = RateMatrix(
        states="ABCDEFGHI", rates=rates.tolist(), theta_per_site=2000, site_rates=CLASSES
    )
    check(mutation, 200, 0.002)
