"""Do 95% intervals for a mutation's age cover the truth 95% of the time?

msprime draws each genealogy and its mutations. A very rare mutation falls on a genealogy in
proportion to its length, so the genealogies are thinned by their length before it is placed.
"""

import argparse
import itertools
import sys
from typing import Any, NamedTuple

import attrs
import msprime
import numpy as np
import scipy.stats

import coalkit
from coalkit_plugins.demography import ExponentialGrowth
from coalkit_plugins.mcmc import MCMC
from coalkit_plugins.mutation import JC69, InfiniteSites
from coalkit_plugins.rejection import Rejection

SAMPLE_SIZE, LENGTH = 15, 200
THETA = coalkit.Gamma(shape=4, mean=6)
# A genealogy is longer than this about once in 1e8.
_LONGEST = 45.0
FALSE_ALARM = 0.001
_ROUTES = ("rejection, frequency", "rejection, sites", "mcmc, sequences")


class _Unscreened(MCMC):
    """Refusing some data sets would bias the ranks of the rest."""

    assumes_one_genealogy = False


class Truth(NamedTuple):
    genealogy: Any
    theta: float
    carriers: list[int]
    age: float


def draw_truth(growth_rate: float, rng: np.random.Generator) -> Truth:
    demography = msprime.Demography.isolated_model([1], growth_rate=[growth_rate])
    genealogies = msprime.sim_ancestry(
        SAMPLE_SIZE, ploidy=1, demography=demography, sequence_length=LENGTH,
        num_replicates=10**6, random_seed=rng.integers(1, 2**31),
    )  # fmt: skip
    for genealogy in genealogies:
        tree, place = genealogy.first(), rng.random() * _LONGEST
        for node in tree.nodes():
            if place < tree.branch_length(node):
                theta = THETA.sample(rng, 1)[0]
                return Truth(genealogy, theta, list(tree.samples(node)), tree.time(node) + place)
            place -= tree.branch_length(node)
    raise AssertionError("no genealogy took the mutation")


def sequences(truth: Truth, rng: np.random.Generator, *, are_finite: bool) -> coalkit.Alignment:
    mutated = msprime.sim_mutations(
        truth.genealogy,
        rate=truth.theta / (2 * LENGTH),
        discrete_genome=are_finite,
        random_seed=rng.integers(1, 2**31),
    )
    # Under Jukes and Cantor's model it makes no difference which base an invariant site has.
    bases = np.full((LENGTH, SAMPLE_SIZE), "A")
    for row, variant in enumerate(mutated.variants()):
        bases[row] = np.array(variant.alleles)[variant.genotypes]
    return coalkit.Alignment.from_sequences({str(i): "".join(x) for i, x in enumerate(bases.T)})


def rank_of_truth(route: str, growth_rate: float, seed: int) -> float:
    """Return the share of the draws of the age that are below the true one."""
    rng = np.random.default_rng(seed)
    truth = draw_truth(growth_rate, rng)
    data: Any = sequences(truth, rng, are_finite=route == "mcmc, sequences")
    event = coalkit.UniqueEvent(carriers=tuple(map(str, truth.carriers)))
    model = coalkit.Model(
        demography=ExponentialGrowth(growth_rate=growth_rate),
        mutation=InfiniteSites(theta=THETA),
        unique_event=event,
    )
    engine: Any = Rejection(draws=999)
    if route == "rejection, frequency":
        data = coalkit.SiteCounts(sample_size=SAMPLE_SIZE)
        model = attrs.evolve(
            model, unique_event=coalkit.UniqueEvent(num_carriers=len(truth.carriers))
        )
    elif route == "mcmc, sequences":
        engine, model = _Unscreened(), attrs.evolve(model, mutation=JC69(theta=THETA))
    ages = engine.run(model, data, seed=seed, workers=1).draws["age"]
    return float((ages < truth.age).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-sets", type=int, default=200)
    count, p_values = parser.parse_args().data_sets, []
    print("| Route | Growth rate | 95% coverage | Its P | P of uniform ranks |")
    print("| --- | --: | --: | --: | --: |")
    for row, (route, growth_rate) in enumerate(itertools.product(_ROUTES, (0.0, 2.0))):
        ranks = np.array([rank_of_truth(route, growth_rate, row * count + i) for i in range(count)])
        num_covered = int((abs(ranks - 0.5) < 0.475).sum())
        of_coverage = scipy.stats.binomtest(num_covered, count, 0.95).pvalue
        of_ranks = scipy.stats.kstest(ranks, "uniform").pvalue
        p_values += [of_coverage, of_ranks]
        cells = f"{num_covered / count:.1%} | {of_coverage:.2f} | {of_ranks:.2f}"
        print(f"| {route} | {growth_rate:g} | {cells} |", flush=True)
    if min(p_values) < FALSE_ALARM / len(p_values):
        sys.exit("The intervals do not cover as they should.")


if __name__ == "__main__":
    main()
