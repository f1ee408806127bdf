import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special

import coalkit
from coalkit import Grid, LogUniform, Model, SpecError, Uniform, theory
from coalkit_plugins.exact import Exact
from coalkit_plugins.exact.branches import count_configurations
from coalkit_plugins.exact.recursion import Recursion
from coalkit_plugins.mutation import HKY, InfiniteAlleles, InfiniteSites, KAllele
from gene_trees.oracles import alleles_of, by_the_book, random_sample, sample_of

SPECS = Path(__file__).parents[2] / "specs"
THREE = sample_of([[1, 0, 0, 0], [0, 0, 0, 1], [0, 1, 1, 0]], 1)
MATRIX = [[0.1, 0.6, 0.3], [0.5, 0.2, 0.3], [0.05, 0.15, 0.8]]


def run(mutation, data, engine=None, **parts):
    return (engine or Exact()).run(Model(mutation=mutation, **parts), data, seed=1, workers=1)


def three_sequences(theta):
    """The closed form of Tavaré's section 5.11."""
    top = 4 * theta**4 * (5 * theta**2 + 14 * theta + 10)
    return top / (27 * (theta + 1) ** 3 * (theta + 2) ** 5)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.integers(2, 7), st.floats(0.05, 30), st.integers(0, 10**6))
def test_every_rooting_agrees_with_the_recursion_as_printed(sample_size, theta, seed):
    data = random_sample(sample_size, 1.5, np.random.default_rng(seed))
    tree = coalkit.gene_tree_of(data, "unknown")
    unrooted = Recursion(tree).solve(theta)
    expected = np.array([by_the_book(rooted, theta) for rooted in tree.rootings()])
    for rooted, row in zip(tree.rootings(), expected, strict=True):
        solution = Recursion(rooted).solve(theta)
        found = (math.exp(solution.log_probability), *solution[1:], count_configurations(rooted))
        assert found == pytest.approx(row, rel=1e-10, abs=0)
    assert np.exp(unrooted.log_rooted) == pytest.approx(expected[:, 0], rel=1e-10, abs=0)
    assert unrooted.tmrca_mean == pytest.approx(np.average(expected[:, 1], weights=expected[:, 0]))


@pytest.mark.parametrize("theta", [0.01, 1000])
def test_a_large_sample_neither_overflows_nor_vanishes(theta):
    """One mutation in 1,500 of 3,000 has a closed form, given the level at which it falls."""
    size, carriers = 3000, 1500
    k = np.arange(2, size - carriers + 2)

    def log_choose(n, r):
        return special.gammaln(n + 1) - special.gammaln(r + 1) - special.gammaln(n - r + 1)

    branch = log_choose(size - carriers - 1, k - 2) - log_choose(size - 1, k - 1)
    expected = special.logsumexp(branch + np.log(theta / (k - 1 + theta)))
    expected -= np.log1p(theta / np.arange(1, size)).sum() + log_choose(size, carriers)
    tree = coalkit.GeneTree.of([[0], [1]], [size - carriers, carriers])
    assert Recursion(tree).solve(theta).log_probability == pytest.approx(expected, rel=1e-11)


def test_two_sequences_with_many_differences():
    tree = coalkit.GeneTree.of([[0] * 1200, [1] * 1200], [1, 1], is_rooted=False)
    expected = 1200 * math.log(5 / 6) - math.log(6)
    assert Recursion(tree).solve(5.0).log_probability == pytest.approx(expected, rel=1e-11)


def test_a_prior_gives_the_curve_its_interval_and_the_posterior(tmp_path):
    mutation = InfiniteSites(theta=Uniform(lower=0, upper=30), root="unknown")
    units = coalkit.Units(mutation_rate_per_year=1e-4)
    result = run(mutation, THREE, units=units)
    for row in result.likelihood:
        assert row["log_likelihood"] == pytest.approx(math.log(three_sequences(row["theta"])))
    _, top, _, lower, upper, _ = result.tables["maximum"].rows[0]
    for end in (lower, upper):
        assert math.log(three_sequences(top) / three_sequences(end)) == pytest.approx(1.9207, 1e-4)

    def average(function, end=30):
        weighted = integrate.quad(lambda x: function(x) * three_sequences(x), 0, end)[0]
        return weighted / integrate.quad(three_sequences, 0, 30)[0]

    def tmrca(theta):
        rootings = coalkit.gene_tree_of(THREE, "unknown").rootings()
        p, mean, _, _ = np.transpose([by_the_book(each, theta) for each in rootings])
        return p @ mean / p.sum()

    marginal = math.log(integrate.quad(three_sequences, 0, 30)[0] / 30)
    assert result.tables["marginal"].rows[0][0] == pytest.approx(marginal, abs=1e-5)
    estimates = result.estimates
    assert estimates["theta"].mean == pytest.approx(average(lambda x: x), rel=1e-5)
    assert average(lambda _: 1, estimates["theta"].quantiles[0.25]) == pytest.approx(0.25, 1e-4)
    assert estimates["tmrca"].mean == pytest.approx(average(tmrca), rel=1e-5)
    in_years = average(lambda x: tmrca(x) * x / 2e-4)
    assert estimates["tmrca_years"].mean == pytest.approx(in_years, rel=1e-5)
    result.write(tmp_path)
    assert json.loads((tmp_path / "summary.json").read_text())["likelihood"] == result.likelihood
    assert "could not be drawn" not in (tmp_path / "report.html").read_text()


