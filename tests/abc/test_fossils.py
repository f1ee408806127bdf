"""The fossil model against its closed forms. A 4.5-sigma check has a false alarm in 150,000."""

from pathlib import Path

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import coalkit
from coalkit_plugins.fossils import FossilDistance, Fossils

SPECS = Path(__file__).parents[2] / "specs"
TABLE = SPECS / "data" / "primate_fossils.tsv"


def run(*settings):
    return coalkit.run(SPECS / "abc" / "table19.yaml", settings=settings, workers=1)


def test_the_species_alive_have_their_exact_mean():
    """Lines that die out add nothing today, so the mean given survival is known."""
    simulator = Fossils(gap=5, sampling_fraction=1, bases=(4.0, 9.0), intensities=(1, 0.5, 0))
    (record,) = simulator.simulate(coalkit.Model(), 2, None, 40_000, np.random.default_rng(1))
    alive = record.truths["living_species"]
    expected = simulator.expected_species(14) / simulator.survival_probability() ** 0.5
    assert abs(alive.mean() - expected) < 4.5 * alive.std() / 200
    assert not record.counts[:, 2].any()


def test_the_finds_have_their_exact_means_when_no_line_dies():
    law = {"turnover": 0.3, "growth_rate": 0.3, "initial_share": 1e-12, "sampling_fraction": 0.4}
    simulator = Fossils(gap=3.5, bases=(2.5, 6.0), intensities=(1, 0.5, 0.2), **law)
    (record,) = simulator.simulate(coalkit.Model(), 2, None, 40_000, np.random.default_rng(1))
    expected = 0.4 * simulator.expected_species_per_interval() * simulator.intensities
    assert (abs(record.counts.mean(0) - expected) < 4.5 * record.counts.std(0) / 200).all()


def test_guided_and_plain_rejection_agree():
    common = ("engine.tolerance=0.3", "engine.validations=0")
    guided = run(*common, "engine.simulations=3000")
    plain = run(*common, "engine.simulations=25000", "engine.method=rejection")
    for name, each in plain.estimates.items():
        other = guided.estimates[name]
        assert abs(each.mean - other.mean) < 4.5 * np.hypot(each.mcse, other.mcse) < 0.3 * each.sd
    first, second = (each.tables["simulations"].records[0] for each in (plain, guided))
    gap = first["acceptance_rate"] - second["acceptance_rate"]
    assert abs(gap) < 4.5 * np.hypot(first["se"], second["se"])


@pytest.mark.parametrize("method", ["guided", "rejection"])
def test_impossible_draws_are_counted_and_the_spec_repeats(method, tmp_path):
    growth = "engine.simulator.growth_rate={prior: uniform, lower: 0.2, upper: 0.6}"
    result = run(growth, "engine.simulations=1000", f"engine.method={method}", "engine.tolerance=1")
    assert 410 < result.tables["simulations"].records[0]["failed"] < 570
    result.write(tmp_path)
    assert coalkit.run(tmp_path / "spec.yaml").estimates == result.estimates


def test_the_engine_simulate_draws_the_simulators_own_priors():
    simulator = Fossils(bases=(1.0,), intensities=(1, 1), gap=coalkit.Uniform(lower=0, upper=4))
    engine = {"type": "simulate", "simulator": simulator, "sample_size": 2}
    draws = coalkit.run({"engine": engine | {"statistics": ["origin_my"]}}, seed=1).draws
    assert set(draws) == {"gap", "sampling_fraction", "origin_my"}
    np.testing.assert_allclose(draws["origin_my"], draws["gap"] + 1)


@given(st.lists(st.integers(0, 50), min_size=2, max_size=6).filter(any), st.integers(0, 4))
def test_a_multiple_of_the_record_is_as_far_as_its_total(counts, factor):
    observed = np.array(counts, float)
    (distance,) = FossilDistance().between(factor * observed[None], observed, None)
    assert distance == pytest.approx(abs(factor - 1) if factor else np.inf)


def test_a_table_as_a_spreadsheet_saves_it_reads_the_same(tmp_path):
    header, *rows = TABLE.read_text("utf-8").splitlines()[2:]
    text = "\r\n".join(["Base (My)".join(header.split("base_my")), *reversed(rows)])
    (tmp_path / "x.csv").write_text(text.replace("\t", ";").replace(".", ",").replace("NA", ""))
    clean, saved = (attrs.asdict(coalkit.read(x)) for x in (TABLE, tmp_path / "x.csv"))
    np.testing.assert_equal(saved | {"source": None}, clean | {"source": None})
    assert (clean["counts"].sum(), clean["bases"][-1]) == (474, 54.8)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("NA", "60", "unknown origin"),
        ("0.9", "0.15", "no length"),
        ("0.9", "old", r":5: base_my is 'old'"),
        ("\t19\t1.0", "\t19\t10", "from 0 to 1"),
        ("\t19\t1.0", "\t19\t0", "above 0"),
        ("\t19\t", "\t-19\t", "count is '-19'"),
        ("\tcount", "\tfinds", "headed count"),
    ],
)
def test_a_bad_table_names_its_fault(old, new, message, tmp_path):
    (tmp_path / "x.tsv").write_text(TABLE.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(coalkit.DataError, match=message):
        coalkit.read(tmp_path / "x.tsv")


def test_a_demography_is_refused_rather_than_ignored():
    with pytest.raises(coalkit.SpecError, match="whole model"):
        run("demography={type: exponential_growth, growth_rate: 1}")


@pytest.mark.parametrize("name", ["theta", "growth-or-not", "pcr", "rho"])
def test_the_other_examples_run(name):
    settings = ["engine.simulations=400", "engine.accept=0.3", "engine.validations=0"]
    result = coalkit.run(SPECS / "abc" / f"{name}.yaml", settings=settings, workers=1)
    assert result.estimates["theta"].sd > 0
