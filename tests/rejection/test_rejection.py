"""The rejection engine against exact laws.

Each mean is held to 4.5 standard errors, and the file checks about 100: a false alarm in 1,500
seeds.
"""

import math
from pathlib import Path

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import coalkit
from coalkit import Model, SiteCounts, SpecError, UniqueEvent, theory
from coalkit_plugins.demography import Constant, ExponentialGrowth
from coalkit_plugins.genealogy import Kingman
from coalkit_plugins.mutation import InfiniteSites
from coalkit_plugins.rejection import Region, Regions, Rejection

SPECS = Path(__file__).parents[2] / "specs" / "dating"
GROWTH = ExponentialGrowth(growth_rate=4)


@attrs.frozen(kw_only=True)
class Opaque(Kingman):
    """Kingman's law, known only by its samples."""

    def sample(self, sample_size, demography, count, rng):
        return Kingman().sample(sample_size, demography, count, rng)


GENERATORS = pytest.mark.parametrize("genealogy", [Kingman(), Opaque()], ids=["times", "whole"])
DEMOGRAPHIES = pytest.mark.parametrize("demography", [Constant(), GROWTH], ids=["same", "grown"])


def run(model, sample_size, sites=None, **engine):
    data = SiteCounts(sample_size=sample_size, segregating_sites=sites)
    return Rejection(**{"draws": 20_000} | engine).run(model, data, seed=1, workers=1)


def assert_mean(estimate, mean, error=0.0):
    assert abs(estimate.mean - mean) < 4.5 * math.hypot(estimate.mcse, error)


def assert_follows(result, name, law):
    assert_mean(result.estimates[name], law.mean())
    levels = np.array([0.05, 0.5, 0.95])
    below = (result.draws[name][0][:, None] < law.ppf(levels)).mean(axis=0)
    assert abs(below - levels).max() < 4.5 * 0.5 / math.sqrt(result.draws[name].size)


def log_probability(result):
    table = result.tables["trials"]
    row = dict(zip(table.columns, table.rows[0], strict=True))
    return row["log_probability"], row["se"]


@pytest.mark.parametrize(
    ("name", "quantity", "mean", "error"),
    [
        ("table7-constant", "tmrca_years", 312_308, 0),
        ("table7-expansion", "tmrca_years", 356_867, 0),
        ("table8-vague-rate", "tmrca_years", 629_840, 0),
        ("table8-sharp-rate", "tmrca_years", 253_966, 0),
        ("table9-vague-rate", "tmrca_years", 304_460, 230),
        ("table9-sharp-rate", "tmrca_years", 181_410, 96),
        ("table10b", "tmrca_years", 87_286, 0),
        ("table10c", "tmrca_years", 125_169, 0),
        ("table10d", "tmrca_years", 79_965, 0),
        ("table10e", "tmrca_years", 117_400, 0),
        ("table10f", "tmrca_years", 150_425, 0),
        ("table10-population", "population_tmrca_years", 158_167, 0),
        ("mutation-age", "age", 1.0052, 0),
        ("regions", "tmrca", 1.81491, 0),
    ],
)
def test_the_specs_give_the_exact_means_of_the_published_tables(name, quantity, mean, error):
    assert_mean(coalkit.run(SPECS / f"{name}.yaml", workers=1).estimates[quantity], mean, error)


@GENERATORS
@DEMOGRAPHIES
@pytest.mark.parametrize("weighted", [False, True])
def test_the_tmrca_given_sites(genealogy, demography, weighted):
    model = Model(genealogy=genealogy, demography=demography, mutation=InfiniteSites(theta=5))
    result = run(model, 20, 8, weighted=weighted)
    assert_follows(result, "tmrca", theory.tmrca_given_sites(20, 5, 8, demography))
    found, error = log_probability(result)
    assert abs(found - theory.segregating_sites(20, 5, demography).logpmf(8)) < 4.5 * error


@attrs.frozen(kw_only=True)
class StrangersGrowth(coalkit.Demography):
    speed: float = coalkit.parameter(above=0)

    def relative_size(self, time):
        return np.exp(-self.speed * time)


