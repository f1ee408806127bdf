"""The generators with multiple mergers, against exact laws and msprime.

Means are held to 4.5 standard errors (7e-6 each), and other tests to P > 1e-5. The file makes
about 250 comparisons: a false alarm in 400 seeds.
"""

import itertools
import math
from collections import Counter

import attrs
import msprime
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import coalkit
from coalkit import theory
from coalkit_plugins import genealogy as g
from coalkit_plugins.demography import Bottleneck, Constant, Expansion, ExponentialGrowth, Logistic
from coalkit_plugins.genealogy.generation_sizes import GenerationSizes

CONSTANT = Constant()


def draw(generator, sample_size, count=20_000, demography=CONSTANT):
    assert generator.refusal(sample_size, demography) is None
    return generator.sample(sample_size, demography, count, np.random.default_rng(1))


def tmrcas(batch):
    return batch.times[batch.node_offsets[1:] - 1]


def lineages_at(batch, time):
    first_node = batch.node_offsets[:-1].repeat(np.diff(batch.edge_offsets))
    time += 1e-13
    spans = (batch.times[first_node + batch.child] <= time) & (
        batch.times[first_node + batch.parent] > time
    )
    return np.maximum(np.add.reduceat(spans, batch.edge_offsets[:-1], dtype=int), 1)


def assert_mean(values, expected):
    assert abs(values.mean() - expected) <= 4.5 * values.std() / len(values) ** 0.5 + 1e-12


def assert_law(values, chances):
    """A chi-square test of whole numbers against the chances of 0, 1, ..., pooling rare ones."""
    counts, expected = np.bincount(values, minlength=len(chances)), len(values) * np.array(chances)
    assert not counts[expected == 0].any()
    common = expected >= 20
    common[expected.argmax()] = False
    pooled = [np.append(each[common], each[~common].sum()) for each in (counts, expected)]
    assert stats.chisquare(*pooled).pvalue > 1e-5


def lambda_of(*parts):
    return g.LambdaCoalescent(measure=[g.LambdaPart(fraction=x, mass=mass) for x, mass in parts])


XI = g.XiCoalescent(measure=[g.XiPart(fractions=(0.3, 0.2, 0.1))])
TWO_TYPES = g.Multitype(
    children=((2, 0), (1, 1), (0, 3), (0, 0)), chances=((0.3, 0.7, 0, 0), (0, 0.2, 0.4, 0.4))
)
RATE_ONE = [
    g.BetaCoalescent(alpha=1.2),
    g.DiracCoalescent(fraction=0.4, kingman_mass=0.3),
    lambda_of((coalkit.Uniform(lower=0.1, upper=0.5), 2), (1, 1)),
    XI,
    g.WrightFisher(population_size=40),
    g.WrightFisher(population_size=10**12),
    g.Cannings(population_size=10**9, offspring=g.Moran()),
    g.Cannings(population_size=1000, offspring=g.Sweepstakes(fraction=0.3, chance=1e-4)),
    g.Cannings(population_size=40, offspring=g.Geometric()),
    g.Cannings(population_size=10**5, offspring=g.Poisson(mean=3)),
]
BRANCHING = [
    g.GaltonWatson(offspring=g.PCR(efficiency=0.8), generations=30, founders=10),
    g.GaltonWatson(offspring=TWO_TYPES, generations=12),
]


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.sampled_from(RATE_ONE + BRANCHING), st.integers(2, 40), st.integers(1, 4))
def test_each_genealogy_is_one_tree_with_parents_after_children(generator, sample_size, count):
    batch = generator.sample(sample_size, CONSTANT, count, np.random.default_rng(sample_size))
    assert len(batch) == count
    for each in batch:
        num_children = np.bincount(each.parent)
        assert each.child.tolist() == list(range(len(each.times) - 1))
        assert (each.parent > each.child).all()
        assert (each.edge_lengths > 0).all()
        assert not num_children[:sample_size].any() and not each.times[:sample_size].any()
        assert (num_children[sample_size:] >= 2).all()


@pytest.mark.parametrize("generator", RATE_ONE, ids=lambda each: type(each).__name__)
def test_any_pair_of_a_larger_sample_merges_at_rate_one(generator):
    parents = [each.parents for each in draw(generator, 12, 3000)], draw(generator, 12, 3000)
    for pair in ((0, 1), (5, 11)):
        times = []
        for parent, genealogy in zip(*parents, strict=True):
            low, high = pair
            while low != high:
                low, high = sorted((parent[low], high))
            times.append(genealogy.times[low])
        assert_mean(np.array(times), 1)


