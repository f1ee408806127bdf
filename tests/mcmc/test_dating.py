"""Counts of sites and unique events, against exact laws and the rejection engine.

Each mean is held to 4.5 standard errors, and there are about 50: a false alarm in 3,000 seeds.
"""

from pathlib import Path

import attrs
import numpy as np
import pytest
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as st

import coalkit
from coalkit import SiteCounts, UniqueEvent, theory
from coalkit_plugins.demography import Constant, ExponentialGrowth
from coalkit_plugins.mcmc import MCMC
from coalkit_plugins.mcmc.data.carriers import with_clade
from coalkit_plugins.mutation import F84, JC69, InfiniteSites
from coalkit_plugins.rejection import Rejection

SPECS = Path(__file__).parents[2] / "specs"
LIMIT = 4.5
ENGINE = MCMC(target_ess=3000)
GROWTH = ExponentialGrowth(growth_rate=3)


def assert_near(estimate, value, error=0.0):
    assert abs(estimate.mean - value) < LIMIT * np.hypot(estimate.mcse, error)


@pytest.mark.parametrize(
    ("sample_size", "theta", "count", "demography"),
    [
        (2, 2.5, 3, Constant()),
        (38, 0.4, 0, Constant()),
        (20, 1, 2000, Constant()),
        (20, 5, 8, GROWTH),
    ],
)
def test_the_tmrca_given_s(sample_size, theta, count, demography):
    model = coalkit.Model(demography=demography, mutation=InfiniteSites(theta=theta))
    result = ENGINE.run(model, SiteCounts(sample_size=sample_size, segregating_sites=count), seed=1)
    law = theory.tmrca_given_sites(sample_size, theta, count, demography)
    assert_near(result.estimates["tmrca"], law.mean())
    assert result.estimates["tmrca"].sd == pytest.approx(law.std(), rel=0.08)


def test_the_likelihood_of_theta_given_s_is_its_law():
    """Its errors come from 20 batches, and 6 of them are passed once in 100,000 times."""
    model = coalkit.Model(
        mutation=InfiniteSites(theta_per_site=coalkit.LogUniform(lower=1e-4, upper=1))
    )
    result = ENGINE.run(model, SiteCounts(sample_size=30, segregating_sites=12, length=200), seed=1)
    (_, top, *_), (_, per_site, *_) = result.tables["maximum"].rows
    assert per_site == pytest.approx(top / 200)
    for theta, log_likelihood, error in result.tables["likelihood"].rows[::8]:
        exact = np.subtract(*(theory.segregating_sites(30, x).logpmf(12) for x in (theta, top)))
        assert abs(log_likelihood - exact) < 6 * error


def test_the_likelihood_of_theta_for_two_sequences_is_its_integral():
    data = coalkit.Alignment.from_sequences({"a": "A" * 40, "b": "A" * 34 + "CCGGTT"})
    model = coalkit.Model(mutation=JC69(theta=coalkit.Gamma(shape=2, mean=6)))
    result = MCMC(target_ess=10_000).run(model, data, seed=1)

    def log_likelihood(theta):
        def given_time(time):
            differ = 0.75 * -np.expm1(-4 / 3 * theta / 40 * time)
            return np.exp(-time) * scipy.stats.binom.pmf(6, 40, differ)

        return np.log(scipy.integrate.quad(given_time, 0, 60)[0])

    top = result.tables["maximum"].rows[0][1]
    for theta, found, error in result.tables["likelihood"].rows[::8]:
        assert abs(found - log_likelihood(theta) + log_likelihood(top)) < 6 * error


@pytest.mark.parametrize(
    ("num_carriers", "rate", "demography"),
    [(26, 0, Constant()), (1, 0.75, Constant()), (5, 1.5, GROWTH)],
)
def test_the_age_from_its_frequency_alone(num_carriers, rate, demography):
    event = UniqueEvent(num_carriers=num_carriers, rate=rate)
    model = coalkit.Model(demography=demography, unique_event=event)
    estimates = ENGINE.run(model, SiteCounts(sample_size=42), seed=1).estimates
    arguments = (42, num_carriers, rate, demography)
    assert_near(estimates["age"], theory.mutation_age(*arguments).mean())
    assert_near(estimates["tmrca"], theory.tmrca_given_mutation(*arguments).mean())
    if num_carriers > 1:
        assert_near(estimates["carrier_tmrca"], theory.carrier_tmrca(*arguments).mean())
    assert "theta" not in estimates


def test_without_sites_the_units_still_give_years():
    units = coalkit.Units(
        population_size=500, mutation_rate_per_generation=1e-3, generation_years=20
    )
    model = coalkit.Model(units=units, unique_event=UniqueEvent(num_carriers=2))
    years = ENGINE.run(model, SiteCounts(sample_size=5), seed=1).estimates["age_years"]
    assert_near(years, 500 * 20 * theory.mutation_age(5, 2).mean())


def test_the_age_given_the_sites_among_the_carriers():
    """The value is from a recursion and a Laplace inversion."""
    event = UniqueEvent(num_carriers=8, rate=1.0, segregating_sites=2)
    model = coalkit.Model(mutation=InfiniteSites(theta=3), unique_event=event)
    assert_near(ENGINE.run(model, SiteCounts(sample_size=30), seed=1).estimates["age"], 0.64003902)