@pytest.mark.parametrize(
    ("genealogy", "make", "draws"),
    [
        (Kingman(), lambda prior: ExponentialGrowth(growth_rate=prior), 50_000),
        (Opaque(), lambda prior: ExponentialGrowth(growth_rate=prior), 1_500),
        (Kingman(), lambda prior: StrangersGrowth(speed=prior), 5_000),
    ],
)
def test_a_prior_on_growth_is_updated_by_the_sites(genealogy, make, draws):
    prior = coalkit.Uniform(lower=0, upper=6)
    model = Model(genealogy=genealogy, demography=make(prior), mutation=InfiniteSites(theta=6))
    points, weights = np.polynomial.legendre.leggauss(12)
    rates = 3 * (points + 1)
    laws = [theory.segregating_sites(6, 6, ExponentialGrowth(growth_rate=x)) for x in rates]
    mean = np.average(rates, weights=weights * [law.pmf(9) for law in laws])
    assert mean < 2.4
    assert_mean(run(model, 6, 9, draws=draws).estimates[model.unknowns[0].name], mean)


@GENERATORS
@pytest.mark.parametrize(
    ("demography", "rate", "num_carriers"),
    [(Constant(), 0, 1), (Constant(), 1.5, 3), (Constant(), 0, 9), (GROWTH, 0, 3)],
)
def test_the_age_of_a_mutation_from_its_frequency(genealogy, demography, rate, num_carriers):
    event = UniqueEvent(num_carriers=num_carriers, rate=rate)
    model = Model(genealogy=genealogy, demography=demography, unique_event=event)
    result = run(model, 10, draws=10_000)
    assert_follows(result, "age", theory.mutation_age(10, num_carriers, rate, demography))
    assert "theta" not in result.estimates
    if num_carriers > 1 and demography.is_constant:
        assert_follows(result, "carrier_tmrca", theory.carrier_tmrca(10, num_carriers, rate))
        assert_follows(result, "tmrca", theory.tmrca_given_mutation(10, num_carriers, rate))


def test_a_prior_on_the_rate_of_the_event():
    event = UniqueEvent(num_carriers=3, rate=coalkit.Uniform(lower=0, upper=4))
    points, weights = np.polynomial.legendre.leggauss(20)
    rates = 2 * (points + 1)
    weights = weights * [math.exp(theory.log_unique_event_probability(10, 3, x)) for x in rates]
    ages = [theory.mutation_age(10, 3, rate).mean() for rate in rates]
    estimates = run(Model(unique_event=event), 10).estimates
    assert_mean(estimates["unique_event_rate"], np.average(rates, weights=weights))
    assert_mean(estimates["age"], np.average(ages, weights=weights))


@GENERATORS
def test_the_age_given_variation_among_the_carriers(genealogy):
    event = UniqueEvent(num_carriers=8, segregating_sites=2, rate=1.0)
    model = Model(genealogy=genealogy, mutation=InfiniteSites(theta=3), unique_event=event)
    assert_mean(run(model, 30, draws=5_000).estimates["age"], 0.640039)


def test_both_kinds_of_trial_agree_on_everything_at_once():
    event = UniqueEvent(num_carriers=3, segregating_sites=2, rate=0.5)
    model = Model(demography=GROWTH, mutation=InfiniteSites(theta=6), unique_event=event)
    times, whole = (
        run(attrs.evolve(model, genealogy=each), 7, 5, population=15, draws=10_000).estimates
        for each in (Kingman(), Opaque())
    )
    assert times.keys() == whole.keys()
    for name, estimate in times.items():
        assert_mean(estimate, whole[name].mean, whole[name].mcse)