@pytest.mark.parametrize("sample_size", [5, 100])
@pytest.mark.parametrize("alpha", [0.1, 1, 1.5, 1.9])
def test_the_beta_coalescent_by_name_or_by_density_has_its_mean_tmrca(alpha, sample_size):
    density = coalkit.Beta(alpha=2 - alpha, beta=alpha)
    for generator in (g.BetaCoalescent(alpha=alpha), lambda_of((density, 1))):
        assert_mean(
            tmrcas(draw(generator, sample_size)), theory.beta_tmrca_mean(sample_size, alpha)
        )


@pytest.mark.parametrize(
    ("generator", "rate"),
    [
        (g.BetaCoalescent(alpha=0.7), lambda k: theory.beta_merger_rate(200, k, 0.7)),
        (
            lambda_of((0, 1), (0.005, 1), (0.05, 98), (0.4, 9900)),
            lambda k: theory.lambda_merger_rate(
                200, k, [0, 0.005, 0.05, 0.4], [1e-4, 1e-4, 0.0098, 0.99]
            ),
        ),
    ],
)
def test_the_first_merger_has_its_time_and_size(generator, rate):
    batch = draw(generator, 200)
    rates = np.array([0, 0, *(math.comb(200, k) * rate(k) for k in range(2, 201))])
    assert_mean(batch.times[batch.node_offsets[:-1] + 200], 1 / rates.sum())
    sizes = np.add.reduceat(batch.parent == 200, batch.edge_offsets[:-1], dtype=int)
    assert_law(sizes, rates / rates.sum())


@pytest.mark.parametrize("sample_size", [4, 6])
def test_the_first_simultaneous_merger_has_its_time_and_groups(sample_size):
    shapes = [x for k in (1, 2, 3) for x in itertools.combinations_with_replacement(range(2, 7), k)]
    shapes = [shape for shape in shapes if sum(shape) <= sample_size]
    rates = np.array(
        [
            theory.xi_merger_rate(sample_size, shape, [0.3, 0.2, 0.1])
            * math.perm(sample_size, sum(shape))
            / math.prod(map(math.factorial, [*shape, *Counter(shape).values()]))
            for shape in shapes
        ]
    )
    batch, seen = draw(XI, sample_size, 10_000), []
    for each in batch:
        sizes = np.bincount(each.parent)[each.times == each.times[sample_size]]
        seen.append(shapes.index(tuple(sorted(sizes))))
    assert_law(np.array(seen), rates / rates.sum())
    assert_mean(batch.times[batch.node_offsets[:-1] + sample_size], 1 / rates.sum())


@pytest.mark.parametrize(
    ("size", "sample_size", "generations", "demography"),
    [
        (10, 10, 1, CONSTANT),
        (50, 30, 8, CONSTANT),
        (30, 12, 20, ExponentialGrowth(growth_rate=3)),
        (100, 40, 12, Bottleneck(recovery=0.045, duration=0.02, size=0.08)),
        (2000, 20, 900, Logistic(growth_rate=8, midpoint=0.3)),
        (100_000, 20, 30_000, Bottleneck(recovery=0.123455, duration=1e-5, size=3e-5)),
    ],
)
def test_wright_fisher_has_the_exact_law_of_lineages(size, sample_size, generations, demography):
    batch = draw(g.WrightFisher(population_size=size), sample_size, demography=demography)
    law = theory.wright_fisher_lineages(size, sample_size, generations, demography)
    assert_law(lineages_at(batch, generations / size), law.pmf(np.arange(sample_size + 1)))


@pytest.mark.parametrize(("sample_size", "generations"), [(4, 6), (20, 3)])
def test_cannings_with_poisson_offspring_is_wright_fisher(sample_size, generations):
    generator = g.Cannings(population_size=20, offspring=g.Poisson(mean=1.3))
    assert generator.pair_probability == pytest.approx(1 / 20, rel=1e-10)
    law = theory.wright_fisher_lineages(20, sample_size, generations)
    lineages = lineages_at(draw(generator, sample_size), generations / 20 + 1e-9)
    assert_law(lineages, law.pmf(np.arange(sample_size + 1)))


@attrs.frozen(kw_only=True)
class Strangers(coalkit.OffspringLaw):
    def families(self, population_size):
        return [(0.9, {2: 2}), (0.1, {3: 2, 9: 1})]


