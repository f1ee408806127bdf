"""Histories of size from tables and demes files."""

import demes
import msprime
import numpy as np
import pytest

import coalkit
from coalkit_plugins.demography import Constant, Deme, PiecewiseConstant, SizeTable

STEPS = PiecewiseConstant(times=(0.02, 0.05), sizes=(0.075, 0.5))


def table(tmp_path, text, **settings):
    (tmp_path / "sizes.csv").write_text(text, "utf-8")
    return SizeTable(path=tmp_path / "sizes.csv", **settings).adapted_to(None)


@pytest.mark.parametrize(
    "text",
    [
        "generations,diploid_individuals\n0,20000\n800,1500\n2000,10000\n",
        "\ufeffGene copies\tid\tYears\r\n4e4\tx\t0\r\n3 000\t\t20000\r\n\r\n20000\ty\t5E+04\r\n",
        "Sizes\n\nTime;Relative size\n0;1\n0,02;0,075\n0,05;0,5\n",
        "time relative_size\n0 2\n0.02 0.15\n0.05 1\n",
    ],
)
def test_one_history_in_several_tables(tmp_path, text):
    assert table(tmp_path, text, generation_years=25) == STEPS


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("generations,size\n0,5\n", "headed relative_size or gene_copies"),
        ("time,gene_copies\n0,5\n", "unit of time is unclear"),
        ("generations,relative_size\n0,1\n", "need N"),
        ("years,gene_copies\n0,5\n", "generation_years"),
        ("time,relative_size\n1,1\n", "csv:2: the first time must be 0"),
        ("time,relative_size\n0,1\n2,1\n1,3\n", "csv:4: the times must rise"),
        ("time,relative_size\n0,1\n2,0\n", "csv:3: the size must be above 0"),
        ("time,relative_size\n0,1\n2,NA\n", "csv:3: relative_size is 'NA'"),
        ("time,relative_size\n0,1\n#REF!,2\n3,4\n", "csv:3: this row starts with a spread"),
        ("generations\tgene_copies\n0\t900\n5\t1,500\n", "csv:3: gene_copies is '1,500'"),
    ],
)
def test_a_bad_table_is_named(tmp_path, text, problem):
    with pytest.raises(coalkit.CoalkitError, match=problem):
        table(tmp_path, text)


SPLIT = """
time_units: years
generation_time: 10
demes:
  - name: A
    epochs: [{start_size: 300, end_time: 9000}, {end_size: 900, end_time: 0}]
  - name: B
    ancestors: [A]
    start_time: 4000
    epochs: [{start_size: 50, end_time: 3000}, {start_size: 100, end_size: 1000}]
"""


def deme(tmp_path, text, name="B"):
    (tmp_path / "model.yaml").write_text(text, "utf-8")
    return Deme(path=tmp_path / "model.yaml", deme=name)


@pytest.mark.parametrize("more", ["", "migrations: [{source: B, dest: A, rate: 0.01}]"])
def test_a_deme_and_its_ancestor_have_msprimes_rates_of_coalescence(tmp_path, more):
    generations = np.array([0, 100, 290, 350, 450, 800, 1000])
    peer = msprime.Demography.from_demes(demes.loads(SPLIT + more)).debug()
    rates, _ = peer.coalescence_rate_trajectory(generations, {"B": 2}, double_step_validation=False)
    sizes = deme(tmp_path, SPLIT + more).relative_size(generations / 2000)
    np.testing.assert_allclose(2000 * sizes, 1 / rates, rtol=1e-9)


def test_a_linear_change_and_a_constant_size(tmp_path):
    text = "time_units: generations\ndemes: [{name: B, epochs: [%s]}]"
    linear = "{start_size: 10, end_time: 200}, {end_size: 1000, size_function: linear}"
    times = np.linspace(0, 0.1, 1001)
    sizes = deme(tmp_path, text % linear, None).relative_size(times)
    np.testing.assert_allclose(sizes, 1 - 9.9 * times, rtol=1.3e-5)
    assert deme(tmp_path, text % "{start_size: 7}").adapted_to(None) == Constant()


@pytest.mark.parametrize(
    ("text", "name", "problem"),
    [
        (SPLIT + "migrations: [{demes: [A, B], rate: 0.01}]", "B", "B receives migrants from A"),
        (SPLIT + "pulses: [{sources: [B], dest: A, time: 9, proportions: [0.1]}]", "A", "from B"),
        (
            SPLIT + "  - {name: C, ancestors: [A, B], proportions: [0.5, 0.5], start_time: 9, "
            "epochs: [{start_size: 5}]}",
            "C",
            "C is a mixture of A and B",
        ),
        (SPLIT + "defaults: {epoch: {selfing_rate: 0.5}}", "B", "selfing"),
        (SPLIT, None, "Use one of: A, B"),
        (
            "a0: &0 [1]" + "".join(f"\na{i + 1}: &{i + 1} [*{i}, *{i}]" for i in range(60)),
            "B",
            "alias",
        ),
        ("demes: 3", "B", "not a valid demes file"),
    ],
)
def test_what_cannot_be_honoured_is_refused(tmp_path, text, name, problem):
    with pytest.raises(coalkit.CoalkitError, match=problem):
        deme(tmp_path, text, name).adapted_to(None)


def test_the_path_is_relative_to_the_spec_and_the_stored_spec_needs_no_file(tmp_path):
    (tmp_path / "model.yaml").write_text(SPLIT)
    (tmp_path / "spec.yaml").write_text(
        "demography: {type: demes, path: model.yaml, deme: B}\n"
        "mutation: {type: infinite_sites, theta: 1}\n"
        "engine: {type: simulate, sample_size: 5, replicates: 20}\n"
    )
    first = coalkit.run(tmp_path / "spec.yaml")
    first.write(tmp_path / "out")
    (tmp_path / "model.yaml").unlink()
    again = coalkit.run(tmp_path / "out" / "spec.yaml")
    np.testing.assert_array_equal(again.draws["tmrca"], first.draws["tmrca"])
