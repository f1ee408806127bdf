"""Clade frequencies and the summary genealogy, against plain enumeration with sets."""

import math
from collections import Counter

import numpy as np
import pytest

import coalkit
from coalkit.results.clades import Clades
from coalkit.results.summary_genealogy import SummaryGenealogy
from coalkit.results.time_scale import TimeScale
from coalkit_plugins.genealogy.kingman import Kingman
from results.toy_engine import genealogy_draws

AB_C, AC_B = [3, 3, 4, 4, -1], [3, 4, 3, 4, -1]


def kingman(sample_size, count, rng):
    batch = Kingman().sample(sample_size, coalkit.Model().demography, count, rng)
    return np.array([each.parents for each in batch]), batch.times.reshape(count, -1)


def clades_with_times(parents, times):
    tips = {}
    for tip in range((len(parents) + 1) // 2):
        node = tip
        while (node := parents[node]) >= 0:
            tips.setdefault(node, set()).add(str(tip))
    return {frozenset(each): times[node] for node, each in tips.items()}


def sample_and_enumerate(sample_size, count):
    parents, times = kingman(sample_size, count, np.random.default_rng(sample_size))
    draws = genealogy_draws([str(tip) for tip in range(sample_size)], parents, times, 4)
    return draws, list(map(clades_with_times, parents, times))


def three_tips(*chains):
    """Return chains in which the given numbers of 100 genealogies join a with b, not with c."""
    parents = [AB_C if index < count else AC_B for count in chains for index in range(100)]
    return genealogy_draws("abc", parents, [[0, 0, 0, 1, 2]] * len(parents), len(chains))


@pytest.mark.parametrize("sample_size", [2, 3, 7, 20])
def test_frequencies_match_enumeration(sample_size):
    draws, trees = sample_and_enumerate(sample_size, 120)
    counts = Counter(clade for tree in trees for clade in tree)
    assert Clades.of(draws).frequencies() == {clade: n / 120 for clade, n in counts.items()}


@pytest.mark.parametrize("sample_size", [2, 3, 6, 17, 40])
def test_summary_has_the_most_credible_clades_and_common_ancestor_ages(sample_size):
    draws, trees = sample_and_enumerate(sample_size, 60)
    counts = Counter(clade for tree in trees for clade in tree)
    summary = SummaryGenealogy.of(draws)
    tips = [frozenset([name]) for name in draws.names]
    for left, right in summary.children:
        tips.append(tips[left] | tips[right])
    clades = tips[sample_size:]
    assert set(clades) in [set(tree) for tree in trees]
    credibility = math.prod(counts[clade] for clade in clades)
    assert credibility == max(math.prod(counts[clade] for clade in tree) for tree in trees)
    assert summary.supports.tolist() == [counts[clade] / 60 for clade in clades]

    factors = np.arange(1.0, 61)
    tmrcas = factors * [
        [min(time for other, time in tree.items() if clade <= other) for tree in trees]
        for clade in clades
    ]
    ages = summary.ages(TimeScale("years", factors.reshape(4, 15)))
    assert ages.mean == pytest.approx([0] * sample_size + [*tmrcas.mean(axis=1)])
    assert ages.lower[sample_size:] == pytest.approx(np.quantile(tmrcas, 0.025, axis=1))
    assert ages.upper[sample_size:] == pytest.approx(np.quantile(tmrcas, 0.975, axis=1))


def test_the_limit_is_the_slack_and_binomial_noise():
    agreement = Clades.of(three_tips(65, 45, 45, 45)).agreement()
    # Three clades in four chains, so z is the normal's upper 0.01 / 24 point.
    assert agreement.difference == pytest.approx(0.2)
    assert agreement.limit == pytest.approx(
        0.05 + 3.3415 * math.sqrt(0.25 / 100 + 0.25 / 300), 1e-4
    )
    assert agreement.holds


@pytest.mark.parametrize("chains", [(100, 100, 100, 0), (75, 40, 40, 40), (50,)])
def test_supports_are_withheld_when_a_chain_or_half_of_a_lone_chain_differs(chains):
    summary = SummaryGenealogy.of(three_tips(*chains))
    assert not summary.agreement.holds
    assert summary.supports is None


@pytest.mark.parametrize("per_chain", [25, 250])
def test_chains_from_one_law_agree(per_chain):
    """At the nominal rate of 1%, over two alarms in 30 trials has probability 0.003."""
    rng, num_alarms = np.random.default_rng(per_chain), 0
    for _ in range(30):
        # Few topologies, so that many clades have middling frequencies.
        parents, times = kingman(30, 8, rng)
        rows = rng.integers(8, size=4 * per_chain)
        draws = genealogy_draws([str(tip) for tip in range(30)], parents[rows], times[rows], 4)
        num_alarms += not Clades.of(draws).agreement().holds
    assert num_alarms <= 2
