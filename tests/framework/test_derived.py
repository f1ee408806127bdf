"""θ from N and μ, times in years, typed counts, and the carriers of a unique event."""

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import coalkit
from coalkit import InUnits, Model, SpecError, UniqueEvent, Units
from coalkit_plugins.demography import ExponentialGrowth
from coalkit_plugins.mutation import HKY, InfiniteSites

SIZE = coalkit.LogNormal(log_mean=9, log_sd=1)
RATE = coalkit.Gamma(shape=2, mean=3e-4)


@attrs.frozen(kw_only=True)
class Steps(coalkit.Demography):
    times: tuple[float, ...] = coalkit.setting(above=0, dimension="time")

    def relative_size(self, time):
        return 0.5 ** np.searchsorted(self.times, time)


def test_each_draw_of_n_and_mu_gives_its_own_theta_and_times():
    units = Units(population_size=SIZE, mutation_rate_per_generation=RATE, generation_years=20)
    demography = Steps(times=InUnits(years=[1e3, 5e4]))
    model = Model(demography=demography, mutation=InfiniteSites(), units=units)
    assert [x.name for x in model.unknowns] == ["mutation_rate_per_generation", "population_size"]
    draws = model.draw_batch(np.random.default_rng(1), 5)
    columns = draws.columns({"tmrca": np.full(5, 2.0)})
    size, rate = columns["population_size"], columns["mutation_rate_per_generation"]
    assert len(set(size)) == 5
    assert columns["theta"] == pytest.approx(2 * size * rate)
    assert columns["tmrca_years"] == pytest.approx(40 * size)
    for row, each in enumerate(draws.models()):
        assert not each.is_derived
        assert each.mutation.theta == pytest.approx(2 * size[row] * rate[row])
        assert each.demography.times == pytest.approx((50 / size[row], 2500 / size[row]))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.floats(10, 1e8), st.floats(1e-10, 1e-5), st.floats(0.1, 40), st.integers(1, 10**6))
def test_every_way_to_state_a_model_settles_alike(size, rate, years, length):
    theta, growth = 2 * size * rate * length, ExponentialGrowth(growth_rate=InUnits(per_year=1e-4))
    rates = {
        "mutation_rate_per_site_per_generation": rate,
        "mutation_rate_per_site_per_year": rate / years,
        "mutation_rate_per_generation": rate * length,
        "mutation_rate_per_year": rate * length / years,
    }
    ways = [(InfiniteSites(theta=theta), {"population_size": size})]
    for key, value in rates.items():
        ways += [(InfiniteSites(theta=theta), {key: value})]
        ways += [(HKY(), {key: value, "population_size": size})]
    for mutation, keys in ways:
        units = Units(generation_years=years, **keys)
        plain = Model(demography=growth, mutation=mutation, units=units).settled(length)
        assert plain.mutation.theta == pytest.approx(theta)
        assert plain.demography.growth_rate == pytest.approx(1e-4 * size * years)
        one, rng = np.ones(1), np.random.default_rng(0)
        found = plain.units.convert(one * theta / length, {"x": one}, {}, rng, theta=one * theta)
        assert found["x_years"] == pytest.approx(size * years)
        assert found["population_size"] == pytest.approx(size)


THEORY = {
    "mutation": "infinite_sites",
    "units": {"population_size": 5000, "mutation_rate_per_generation": 2e-4},
    "engine": {
        "type": "theory",
        "quantities": ["segregating_sites"],
        "arguments": {"sample_size": 2},
    },
}


def test_any_engine_runs_fixed_n_and_mu_and_the_spec_repeats():
    result = coalkit.run(THEORY)
    assert result.estimates["segregating_sites"].mean == pytest.approx(2.0)
    content = coalkit.Spec.of(result.provenance).content()
    assert "theta" not in content["mutation"]
    assert coalkit.run(content).estimates["segregating_sites"].mean == pytest.approx(2.0)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("units.population_size={prior: gamma, shape: 5, mean: 5000}", "depends on a prior"),
        ("mutation={type: infinite_sites, theta: 3}", "mutation.theta: units gives θ"),
        ("demography={type: exponential_growth, growth_rate: {per_year: 1}}", "generation_years"),
        ("demography={type: exponential_growth, growth_rate: {years: 1}}", "per_year"),
        ("demography={type: exponential_growth, growth_rate: {per_generation: -1}}", "at least 0"),
        ("units={population_size: 9, mutation_rate_per_year: 1e-3}", "Give generation_years"),
        ("units={generation_years: 20}", "give exactly one"),
        ("data={segregating_sites: 3}", "data.path: this key is required"),
        ("data={path: x.fasta, sample_size: 3}", "the file gives this"),
        ("data={sample_size: 3, pool: true}", "describes a file"),
        ("data={sample_size: 3, segregating_sites: [2, 2], length: 3}", "more than length"),
        ("unique_event={num_carriers: 1}", "needs a sample"),
    ],
)
def test_what_cannot_be_honoured_is_refused(setting, message):
    with pytest.raises(SpecError, match=message):
        coalkit.run(THEORY, settings=[setting])


DATA = coalkit.Alignment.from_sequences({"a": "ACGA", "b": "ATGC", "c": "ATNG", "d": "ACTT"})


def test_an_engine_that_cannot_date_a_mutation_says_so():
    spec = {"data": {"path": "specs/data/ward_table3.tsv"}, "engine": "summary"}
    name = coalkit.read(spec["data"]["path"]).names[0]
    with pytest.raises(SpecError, match="cannot date a mutation"):
        coalkit.run(spec | {"unique_event": {"carriers": [name]}})


def test_carriers_by_name_and_by_site():
    assert UniqueEvent(carriers=["c", "b"]).split(DATA)[0].tolist() == [1, 2]
    rows, rest = UniqueEvent(site=2, state="t").split(DATA)
    assert (rows.tolist(), rest.length, rest.site_positions.tolist()) == ([1, 2], 3, [1, 3, 4])
    rooted = attrs.evolve(DATA, ancestral=DATA.codes[1])
    assert UniqueEvent(site=2).split(rooted)[0].tolist() == [0, 3]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"carriers": ["a", "bb"]}, "Did you mean 'b'"),
        ({"carriers": list("abcd")}, "4 of the 4"),
        ({"carriers": []}, "0 of the 4"),
        ({"site": 1}, "has A there"),
        ({"site": 2}, "no outgroup"),
        ({"site": 2, "state": "G"}, "Give one of: C, T"),
        ({"site": 3}, "c has no plain state"),
        ({"site": 5}, "no sites at position 5"),
        ({"num_carriers": 2}, "carriers or site with a data file"),
    ],
)
def test_carriers_that_make_no_sense_are_refused(keys, message):
    with pytest.raises(SpecError, match=message):
        UniqueEvent(**keys).split(DATA)


def test_counts_cover_the_complete_sites():
    counts = coalkit.SiteCounts.of(DATA)
    assert (counts.sample_size, counts.segregating_sites, counts.share_used) == (4, (2,), 0.75)
