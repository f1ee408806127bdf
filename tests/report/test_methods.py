"""Every run has a methods paragraph, and names and cites only what it used."""

from pathlib import Path

import attrs
import pytest

import coalkit
from coalkit.report.page import render_report
from results.toy_engine import FASTA, toy_result

WARD = {"path": Path(__file__).parents[2] / "specs/data/ward_table3.tsv", "length": 360}


def theory(name, **arguments):
    return {"type": "theory", "quantities": [name], "arguments": {"sample_size": 5} | arguments}


@pytest.mark.parametrize(
    ("spec", "named", "unnamed"),
    [
        ({"engine": theory("tmrca")}, ["Kingman", "constant"], ["HKY", "hky", "Favaro"]),
        (
            {"engine": theory("extra_lineages", time=1, num_extra=2) | {"theta": 2}},
            ["the laws of non-mutant lineages (Favaro et al. 2019)", "theta = 2"],
            ["hky", "The demography"],
        ),
        (
            {"data": WARD, "engine": {"type": "summary", "simulations": 0}},
            ["55 gene copies of 360 sites, with 18 segregating sites", "(Tajima 1989)"],
            ["hky", "Kingman JFC"],
        ),
        (
            {
                "data": {"sample_size": 5, "segregating_sites": 1},
                "mutation": {"type": "infinite_sites", "theta": coalkit.Exponential(mean=2)},
                "checks": ["growth"],
                "engine": {"type": "rejection", "draws": 100},
            },
            ["theta ~ exponential (mean = 2)", "100 draws are independent", "1 segregating site."],
            ["bridge sampling", "Vehtari"],
        ),
        (
            {"data": {"sample_size": 5}, "engine": {"type": "rejection", "draws": 100}},
            ["The sample had 5 gene copies."],
            ["HKY", "hky"],
        ),
    ],
)
def test_a_run_names_and_cites_only_what_it_used(spec, named, unnamed):
    result = attrs.evolve(coalkit.run(spec, seed=1, workers=1), figures={}, draws={})
    for text in (result.methods_text(), render_report(result)):
        assert [each for each in named if each not in text] == []
        assert [each for each in [*unnamed, "Converged"] if each in text] == []


def test_chains_get_their_paragraph_in_a_file(tmp_path):
    (tmp_path / "sample.fasta").write_text(FASTA)
    result = toy_result(path=tmp_path / "sample.fasta")
    attrs.evolve(result, draws={}, figures={}, genealogies=None).write(tmp_path / "out")
    paragraph, *references = (tmp_path / "out/methods.txt").read_text("utf-8").split("\n\n")
    assert "the toy engine (Toy 2000)" in paragraph
    assert "(Vehtari et al. 2021)" in paragraph
    assert str(tmp_path) not in paragraph
    assert "Toy A (2000). Made-up draws." in references
    assert "<strong>Converged." in (tmp_path / "out/report.html").read_text("utf-8")
    assert "DID NOT CONVERGE" in attrs.evolve(result, converged=False).methods_text()


def test_data_of_a_plugins_own_kind_are_not_described():
    result = coalkit.run({"engine": theory("tmrca")})
    fossils = coalkit.read(WARD["path"].with_name("primate_fossils.tsv"))
    result = attrs.evolve(result, provenance=attrs.evolve(result.provenance, data=fossils))
    assert "gene copies" not in result.methods_text()