def test_from_a_file_the_counts_give_what_rejection_does():
    event = UniqueEvent(carriers=("i", "j"), rate=coalkit.Uniform(lower=0, upper=3))
    mutation = InfiniteSites(theta=coalkit.Gamma(shape=3, mean=4))
    model = coalkit.Model(demography=GROWTH, mutation=mutation, unique_event=event)
    data = coalkit.read(SPECS / "data/ward_table3.tsv")
    found = attrs.evolve(ENGINE, given="segregating_sites").run(model, data, seed=1).estimates
    other = Rejection(draws=3000).run(model, data, seed=1).estimates
    for name in ("theta", "unique_event_rate", "tmrca", "age", "carrier_tmrca"):
        assert_near(found[name], other[name].mean, other[name].mcse)


@pytest.mark.parametrize(("rate", "age"), [(0, 1.378093828), (1.5, 0.8661492029)])
def test_the_age_from_three_sequences_is_that_by_quadrature(rate, age):
    rows = {"a": "ACGTACGTTACACCATGACT", "b": "ACGTACGCTACACCATGACT", "c": "ACATACGCTACACTATGACA"}
    mutation = F84(theta=2, kappa=10, frequencies=(0.3297, 0.3371, 0.112, 0.2212))
    model = coalkit.Model(
        mutation=mutation, unique_event=UniqueEvent(carriers=("a", "b"), rate=rate)
    )
    result = MCMC(target_ess=20_000).run(model, coalkit.Alignment.from_sequences(rows), seed=1)
    assert_near(result.estimates["age"], age)


def test_a_site_has_one_age_as_an_event_or_as_part_of_the_gene_tree():
    data = coalkit.read(SPECS / "data/ward_table3.tsv")
    model = coalkit.Model(mutation=InfiniteSites(theta=4.8, root="k"))
    in_tree = ENGINE.run(model, data, seed=1).estimates["age_16"]
    as_event = attrs.evolve(model, unique_event=UniqueEvent(site=16, state="C"))
    assert_near(ENGINE.run(as_event, data, seed=2).estimates["age"], in_tree.mean, in_tree.mcse)


def test_without_other_data_the_chance_of_one_origin_is_that_of_one_segregating_site():
    model = coalkit.Model(unique_event=UniqueEvent(num_carriers=4, rate=0.3))
    found = ENGINE.run(model, SiteCounts(sample_size=20), seed=1).statistics
    none, one = theory.segregating_sites(20, 0.3).pmf([0, 1])
    error = found["single_origin_probability_mcse"]
    assert abs(found["single_origin_probability"] - one / (1 - none)) < LIMIT * error < 0.03


def test_the_spec_of_tables_12_to_15_covers_the_simulated_truth():
    result = coalkit.run(
        SPECS / "dating/mcmc-tables12-15-free-rate.yaml", settings=["engine.target_ess=400"]
    )
    assert result.converged
    for name, truth in {"theta_per_site": 0.039, "tmrca": 2.248, "carrier_tmrca": 0.279}.items():
        assert (
            result.estimates[name].quantiles[0.025]
            < truth
            < result.estimates[name].quantiles[0.975]
        )
    np.testing.assert_allclose(result.draws["age_years"], result.draws["age"] * 600 * 20)
    assert any("sites 73, 202, 206 mutated more than once" in text for text in result.warnings)


@pytest.mark.parametrize(
    ("spec", "data"), [("like-yakima", "yakima"), ("like-nuu-chah-nulth", "nuu_chah_nulth")]
)
def test_the_simulated_files_are_what_their_specs_make(spec, data, tmp_path):
    coalkit.run(SPECS / f"simulate/{spec}.yaml").write(tmp_path / "out")
    made, kept = (tmp_path / "out/export-1.fasta", SPECS / f"data/simulated_{data}.fasta")
    assert made.read_text() == kept.read_text()


@pytest.mark.parametrize(
    ("mutation", "given"),
    [
        (JC69(), "haplotypes"),
        (InfiniteSites(), "haplotypes"),
        (InfiniteSites(), "segregating_sites"),
    ],
)
def test_carriers_that_the_sequences_contradict_are_refused(mutation, given):
    rows = {"a": "AAAAG", "b": "AAAAG", "c": "CCCAG", "d": "CCCAG"}
    model = coalkit.Model(mutation=mutation, unique_event=UniqueEvent(carriers=("a", "c")))
    with pytest.raises(coalkit.SpecError, match="contradict the carriers at sites 1, 2, 3:"):
        MCMC(given=given).run(model, coalkit.Alignment.from_sequences(rows))


@pytest.mark.parametrize(
    ("mutation", "counts", "message"),
    [
        (JC69(), {"segregating_sites": 3}, "needs mutation: infinite_sites"),
        (InfiniteSites(), {"segregating_sites": [1, 2]}, "not one for each region"),
        (InfiniteSites(), {"segregating_sites": 10**7}, "at most"),
    ],
)
def test_counts_that_cannot_be_used_are_refused(mutation, counts, message):
    with pytest.raises(coalkit.SpecError, match=message):
        MCMC().run(coalkit.Model(mutation=mutation), SiteCounts(sample_size=5, **counts))


def clades_of(genealogy):
    below = [
        {node} if node < genealogy.sample_size else set() for node in range(len(genealogy.times))
    ]
    for node in np.argsort(genealogy.times, kind="stable")[:-1]:
        assert genealogy.times[node] < genealogy.times[genealogy.parents[node]]
        below[genealogy.parents[node]] |= below[node]
    return set(map(frozenset, below))


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 999), st.frozensets(st.integers(0, 7), min_size=1, max_size=7))
def test_a_start_gains_the_carriers_clade_and_keeps_all_that_fit_it(seed, carriers):
    old = coalkit.Model().genealogy.sample(8, Constant(), 1, np.random.default_rng(seed))[0]
    fitting = {x for x in clades_of(old) if x <= carriers or x >= carriers or not x & carriers}
    assert fitting | {carriers} <= clades_of(with_clade(old, np.array(sorted(carriers))))
