"""Every built-in component passes the check of its kind.

Proposals take theirs in test_joint_distribution.py. In all there are under 1,000 comparisons, each
with a false-alarm rate of 1e-6.
"""

import pytest

import coalkit
from catalogue import SITES, example, names
from coalkit import testing


def each(kind):
    return pytest.mark.parametrize("name", names(kind))


@each("demography")
def test_demographies(name):
    testing.check(example("demography", name))


@each("genealogy")
def test_generators(name):
    generator, growth = example("genealogy", name), example("demography", "expansion")
    testing.check(generator, None if generator.refusal(5, growth) else growth, replicates=2_000)


@each("mutation")
def test_mutation_models(name):
    testing.check(example("mutation", name), replicates=1_000)


@pytest.mark.parametrize(
    ("kind", "name"), [(x, y) for x in ("prior", "site_rates") for y in names(x)]
)
def test_priors_and_site_rates(kind, name):
    testing.check(example(kind, name))


TWO_LOCI = {
    "genealogy": example("genealogy", "two_locus"),
    "mutation": example("mutation", "two_locus"),
}
DRIFT = {"mutation": {"type": "two_allele", "theta": 0}}
MODELS = [
    ({"mutation": SITES}, None),
    ({"mutation": example("mutation", "hky")}, None),
    ({"mutation": "stepwise"}, None),
    ({"mutation": "two_allele"}, None),
    ({"mutation": "infinite_alleles"}, None),
    (
        {
            "mutation": SITES | {"theta": 20},
            "genealogy": {"type": "arg", "rho": 3, "whole_ancestors": True},
        },
        None,
    ),
    (TWO_LOCI | {"genealogy": {"type": "two_locus", "rho": 1, "whole_graph": True}}, None),
    (DRIFT, example("simulator", "drift")),
    ({}, example("simulator", "fossils")),
]


@each("simulator")
def test_simulators(name):
    special = {
        "drift": DRIFT,
        "two_locus_urn": TWO_LOCI,
        "hoppe_urn": {"mutation": "infinite_alleles"},
    }
    testing.check(
        example("simulator", name), coalkit.Model(**special.get(name, {"mutation": SITES}))
    )


@each("statistic")
def test_statistics(name):
    reasons = []
    for parts, simulator in MODELS:
        try:
            testing.check(example("statistic", name), coalkit.Model(**parts), simulator=simulator)
        except coalkit.UndefinedError as error:
            reasons.append(str(error))
    # No built-in simulator has populations.
    assert len(reasons) < len(MODELS) or name == "fst", reasons