@pytest.mark.parametrize(
    ("genealogy", "size", "population"),
    [(Kingman(), 5, 5), (Kingman(), 3, 12), (Opaque(), 3, 12), (Kingman(), 40, 10**8)],
)
def test_without_data_the_population_keeps_its_prior(genealogy, size, population):
    result = run(Model(genealogy=genealogy), size, population=population)
    assert_follows(result, "population_tmrca", theory.tmrca(min(population, 10_000)))
    shared = theory.shared_mrca_probability(min(population, 10**7), size)
    estimate = result.estimates["shares_mrca"]
    assert abs(estimate.mean - shared) <= 4.5 * estimate.mcse + 1e-9
    assert (result.draws["population_tmrca"] >= result.draws["tmrca"]).all()


def test_regions_with_known_rates_count_only_by_their_totals():
    regions = [Region(theta=1), Region(mutation_rate={"per_generation": 2e-3})]
    model = Model(mutation=Regions(regions=regions), units=coalkit.Units(population_size=500))
    assert_follows(run(model, 10, (1, 6)), "tmrca", theory.tmrca_given_sites(10, 3, 7))


def test_a_prior_on_one_regions_rate_is_updated_by_its_own_sites():
    rate = {"per_generation": coalkit.Gamma(shape=2, mean=1e-3)}
    regions = Regions(regions=[Region(mutation_rate=rate), Region(theta=2)])
    model = Model(mutation=regions, units=coalkit.Units(population_size=500))
    points, weights = np.polynomial.laguerre.laggauss(40)
    thetas = points / 2
    totals = [theory.segregating_sites(10, theta + 2).pmf(7) for theta in thetas]
    weights = weights * thetas * totals * thetas**6 / (thetas + 2) ** 7
    estimate = run(model, 10, (6, 1)).estimates["mutation_rate_per_generation"]
    assert_mean(estimate, np.average(thetas, weights=weights) / 1000)


def test_steps_at_fixed_years_follow_each_draw_of_n():
    """One step at 50,000 years is an expansion that is not gradual."""

    def infer(history):
        changes = [f"demography={history}", "engine.draws=2000"]
        return coalkit.run(SPECS / "table9-vague-rate.yaml", settings=changes).draws["tmrca_years"]

    steps = infer("{type: piecewise_constant, times: {years: [5e4]}, sizes: [1e-4]}")
    jump = infer("{type: expansion, onset: {years: 5e4}, ancestral_size: 1e-4, gradual: false}")
    assert steps == pytest.approx(jump)


@pytest.mark.parametrize(("root", "mean"), [("e0", 1.26636226), ("unknown", 1.27552008)])
def test_the_tmrca_given_whole_haplotypes(root, mean):
    types = {"a": "CAAA", "b": "CCAA", "c": "AACA", "d": "AACC", "e": "AAAA"}
    copies = {f"{name}{i}": types[name] for name in types for i in range(1 + (name in "ad"))}
    model = Model(mutation=InfiniteSites(theta=2, root=root))
    engine = Rejection(given="haplotypes", draws=1_500)
    result = engine.run(model, coalkit.Alignment.from_sequences(copies), seed=1, workers=1)
    assert_mean(result.estimates["tmrca"], mean)


SEQUENCES = {"a": "TTAAAANA", "b": "TAAAAAAA", "c": "TAACAAAA", "d": "AAAAAAAG", "e": "AAAAACAG"}


@pytest.mark.parametrize(
    ("event", "typed", "sites"),
    [
        (None, None, 5),
        ({"carriers": list("abc")}, {"num_carriers": 3, "segregating_sites": 2}, 5),
    ],
)
def test_a_file_gives_the_draws_of_its_counts_at_the_sites_without_gaps(event, typed, sites):
    data, engine = coalkit.Alignment.from_sequences(SEQUENCES), Rejection(draws=500)
    read = engine.run(Model(mutation=InfiniteSites(theta=4), unique_event=event), data, seed=1)
    counted = run(Model(mutation=InfiniteSites(theta=3.5), unique_event=typed), 5, sites, draws=500)
    assert read.draws["tmrca"] == pytest.approx(counted.draws["tmrca"])


