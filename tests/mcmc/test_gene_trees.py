"""MCMC under infinite sites, against the exact recursion and importance sampling.

Each comparison allows 4.5 standard errors, and there are about 350: a false alarm in 400 seeds.
"""

import json
from pathlib import Path

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import coalkit
from coalkit_plugins.demography import Constant, ExponentialGrowth
from coalkit_plugins.exact import Exact
from coalkit_plugins.importance import Importance
from coalkit_plugins.mcmc import MCMC, GenealogyScale, Regraft, Reroot, SubtreeMove
from coalkit_plugins.mutation import InfiniteSites

SPECS = Path(__file__).parents[2] / "specs"
LIMIT = 4.5
THETA = coalkit.Gamma(shape=3, mean=3)


@pytest.fixture(scope="module")
def ward():
    return coalkit.read(SPECS / "data" / "ward_table3.tsv")


def random_sample(seed, sample_size=10, theta=3.0, demography=None):
    rng = np.random.default_rng(seed)
    genealogy = coalkit.Model().genealogy.sample(sample_size, demography or Constant(), 1, rng)[0]
    return InfiniteSites(theta=theta).simulate(genealogy, rng)


def assert_agree(first, second, names):
    for name in names:
        one, other = first.estimates[name], second.estimates[name]
        assert abs(one.mean - other.mean) < LIMIT * np.hypot(one.mcse, other.mcse), name


@pytest.mark.parametrize("root", [None, "unknown"])
@pytest.mark.parametrize("seed", range(3))
def test_theta_the_tmrca_the_roots_and_the_curve_are_those_of_the_recursion(seed, root):
    data, model = random_sample(seed), coalkit.Model(mutation=InfiniteSites(theta=THETA, root=root))
    found, exact = MCMC(target_ess=4000).run(model, data, seed=1), Exact().run(model, data)
    assert_agree(found, exact, ["theta", "tmrca"])
    if root:
        chances = dict(exact.tables["roots"].rows)
        for name, chance, error in found.tables["roots"].rows:
            # A root that is seldom seen has too few draws to give its own error.
            assert abs(chance - chances[name]) < LIMIT * max(error or 0, 0.001), name
    top = found.tables["maximum"].rows[0][1]
    theta, log_likelihood, error = np.array(found.tables["likelihood"].rows)[::8].T
    on_grid = Exact().run(model.at({"mutation.theta": coalkit.Grid([top, *theta])}), data)
    at_top, *others = (row[1] for row in on_grid.tables["likelihood"].rows)
    # These errors come from 20 batches, so the same rate of false alarms needs 6 of them.
    assert (abs(log_likelihood - (np.array(others) - at_top)) < 6 * error).all()
    assert top == pytest.approx(exact.tables["maximum"].rows[0][1], rel=0.05)


@pytest.mark.parametrize("root", [None, "unknown"])
@pytest.mark.parametrize("seed", [0, 2])
def test_under_growth_every_age_is_that_of_importance_sampling(seed, root):
    growth = ExponentialGrowth(growth_rate=2)
    data = random_sample(seed, theta=6, demography=growth)
    model = coalkit.Model(demography=growth, mutation=InfiniteSites(theta=6, root=root))
    found = MCMC(target_ess=4000).run(model, data, seed=1)
    ages = model.mutation.gene_tree(data).age_names
    assert len(ages) > 3
    assert_agree(found, Importance(replicates=50_000).run(model, data, seed=1), ["tmrca", *ages])


def test_table_3_gives_the_exact_tmrca_and_likelihood(ward):
    model = coalkit.Model(mutation=InfiniteSites(theta=4.8, root="k"))
    tmrca = MCMC(target_ess=10_000).run(model, ward, seed=1).estimates["tmrca"]
    assert abs(tmrca.mean - 1.11479469) < LIMIT * tmrca.mcse
    flat = model.at({"mutation.theta": coalkit.Uniform(lower=0, upper=100)})
    result = MCMC(target_ess=10_000).run(flat, ward, seed=1)
    theta, log_likelihood, _ = np.array(result.tables["likelihood"].rows).T
    curve = np.interp(np.log([3, 4, 4.8, 6, 8]), np.log(theta), log_likelihood)
    exact = np.array([-147.30272863, -146.32488325, -146.12500579, -146.36815057, -147.54428455])
    # The largest Monte Carlo error here is 0.015.
    np.testing.assert_allclose(curve - curve[2], exact - exact[2], atol=0.07)