@pytest.mark.parametrize("sample_size", [3, 5, 12])
@pytest.mark.parametrize(
    ("offspring", "ways"),
    [
        (g.Moran(), [(1, [2])]),
        (g.FixedFamilies(sizes=(4, 3, 3, 0)), [(1, [4, 3, 3])]),
        (g.Sweepstakes(fraction=0.5, chance=0.05), [(0.95, [2]), (0.05, [10])]),
        (Strangers(), [(0.9, [2, 2]), (0.1, [3, 3, 9])]),
    ],
)
def test_cannings_has_the_exact_law_of_lineages(offspring, ways, sample_size):
    step, pair_chance = np.zeros((sample_size + 1, sample_size + 1)), 0
    for chance, sizes in ways:
        families = sizes + [1] * (20 - sum(sizes))
        pair_chance += chance * theory.cannings_pair_probability(families)
        for k in range(1, sample_size + 1):
            step[k] += chance * theory.cannings_parents(families, k).pmf(np.arange(sample_size + 1))
    batch = draw(g.Cannings(population_size=20, offspring=offspring), sample_size)
    assert_law(lineages_at(batch, 7.5 * pair_chance), np.linalg.matrix_power(step, 7)[-1])


def beta_size(alpha):
    """The size at which a pair merges at rate 1 in msprime's haploid Beta coalescent."""
    mean = 1 + 1 / (2 ** (alpha - 1) * (alpha - 1))
    return (mean**alpha / (alpha * math.gamma(2 - alpha) * math.gamma(alpha))) ** (-1 / (alpha - 1))


@pytest.mark.parametrize(
    ("generator", "growth_rate", "model", "size", "ploidy", "time_unit"),
    [
        (g.BetaCoalescent(alpha=1.5), 0, msprime.BetaCoalescent(alpha=1.5), beta_size(1.5), 1, 1),
        (
            g.BetaCoalescent(alpha=1.3, size_exponent=0.3),
            4,
            msprime.BetaCoalescent(alpha=1.3),
            beta_size(1.3),
            1,
            1,
        ),
        (
            g.DiracCoalescent(fraction=0.5, kingman_mass=0.2),
            0,
            msprime.DiracCoalescent(psi=0.5, c=16),
            1,
            1,
            0.2,
        ),
        (g.WrightFisher(population_size=32), 0, "dtwf", 16, 2, 32),
    ],
)
def test_it_draws_what_msprime_draws(generator, growth_rate, model, size, ploidy, time_unit):
    ours = draw(generator, 16, 3000, ExponentialGrowth(growth_rate=growth_rate))
    theirs = msprime.sim_ancestry(
        16 // ploidy,
        ploidy=ploidy,
        model=model,
        demography=msprime.Demography.isolated_model([size], growth_rate=[growth_rate]),
        num_replicates=3000,
        random_seed=1,
    )
    ours = [(each.tmrca, each.total_length, each.edge_lengths[0], len(each.times)) for each in ours]
    theirs = [
        (x.time(x.root), x.total_branch_length, x.branch_length(0), x.tree_sequence.num_nodes)
        for x in (each.first() for each in theirs)
    ]
    assert stats.ks_2samp(ours, theirs / np.array([*[time_unit] * 3, 1])).pvalue.min() > 1e-5


def test_galton_watson_matches_an_exact_recursion():
    pair = g.GaltonWatson(offspring=g.Tabulated(chances=(0, 0.2, 0.8)), generations=6)
    cdf = [0, 0, 0.0326406265, 0.0899054493, 0.1886838330, 0.3539775933, 0.6165402579, 1]
    assert_law(tmrcas(draw(pair, 2, 50_000)).astype(int), np.diff(cdf))
    law = g.Tabulated(chances=(0.2, 0.3, 0.5))
    batch = draw(g.GaltonWatson(offspring=law, generations=5, founders=2), 4, 50_000)
    for time, mean in enumerate([3.311714, 2.752579, 2.261902, 1.829729, 1.450427], start=1):
        assert_mean(lineages_at(batch, time), mean)
    assert tmrcas(batch).max() == 6


def pedigree_ancestors(children_of, founders, generations, sample_size, rng):
    """Follow every individual, each known by its type and its line of ancestors."""
    while True:
        population = [(kind, ()) for kind in founders]
        for generation in range(generations):
            population = [
                (child, (*line, number))
                for number, (kind, line) in enumerate(population)
                for child in children_of(kind, generation, len(population), rng)
            ]
        if len(population) >= sample_size:
            lines = [population[i][1] for i in rng.permutation(len(population))[:sample_size]]
            return [len(set(ancestors)) for ancestors in zip(*lines, strict=True)][::-1]


def two_types(kind, generation, size, rng):
    point = rng.random()
    if kind == 0:
        return (0, 0) if point < 0.3 else (0, 1)
    return (0, 1) if point < 0.2 else (1, 1, 1) if point < 0.6 else ()


