"""Rejection, the gene-tree engines and MCMC agree where their models coincide.

Each pair of means is held to 4.5 standard errors, which must be under 2.5% of the mean. The file
checks about 80: a false alarm in 1,800 seeds.
"""

import itertools
import math

import attrs
import pytest

import coalkit
from coalkit import Alignment, Model, SiteCounts, UniqueEvent, theory
from coalkit_plugins.demography import Constant, ExponentialGrowth
from coalkit_plugins.mutation import JC69, InfiniteSites

GROWTH = ExponentialGrowth(growth_rate=2)
THETA = coalkit.Gamma(shape=4, mean=2)
# The last sequence is the ancestral one. Only the first three carry the mutation at site 1.
SEQUENCES = ["CAAA", "CAAA", "CCAA", "AACA", "AACC", "AAAA"]
ENGINES = {
    "exact": {},
    "importance": {"replicates": 20_000},
    "mcmc": {"target_ess": 4_000},
    "rejection": {"draws": 4_000},
}


def aligned(sequences):
    return Alignment.from_sequences({f"s{row}": each for row, each in enumerate(sequences)})


def run(name, model, data, **settings):
    engine = coalkit.installed().look_up("engine", name)(**ENGINES[name] | settings)
    result = engine.run(model, data, seed=1, workers=1)
    assert result.converged
    return result


def exactly(mean):
    return coalkit.Estimate(mean=mean, sd=0.0, mcse=0.0, quantiles={})


def assert_agree(*estimates):
    for one, other in itertools.combinations(estimates, 2):
        error = math.hypot(one.mcse, other.mcse)
        assert error < 0.025 * one.mean
        assert abs(one.mean - other.mean) <= 4.5 * error + 1e-6 * one.mean


def assert_results_agree(results, *names):
    for name in names:
        assert_agree(*(each.estimates[name] for each in results))


@pytest.mark.parametrize(
    ("root", "theta", "demography"),
    [
        ("s5", 2, Constant()),
        ("unknown", 2, Constant()),
        ("s5", THETA, Constant()),
        ("s5", 3, GROWTH),
    ],
    ids=["rooted", "unrooted", "prior", "growth"],
)
def test_given_a_gene_tree(root, theta, demography):
    model = Model(mutation=InfiniteSites(theta=theta, root=root), demography=demography)
    data = aligned(SEQUENCES)
    results = [run(name, model, data) for name in ("importance", "mcmc")]
    results += [run("rejection", model, data, given="haplotypes", draws=1_200)]
    results += [run("exact", model, data)] if demography.is_constant else []
    assert_results_agree(results, "tmrca", *["theta"] * (theta is THETA))


@pytest.mark.parametrize("demography", [Constant(), ExponentialGrowth(growth_rate=THETA)])
def test_given_the_number_of_segregating_sites(demography):
    model = Model(mutation=InfiniteSites(theta=THETA), demography=demography)
    data = SiteCounts(sample_size=12, segregating_sites=5)
    results = [run(name, model, data) for name in ("rejection", "mcmc")]
    assert_results_agree(results, "tmrca", "total_length", *(x.name for x in model.unknowns))


def test_the_probability_of_a_gene_tree_with_missing_data():
    """One is for the 6! / 2! orders of the sequences, and the other for just one of them."""
    data = aligned([each + ("NA" if row else "AA") for row, each in enumerate(SEQUENCES)])
    model = Model(mutation=InfiniteSites(theta_per_site=0.4, root="s5"))
    tables = (
        run("exact", model, data).tables["likelihood"],
        run("rejection", model, data, given="haplotypes", draws=1_200).tables["trials"],
    )
    exact, found = (dict(zip(each.columns, each.rows[0], strict=True)) for each in tables)
    assert (
        abs(found["log_probability"] - exact["log_likelihood"] - math.log(360)) < 4.5 * found["se"]
    )