@pytest.mark.parametrize("root", [None, "unknown"])
def test_plain_moves_alone_give_the_same_ages(root):
    data = random_sample(4, sample_size=6)
    model = coalkit.Model(mutation=InfiniteSites(theta=3, root=root))
    plain = MCMC(proposals=(SubtreeMove(weight=30), GenealogyScale()), target_ess=2000)
    found, usual = (each.run(model, data, seed=1) for each in (plain, MCMC(target_ess=2000)))
    assert_agree(found, usual, ["tmrca", *model.mutation.gene_tree(data).age_names])


def test_the_result_is_written_with_its_curve_its_roots_and_ages_in_years(tmp_path):
    units = "units={mutation_rate_per_site_per_year: 1e-7}"
    result = coalkit.run(
        SPECS / "gene-trees/ward-mcmc.yaml", settings=["engine.target_ess=100", units]
    )
    result.write(tmp_path / "out")
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert set(summary["likelihood"][0]) == {"theta", "log_likelihood", "se"}
    assert -0.01 < max(row["log_likelihood"] for row in summary["likelihood"]) <= 0
    assert sum(row[1] for row in result.tables["roots"].rows) == pytest.approx(1)
    assert "mean ages" in result.figures["gene_tree"].caption
    years = {name: each["mean"] for name, each in summary["estimates"].items() if "years" in name}
    assert len(years) == 19
    assert 0 < years["age_5_years"] < years["age_4_years"] < years["tmrca_years"]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.integers(0, 999), st.integers(2, 12), st.floats(0.01, 20), st.sampled_from([None, "unknown"])
)
def test_any_sample_runs_and_keeps_its_mutations_in_order(seed, sample_size, theta, root):
    data, mutation = random_sample(seed, sample_size, theta), InfiniteSites(root=root)
    engine = MCMC(max_draws=50, max_warm_up=20)
    estimates = engine.run(coalkit.Model(mutation=mutation), data, seed=seed).estimates
    tree = mutation.gene_tree(data)
    ages = np.array([estimates[name].mean for name in ("tmrca", *tree.age_names)])
    assert (ages[1:] < ages[0]).all()
    assert root or (ages[1:] <= ages[tree.parent[1:]]).all()


@pytest.mark.parametrize(
    ("mutation", "extra", "message"),
    [
        (InfiniteSites(root="k"), (Regraft(),), "regraft needs sequences under a rate matrix"),
        (InfiniteSites(root="k"), (Reroot(),), "whose root is unknown"),
        (InfiniteSites(theta=0), (), "theta above 0"),
        (InfiniteSites(theta_per_site=0.1), (), "needs the number of sites"),
        (InfiniteSites(root="nobody"), (), "nobody"),
    ],
)
def test_what_cannot_work_is_refused(ward, mutation, extra, message):
    with pytest.raises(coalkit.SpecError, match=message):
        MCMC(extra_proposals=extra).run(coalkit.Model(mutation=mutation), ward)


def test_sequences_that_are_dropped_leave_the_genealogies():
    rows = {"a": "AA", "b": "AA", "c": "AC", "d": "AC", "e": "CA", "f": "CA", "odd": "CC"}
    data, mutation = coalkit.Alignment.from_sequences(rows), InfiniteSites(theta=1)
    with pytest.raises(coalkit.SpecError, match="sites 1 and 2"):
        MCMC().run(coalkit.Model(mutation=mutation), data)
    dropping = coalkit.Model(mutation=attrs.evolve(mutation, drop="sequences"))
    result = MCMC().run(dropping, data, seed=1)
    assert result.genealogies.names == tuple("abcdef")
    assert any("odd" in text for text in (*result.notes, *result.warnings))