def in_stages(kind, generation, size, rng):
    if generation < 2:
        return [0] * rng.poisson(3 / (1 + 2 * size / 6))
    return [0] * (1 + (rng.random() < 0.9 * 4 / (4 + size)))


STAGES = g.Stages(
    laws=(g.Poisson(mean=3, capacity=6), g.PCR(efficiency=0.9, half_saturation=4)), changes=(2,)
)


@pytest.mark.parametrize(
    ("law", "founders", "children_of", "types"),
    [(TWO_TYPES, (1, 2), two_types, [0, 1, 1]), (STAGES, 2, in_stages, [0, 0])],
)
def test_galton_watson_matches_whole_pedigrees(law, founders, children_of, types):
    batch = draw(g.GaltonWatson(offspring=law, generations=4, founders=founders), 6)
    rng = np.random.default_rng(2)
    theirs = np.array([pedigree_ancestors(children_of, types, 4, 6, rng) for _ in range(5000)])
    for time, counts in enumerate(theirs.T, start=1):
        assert stats.ttest_ind(lineages_at(batch, time), counts, equal_var=False).pvalue > 1e-5


@attrs.frozen(kw_only=True)
class EndlessDecline(coalkit.Demography):
    def relative_size(self, time):
        return np.exp(time)


def cannings(offspring):
    return {"type": "cannings", "population_size": 30, "offspring": offspring}


def branching(offspring, generations=20, **others):
    return {"type": "galton_watson", "offspring": offspring, "generations": generations, **others}


GROWTH = {"type": "exponential_growth", "growth_rate": 2}


@pytest.mark.parametrize(
    ("genealogy", "demography", "problem"),
    [
        ({"type": "beta", "alpha": 1.5}, GROWTH, "Give genealogy.size_exponent"),
        ({"type": "beta", "size_exponent": 0.5}, EndlessDecline(), "may never merge"),
        ({"type": "wright_fisher", "population_size": 50}, EndlessDecline(), "may never merge"),
        ({"type": "wright_fisher", "population_size": 5}, "constant", "Raise population_size"),
        ({"type": "lambda", "measure": []}, "constant", "list at least one part"),
        ({"type": "xi", "measure": [{"fractions": [0.7, 0.7]}]}, "constant", "sum to at most 1"),
        (cannings("moran"), GROWTH, "has a fixed size"),
        (cannings({"type": "tabulated", "chances": [0, 1]}), "constant", "no lineages merge"),
        (cannings({"type": "poisson", "mean": 0.2}), "constant", "too few children"),
        (cannings({"type": "fixed_families", "sizes": [20, 20]}), "constant", "more than the 30"),
        (branching("moran"), "constant", "needs independent parents"),
        (branching("poisson"), GROWTH, "sets its own size"),
        (branching("poisson", founders=[1, 1]), "constant", "founders must be"),
        (branching({"type": "tabulated", "chances": [0.9, 0.1]}), "constant", "too seldom"),
        (branching({"type": "pcr", "efficiency": 1}, 3), "constant", "too seldom"),
        (branching({"type": "pcr", "efficiency": 1}, 70), "constant", "passes 1e"),
    ],
)
def test_what_cannot_be_drawn_is_refused(genealogy, demography, problem):
    spec = {
        "genealogy": genealogy,
        "demography": demography,
        "mutation": {"type": "infinite_sites", "theta": 1},
        "engine": {"type": "simulate", "sample_size": 10},
    }
    with pytest.raises(coalkit.SpecError, match=problem):
        coalkit.run(spec)


@pytest.mark.parametrize("generator", RATE_ONE + BRANCHING, ids=lambda each: type(each).__name__)
def test_mcmc_refuses_genealogies_that_are_not_binary(generator):
    spec = {"data": {"path": "specs/data/ward_table3.tsv", "length": 360}, "genealogy": generator}
    with pytest.raises(coalkit.SpecError, match="mcmc cannot run"):
        coalkit.run(spec)


@pytest.mark.parametrize("ancestral_size", [0.02, 3.0])
def test_few_stretches_give_the_size_of_every_generation(ancestral_size):
    history, generations = Expansion(ancestral_size=ancestral_size, onset=0.2), np.arange(1, 999)
    first, size, slope, least = GenerationSizes.of(history, 1000)
    stretch = np.searchsorted(first, generations, side="right") - 1
    found = size[stretch] * np.exp(slope[stretch] * (generations - first[stretch]))
    np.testing.assert_allclose(found, 1000 * history.relative_size(generations / 1000), rtol=1e-6)
    assert (least[stretch] <= np.rint(found)).all()
    assert (first > 200).sum() == 1
