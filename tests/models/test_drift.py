"""Drift forwards in time, against exact laws. Nine checks, with a false alarm of 1e-5 each."""

import numpy as np
import pytest
from scipy import stats

import coalkit
from coalkit import theory


def drift(statistics, theta=0, demography="constant", **settings):
    simulator = {"type": "drift", "population_size": 40, "generations": 15} | settings
    engine = {"type": "simulate", "simulator": simulator, "sample_size": 10, "replicates": 20_000}
    spec = {
        "demography": demography,
        "mutation": {"type": "two_allele", "theta": theta, "frequency": 0.25},
        "engine": engine | {"statistics": statistics},
    }
    return coalkit.run(spec, seed=1, workers=1)


def assert_means(result, **expected):
    for name, mean in expected.items():
        assert abs(result.estimates[name].mean - mean) < 4.5 * result.estimates[name].mcse, name


def test_drift_alone_has_the_means_of_section_2_1():
    expected = {
        "population_frequency": 0.3,
        "population_heterozygosity": theory.heterozygosity(40, 12, 15),
        "haplotype_diversity": theory.heterozygosity(40, 12, 15) * 40 / 39,
        "absorption_generations": theory.mean_absorption_generations(40, 12),
        "fixation": theory.fixation_probability(40, 12),
    }
    assert_means(drift(list(expected), initial_frequency=0.3), **expected)


@pytest.mark.parametrize(("size", "generations"), [(40, 15), (1000, 1), (10**6, 1)])
def test_the_copies_have_their_exact_law_under_mutation(size, generations):
    result = drift(["population_frequency"], 8, population_size=size, generations=generations)
    copies = np.rint(result.draws["population_frequency"].ravel() * size)
    law = theory.wright_fisher_copies(size, size // 2, generations, 3 / size, 1 / size)
    edges = np.unique(law.ppf(np.linspace(0.01, 0.99, 30)))
    expected = len(copies) * np.diff([0, *law.cdf(edges), 1])
    assert stats.chisquare(np.bincount(edges.searchsorted(copies)), expected).pvalue > 1e-5


def test_a_bottleneck_takes_its_share_of_the_heterozygosity():
    demography = {"type": "bottleneck", "recovery": 0.06, "duration": 0.05, "size": 0.1}
    result = drift(["population_heterozygosity"], demography=demography)
    assert_means(result, population_heterozygosity=0.5 * (3 / 4) ** 2 * (39 / 40) ** 13)


def test_absorption_is_refused_under_mutation():
    with pytest.raises(coalkit.SpecError, match="fixation needs a theta of 0"):
        drift(["fixation"], theta=1)


@pytest.mark.parametrize(
    ("name", "estimate", "low", "high"),
    [("drift", "absorption_generations", 120, 155), ("pcr", "tmrca", 29.9, 30.1)],
)
def test_the_example_specs_run(name, estimate, low, high):
    result = coalkit.run(f"specs/simulate/{name}.yaml", settings=["engine.replicates=1000"])
    assert low < result.estimates[estimate].mean < high