@pytest.mark.parametrize("theta", [4, coalkit.Gamma(shape=4, mean=4)], ids=["fixed", "prior"])
def test_theta_is_for_the_whole_locus_when_sites_are_missing(theta):
    """With half of the sites unread, the others mutate at half of θ."""
    halved = aligned([each + ("AAAA" if row else "NNNN") for row, each in enumerate(SEQUENCES)])
    model = Model(mutation=InfiniteSites(theta=theta, root="s5"))
    results = [run(name, model, halved) for name in ("exact", "importance", "mcmc")]
    results += [run("rejection", model, halved, given="haplotypes", draws=1_200)]
    of_half = Model(mutation=InfiniteSites(theta=2 if theta == 4 else THETA, root="s5"))
    whole = run("exact", of_half, aligned(SEQUENCES))
    assert_results_agree([whole, *results], "tmrca")
    if theta != 4:
        assert_results_agree([whole, *results], "theta_per_site")
        doubled = exactly(2 * whole.estimates["theta"].mean)
        assert_agree(doubled, *(each.estimates["theta"] for each in results))


def test_two_sequences_say_no_more_than_their_differences():
    """At 5,000 sites, so few mutate twice that finite sites differ from infinite by under 0.1%."""
    data, model = aligned(["A" * 5000, "CCC" + "A" * 4997]), Model(mutation=InfiniteSites(theta=2))
    results = [run(name, model, data) for name in ENGINES]
    results += [run("mcmc", Model(mutation=JC69(theta=2)), data)]
    assert_agree(exactly(4 / 3), *(each.estimates["tmrca"] for each in results))


@pytest.mark.parametrize(
    ("rate", "demography"), [(0, Constant()), (1.5, Constant()), (0, GROWTH)], ids=str
)
def test_the_age_of_a_mutation_when_only_its_frequency_is_known(rate, demography):
    counted = UniqueEvent(num_carriers=3, rate=rate)
    named = UniqueEvent(carriers=["s0", "s1", "s2"], rate=rate)
    model, size = Model(demography=demography, mutation=InfiniteSites(theta=1e-9)), 8
    unvaried = attrs.evolve(counted, segregating_sites=0)
    typed, unread = SiteCounts(sample_size=size), aligned(["N"] * size)
    results = [
        run("rejection", attrs.evolve(model, unique_event=counted), typed),
        run("rejection", attrs.evolve(model, unique_event=unvaried), typed),
        run("mcmc", attrs.evolve(model, unique_event=named, mutation=JC69(theta=0.1)), unread),
    ]
    age = exactly(theory.mutation_age(size, 3, rate, demography).mean())
    assert_agree(age, *(each.estimates["age"] for each in results))
    assert_results_agree(results, "carrier_tmrca", "tmrca")


@pytest.mark.parametrize("sites", [None, 6])
@pytest.mark.parametrize("rate", [0, coalkit.Uniform(lower=0, upper=3)], ids=["rare", "free"])
def test_the_age_of_a_mutation_given_variation_among_its_carriers(sites, rate):
    event = UniqueEvent(num_carriers=5, segregating_sites=2, rate=rate)
    model = Model(mutation=InfiniteSites(theta=3), unique_event=event)
    data = SiteCounts(sample_size=12, segregating_sites=sites)
    results = [run(name, model, data) for name in ("rejection", "mcmc")]
    assert_results_agree(results, "age", "carrier_tmrca", *(x.name for x in model.unknowns))


def test_the_age_of_the_only_mutation_in_a_gene_tree():
    data = aligned(["C" + "A" * 4999] * 3 + ["A" * 5000] * 4)
    plain = Model(mutation=InfiniteSites(theta=1.5, root="s6"))
    dated = attrs.evolve(plain, unique_event=UniqueEvent(site=1, state="C"))
    assert_agree(
        exactly(theory.mutation_age(7, 3, 1.5).mean()),
        run("importance", plain, data).estimates["age_1"],
        run("rejection", dated, data).estimates["age"],
        run("mcmc", attrs.evolve(dated, mutation=JC69(theta=1.5)), data).estimates["age"],
    )


def test_the_age_of_one_mutation_among_several():
    data, plain = aligned(SEQUENCES), Model(mutation=InfiniteSites(theta=2, root="s5"))
    dated = attrs.evolve(plain, unique_event=UniqueEvent(site=1, state="C"))
    assert_agree(
        run("importance", plain, data).estimates["age_1"],
        run("mcmc", dated, data).estimates["age"],
    )
