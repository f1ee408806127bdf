"""Partitions, subsamples, mergers and the urn, against enumeration and small Markov chains."""

import functools
import itertools
import math
from collections import Counter

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose

from coalkit import theory


def assert_law(law, chances):
    total = sum(chances.values())
    assert_allclose(law.pmf(list(chances)), [each / total for each in chances.values()], rtol=1e-10)


@functools.cache
def histories(blocks):
    """Return every sequence of partitions by which the blocks can merge. All are equally likely."""
    if len(blocks) == 1:
        return [(blocks,)]
    merged = (blocks - {a, b} | {a | b} for a, b in itertools.combinations(blocks, 2))
    return [(blocks, *rest) for each in merged for rest in histories(each)]


HISTORIES = histories(frozenset(frozenset([gene]) for gene in range(6)))
CHOSEN = frozenset(range(3))


def num_of_chosen(blocks):
    return sum(bool(block & CHOSEN) for block in blocks)


def test_jump_chain():
    for blocks, count in Counter(itertools.chain.from_iterable(HISTORIES)).items():
        log_chance = theory.log_jump_chain_probability([len(block) for block in blocks])
        assert_allclose(math.exp(log_chance), count / len(HISTORIES), rtol=1e-12)


def test_subsample():
    for level in range(1, 7):
        seen = Counter(num_of_chosen(history[6 - level]) for history in HISTORIES)
        assert_law(theory.subsample_lineages(6, 3, level), seen)
    seen = Counter(
        max(len(each) for each in history if num_of_chosen(each) == 1) for history in HISTORIES
    )
    assert_law(theory.lineages_at_subsample_mrca(6, 3), seen)
    assert_allclose(theory.shared_mrca_probability(6, 3), seen[1] / len(HISTORIES))


def test_clades():
    levels = [[len(each) for each in history if CHOSEN in each] for history in HISTORIES]
    exits = Counter(min(each) - 1 for each in levels if each)
    assert_law(theory.clade_exit_level(6, 3), exits)
    assert_allclose(math.exp(theory.log_clade_probability(6, 3)), exits.total() / len(HISTORIES))


@functools.cache
def surviving_blocks(size, theta, time):
    """Return the law of the blocks that have not mutated, from the chain's matrix exponential."""
    states, rates = [frozenset(frozenset([gene]) for gene in range(size))], Counter()
    for row, blocks in enumerate(states):
        moves = [(blocks - {a, b} | {a | b}, 1) for a, b in itertools.combinations(blocks, 2)]
        for after, rate in moves + [(blocks - {block}, theta / 2) for block in blocks]:
            states += [after] * (after not in states)
            rates[row, states.index(after)] += rate
            rates[row, row] -= rate
    matrix = np.zeros((len(states), len(states)))
    matrix[tuple(zip(*rates, strict=True))] = list(rates.values())
    return dict(zip(states, scipy.linalg.expm(matrix * time)[0], strict=True))


def marginal(chances, of, given=lambda blocks: True):
    totals = Counter()
    for blocks, chance in chances.items():
        if given(blocks) and chance > 1e-15:
            totals[of(blocks)] += chance
    return totals


@pytest.mark.parametrize("theta", [0, 0.3, 4.5])
def test_lineages_of_an_enlarged_sample(theta):
    size, extra, time = 3, 2, 0.4
    chances = surviving_blocks(size + extra, theta, time)
    added = marginal(chances, lambda blocks: len(blocks) - num_of_chosen(blocks))
    assert_law(theory.extra_lineages(size, theta, time, extra), added)
    for count in range(theta == 0, size + 1):
        enlarged = marginal(chances, len, lambda blocks, y=count: num_of_chosen(blocks) == y)
        assert_law(theory.enlarged_sample_lineages(size, theta, time, count, extra), enlarged)
        first = marginal(chances, num_of_chosen, lambda blocks, x=count: len(blocks) == x)
        assert_law(theory.subsample_lineages(size + extra, size, count, theta), first)


@pytest.mark.parametrize("theta", [0, 0.3, 4.5])
@pytest.mark.parametrize("frequency", [1, 2, 3])
def test_lineages_of_one_frequency_that_are_seen_again(theta, frequency):
    chances = surviving_blocks(5, theta, 0.4)

    def matching(blocks):
        return [block for block in blocks if len(block & CHOSEN) == frequency]

    counts = marginal(chances, lambda blocks: len(matching(blocks)))
    assert_law(theory.lineages_with_frequency(3, theta, 0.4, frequency), counts)
    for count in counts:
        again = marginal(
            chances,
            lambda blocks: sum(bool(block - CHOSEN) for block in matching(blocks)),
            lambda blocks, y=count: len(matching(blocks)) == y,
        )
        assert_law(theory.lineages_seen_again(3, theta, 0.4, frequency, count, 2), again)


@pytest.mark.parametrize("sample_size", [1, 4, 9])
def test_cannings_parents(sample_size):
    families = [4, 0, 2, 2, 1]
    genes = np.repeat(range(5), families).tolist()
    seen = Counter(len(set(sample)) for sample in itertools.combinations(genes, sample_size))
    assert_law(theory.cannings_parents(families, sample_size), seen)
    variance = np.var(families + [0] * 4)
    assert_allclose(
        theory.effective_size(9, variance), 1 / theory.cannings_parents(families, 2).pmf(1)
    )


@pytest.mark.parametrize("groups", [[2], [3], [2, 2], [3, 2], [2, 2, 2]])
def test_xi_rates_against_throwing_lineages_into_families(groups):
    fractions, size = [0.4, 0.25], 6
    ends = np.cumsum([0, *groups])
    wanted = {frozenset(range(a, b)) for a, b in itertools.pairwise(ends)}
    chance = 0.0
    for throws in itertools.product(range(3), repeat=size):
        families = [frozenset(np.flatnonzero(np.array(throws) == box)) for box in range(2)]
        if {family for family in families if len(family) > 1} == wanted:
            chance += math.prod([*fractions, 0.35][box] for box in throws)
    assert_allclose(theory.xi_merger_rate(size, groups, fractions), chance / (0.4**2 + 0.25**2))


def test_lambda_coalescents_include_the_known_ones():
    assert_allclose(theory.lambda_tmrca_mean(3000, [0], [1]), 2 * (1 - 1 / 3000), rtol=1e-11)
    assert_allclose(theory.lambda_tmrca_mean(3000, [1], [1]), 1, rtol=1e-11)
    # Beta(1, 1) is uniform, and Gauss's rule is exact for its polynomials.
    nodes, weights = np.polynomial.legendre.leggauss(20)
    uniform = (nodes + 1) / 2, weights / 2
    assert_allclose(
        theory.lambda_tmrca_mean(30, *uniform), theory.beta_tmrca_mean(30, 1), rtol=1e-11
    )
    merging = np.arange(2, 31)
    expected = [1 / (29 * math.comb(28, k - 2)) for k in merging]
    assert_allclose(theory.lambda_merger_rate(30, merging, *uniform), expected, rtol=1e-11)
    assert_allclose(theory.beta_merger_rate(30, merging, 1), expected, rtol=1e-11)