def test_a_files_sites_are_divided_among_regions_and_the_events_own_is_left_out():
    regions = Regions(regions=[Region(theta=1, end=4), Region(theta=2)])
    model = Model(mutation=regions, unique_event=UniqueEvent(site=1, state="T"))
    result = Rejection(draws=50).run(model, coalkit.Alignment.from_sequences(SEQUENCES), seed=1)
    assert "2 + 0 sites that vary among its carriers; 0 + 2 other sites" in result.notes[-1]


def test_carriers_that_the_sequences_contradict():
    model = Model(mutation=InfiniteSites(theta=4), unique_event=UniqueEvent(carriers=["a", "d"]))
    with pytest.raises(SpecError, match="contradict these carriers: the sites at 1, 8 vary"):
        Rejection().run(model, coalkit.Alignment.from_sequences(SEQUENCES))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (["data.segregating_sites=400"], r"0 of the first .* have 400 .* expects [01] to 1\d\."),
        (["engine.max_trials=1e5"], r"set engine.draws to 20\d\d\d,"),
        (["mutation=hky"], "Set mutation: infinite_sites"),
        (["data.segregating_sites=[1, 2]"], "2 counts, and the mutation model has 1"),
        (["engine.population=4"], "larger than engine.population"),
        (["engine.given=haplotypes"], "need a data file"),
        (["units.population_size={prior: log_uniform, lower: 0, upper: 9}"], "improper"),
        (["units.population_size={prior: normal, mean: 9, sd: 1}"], "must be above 0"),
        (["unique_event={num_carriers: 5}"], "5 of the 5"),
        (["unique_event={num_carriers: 3, segregating_sites: 4}"], "exceeds data.segregating"),
        (["units={population_size: 9}", "mutation={type: infinite_sites, theta: 0}"], "θ = 0"),
        (["units={population_size: 9, mutation_rate_per_site_per_generation: 1e-3}"], "length"),
        (["genealogy={type: arg, rho: 1}", "engine.population=9"], "one genealogy"),
    ],
)
def test_what_cannot_run_is_refused_with_the_fix(changes, message):
    with pytest.raises(SpecError, match=message):
        coalkit.run(SPECS / "table10b.yaml", settings=changes, workers=1)


def test_weights_that_are_worth_few_draws_do_not_pass_for_converged():
    result = run(Model(mutation=InfiniteSites(theta=1)), 10, 60, weighted=True)
    assert not result.converged
    assert "too few to trust" in result.warnings[0]


def test_recombination_leaves_theta_less_uncertain():
    def infer(genealogy):
        mutation = InfiniteSites(theta=coalkit.Uniform(lower=0, upper=60))
        return run(Model(genealogy=genealogy, mutation=mutation), 5, 20, draws=1_000).estimates

    linked, free = infer({"type": "arg", "rho": 0}), infer({"type": "arg", "rho": 20})
    thetas = np.linspace(0, 60, 121)[1:]
    chances = [theory.segregating_sites(5, theta).pmf(20) for theta in thetas]
    assert_mean(linked["theta"], np.average(thetas, weights=chances))
    assert free["theta"].sd < 0.7 * linked["theta"].sd


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(2, 30), st.data(), st.sampled_from([Constant(), GROWTH]))
def test_a_mutation_lies_between_its_carriers_ancestor_and_the_samples(size, data, demography):
    event = UniqueEvent(num_carriers=data.draw(st.integers(1, size - 1)))
    draws = run(Model(demography=demography, unique_event=event), size, draws=200).draws
    assert (draws["carrier_tmrca"] < draws["age"]).all()
    assert (draws["age"] < draws["tmrca"]).all()
    assert (2 * draws["tmrca"] <= draws["total_length"]).all()


def test_a_result_is_written_and_its_spec_repeats_it(tmp_path):
    result = coalkit.run(SPECS / "table9-vague-rate.yaml", settings=["engine.draws=500"])
    result.write(tmp_path / "out")
    again = coalkit.run(tmp_path / "out" / "spec.yaml")
    assert np.array_equal(again.draws["tmrca_years"], result.draws["tmrca_years"])