def test_a_grid_for_one_site_gives_a_row_for_each_value():
    data = coalkit.Alignment.from_sequences({"a": "CAAAGG", "b": "AAACGG", "c": "ACCAGG"})
    result = run(InfiniteSites(theta_per_site=Grid([0.5, 0.25])), data)
    assert result.likelihood == [
        {"theta": x, "log_likelihood": pytest.approx(math.log(three_sequences(x))), "se": 0}
        for x in (3, 1.5)
    ]


def test_no_variation_has_its_maximum_at_the_end():
    result = run(InfiniteSites(), coalkit.Alignment.from_sequences({"a": "AC", "b": "AC"}))
    assert result.tables["maximum"].rows[0][2:5] == (None, None, pytest.approx(5.833, 1e-3))


def test_k_alleles_solve_the_moment_equations():
    """The oracle is the null vector of the Moran model, which samples the same law exactly."""
    size, theta = 5, 7.0
    states = [x for x in itertools.product(range(size + 1), repeat=3) if sum(x) == size]
    rates = np.zeros((len(states), len(states)))
    for state, (old, new) in itertools.product(states, itertools.permutations(range(3), 2)):
        if state[old]:
            after = tuple(state + np.eye(3, dtype=int)[new] - np.eye(3, dtype=int)[old])
            rate = state[old] * (state[new] + theta * MATRIX[old][new])
            rates[states.index(state), states.index(after)] = rate
    balance = np.vstack([(rates - np.diag(rates.sum(axis=1))).T, np.ones(len(states))])
    law = np.linalg.lstsq(balance, np.eye(len(states) + 1)[-1])[0]
    for state, expected in zip(states, law, strict=True):
        (row,) = run(KAllele(theta=theta, matrix=MATRIX), alleles_of(state)).likelihood
        assert math.exp(row["log_likelihood"]) == pytest.approx(expected, rel=1e-9)


def test_the_curve_of_k_alleles_matches_single_values():
    data = alleles_of([9, 0, 3])
    curve = run(KAllele(theta=LogUniform(lower=0.1, upper=50), matrix=MATRIX), data).likelihood
    single = run(KAllele(theta=Grid([row["theta"] for row in curve]), matrix=MATRIX), data)
    for row, expected in zip(curve, single.likelihood, strict=True):
        assert row["log_likelihood"] == pytest.approx(expected["log_likelihood"], abs=1e-5)


def test_infinite_alleles_follow_ewens():
    counts = [9, 4, 1, 1]
    result = run(InfiniteAlleles(), alleles_of(counts))
    row = result.likelihood[7]
    expected = theory.log_ewens_probability(counts, row["theta"])
    assert row["log_likelihood"] == pytest.approx(expected)
    top = result.tables["maximum"].rows[0][1]
    assert (top / (top + np.arange(15))).sum() == pytest.approx(4)


def test_the_quasi_likelihood_multiplies_the_sites():
    """Without transition bias each site is the Dirichlet model (9.1.3)."""
    frequencies = np.array([0.1, 0.2, 0.3, 0.4])
    data = coalkit.Alignment.from_sequences({"a": "AACG", "b": "AAC-", "c": "ATGG", "d": "ATTC"})
    mutation = HKY(theta=0.8, kappa=1, frequencies=tuple(frequencies))
    result = run(mutation, data, Exact(quasi_likelihood=True))
    theta = 0.2 / (1 - frequencies @ frequencies)
    sites = (theory.log_k_allele_probability(x, theta, frequencies) for x in data.column_counts)
    assert result.likelihood[0]["log_likelihood"] == pytest.approx(sum(sites))
    assert not result.estimates


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["engine={type: exact, max_configurations: 1e8}"], r"2.18e\+08 config.*importance"),
        (["demography={type: exponential_growth, growth_rate: 1}"], "constant size.*importance"),
        (["mutation=hky"], "quasi_likelihood"),
        (["mutation.theta=0"], "above 0"),
        (["mutation.root=z"], "no sequence of the sample"),
        (
            ["data={path: ../../tests/data/cases/four_gametes.fasta}", "mutation=infinite_sites"],
            "hky",
        ),
    ],
)
def test_refusals(settings, message, monkeypatch):
    monkeypatch.chdir(SPECS / "gene-trees")
    with pytest.raises(SpecError, match=message):
        coalkit.run("ward-exact.yaml", settings=settings)


def test_table_4():
    result = coalkit.run(
        SPECS / "gene-trees" / "ward-distances.yaml", settings=["engine.replicates=100"]
    )
    rows = result.tables["distances"].rows
    assert rows[2][:5] == ("c", 1, 6, 7, 0)
    counts, distances = np.array([x[1] for x in rows]), np.array([x[2:] for x in rows])
    assert counts @ distances @ counts / (55 * 54) == pytest.approx(3.297, abs=5e-4)


def test_the_worked_examples():
    three = coalkit.run(SPECS / "gene-trees" / "three-sequences.yaml")
    assert math.exp(three.likelihood[0]["log_likelihood"]) == pytest.approx(0.004973, abs=1e-6)
    twenty = coalkit.run(SPECS / "gene-trees" / "twenty-sequences.yaml")
    assert twenty.tables["maximum"].rows[0][1] == pytest.approx(1.4153419)
    ward = coalkit.gene_tree_of(coalkit.read(SPECS / "data" / "ward_table3.tsv"), "k")
    assert count_configurations(ward) == 218_486_135
