"""What people get wrong, and what they are told."""

import math
from pathlib import Path

import attrs
import numpy as np
import pytest
from click.testing import CliRunner

import coalkit
from coalkit.cli.main import main

plugin = attrs.frozen(kw_only=True)
SPEC = """
data: {sample_size: 20, segregating_sites: 5, length: 500}
mutation: {type: infinite_sites, theta: {prior: uniform, lower: 0, upper: 5}}
engine: {type: rejection, draws: 200}
seed: 1
"""
SITES = {"type": "infinite_sites", "theta": 1}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("spec.yaml").write_text(SPEC)
    Path("my sample.fas").write_text(">a\nAC\n>b\nAG\n")


def invoke(*arguments):
    done = CliRunner().invoke(main, arguments, catch_exceptions=False)
    return done.exit_code, " ".join(done.output.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("analyze", "spec.yaml"), "is a spec, not data. Use: coalkit run spec.yaml"),
        (("run", "my sample.fas"), "not a spec. Use: coalkit analyze 'my sample.fas'"),
        (("run", "."), "is a folder. Use: coalkit run spec.yaml"),
    ],
)
def test_the_wrong_file_gets_the_right_command(arguments, message):
    status, output = invoke(*arguments, "--out", "out")
    assert (status, Path("out").exists()) == (2, False)
    assert message in output


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("kappa=10", "one level down, as mutation.kappa."),
        ("generation_years=4", "or units.generation_years."),
        ("demography.onset=1", "expansion"),
        ("demography.growth_rate=3", "This is constant, which has no keys."),
        ("demography=growth", "Did you mean 'exponential_growth'?"),
        ("units={generation_years:4}", "with a space after the colon"),
        ("units.mutation_rate=1e-8", "or 'mutation_rate_per_site_per_year' or"),
        ("checks=growth", "Write [growth] for one item"),
        ("data=a.fasta", "Write {path: a.fasta}."),
    ],
)
def test_a_misplaced_key_is_shown_its_place(setting, message):
    status, output = invoke("check", "spec.yaml", "--set", setting)
    assert status == 2
    assert message in output


@pytest.mark.parametrize(
    ("rate", "warning"),
    [
        ("mutation_rate_per_site_per_year: 0.01", "fewer than were sampled"),
        ("mutation_rate_per_year: 1e-9", "million years old"),
        ("mutation_rate_per_site_per_year: 1e-8", None),
    ],
)
def test_a_rate_in_the_wrong_unit_is_doubted(rate, warning):
    result = coalkit.run("spec.yaml", settings=f"units={{{rate}, generation_years: 4}}", workers=1)
    assert [warning in each for each in result.warnings] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("onset", "is_doubted"),
    [("10000", True), ("{prior: uniform, lower: 0, upper: 1e4}", True), ("0.5", False)],
)
def test_a_time_in_years_is_doubted(onset, is_doubted):
    setting = f"demography={{type: expansion, ancestral_size: 0.1, onset: {onset}}}"
    output = invoke("check", "spec.yaml", "--set", setting)[1]
    assert ("If it is in years" in output) == is_doubted == ("Nothing looks wrong" not in output)


def test_the_screen_has_the_means_and_the_tables_that_the_texts_print(monkeypatch):
    monkeypatch.setattr(coalkit.Result, "write", lambda *_, **__: None)
    assert "95% interval mean ESS" in invoke("run", "spec.yaml", "--out", "a")[1]
    Path("theory.yaml").write_text("engine: theory")
    assert "1.8 " in invoke("run", "theory.yaml", "--out", "b")[1].replace("1.8000", "1.8")


@plugin
class InIndividuals(coalkit.Demography):
    def relative_size(self, time):
        return 1e4 + 0 * time


@plugin
class OneAtATime(coalkit.Demography):
    def relative_size(self, time):
        return math.exp(-time)


class Undecorated(coalkit.Demography):
    rate: float = coalkit.parameter(default=1.0)

    def relative_size(self, time):
        return np.exp(-self.rate * time)


@pytest.mark.parametrize(
    ("demography", "message"),
    [
        (InIndividuals(), "is 10000 at time 0, and must be 1"),
        (OneAtATime(), "fails on an array of times"),
        (Undecorated(), "put @attrs.frozen"),
        (OneAtATime, r"as in OneAtATime\(\)"),
    ],
)
def test_a_slip_in_a_demography_is_refused(demography, message):
    engine = {"type": "simulate", "sample_size": 3}
    with pytest.raises(coalkit.SpecError, match=message):
        coalkit.run({"demography": demography, "mutation": SITES, "engine": engine})


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (None, "Return a coalkit.Result"),
        (coalkit.Result(draws={"x": np.ones(9)}), "a row for each chain"),
        (coalkit.Result(draws={"x": np.ones((1, 9)), "y": np.ones((1, 8))}), "several shapes"),
        (coalkit.Result(estimates={"x": 1.0}), "not Estimates"),
        (coalkit.Result(warnings="Careful."), "a tuple"),
    ],
)
def test_a_slip_in_an_engine_is_named(returned, message):
    class Careless(coalkit.InferenceEngine):
        def refusal(self, model, data):
            return None

        def infer(self, model, data, execution):
            return returned

    with pytest.raises(coalkit.SpecError, match=f"Careless.infer returned .*{message}"):
        Careless().run(coalkit.Model(mutation=SITES))


@plugin
class NoRatio(coalkit.Proposal):
    def propose(self, state):
        state.height[state.root] *= 1.1


def test_a_proposal_must_return_its_hastings_ratio():
    engine = {"type": "mcmc", "proposals": [NoRatio()]}
    with pytest.raises(coalkit.SpecError, match=r"NoRatio\.propose returned nothing"):
        coalkit.run({"data": {"path": "my sample.fas"}, "mutation": "jc69", "engine": engine})


def test_a_notebook_cell_that_is_run_again_replaces_its_class(caplog):
    def cell():
        class Mine(InIndividuals):
            pass

        registry.add("mine", Mine)
        return Mine

    registry = coalkit.Registry()
    registry.announce()
    for _ in range(2):
        assert cell() is registry.look_up("demography", "mine")
    assert not caplog.text
    registry.add("mine", OneAtATime)
    assert "claimed by both" in caplog.text


@pytest.mark.parametrize("keys", [{"progress": True}, {"checkpoints": "folder"}], ids=str)
def test_a_plain_value_for_an_object_names_the_class(keys):
    with pytest.raises(coalkit.SpecError, match=f"coalkit.{next(iter(keys)).title()}"):
        coalkit.run({"engine": {"type": "simulate", "sample_size": 2}}, **keys)


def test_typed_sequences_of_unequal_lengths_are_refused():
    with pytest.raises(coalkit.DataError, match=r"not of \[2, 3\]"):
        coalkit.Alignment.from_sequences({"a": "AC", "b": "ACG"})
