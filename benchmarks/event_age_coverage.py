"""Whether the intervals for a unique event's age, from sequences by MCMC, cover as they should.

Run it as `python -m benchmarks.event_age_coverage`. Each data set is drawn from the model.
"""

import argparse

import attrs
import numpy as np
import scipy.stats

import coalkit
from coalkit import Genealogy, Model
from coalkit_plugins.mcmc import MCMC
from coalkit_plugins.mutation import F84

_SAMPLE_SIZE, _LENGTH = 20, 360
# A genealogy of this sample is longer once in ten million times.
_LONGEST = 40.0
_MODEL = Model(
    mutation=F84(
        theta_per_site=coalkit.Gamma(shape=4, mean=0.02),
        kappa=100,
        frequencies=(0.328, 0.342, 0.113, 0.217),
    )
)


def _genealogy_with_event(rng: np.random.Generator) -> tuple[Genealogy, int]:
    """A very rare event falls on a genealogy, and on a branch of it, in proportion to length."""
    while True:
        genealogy = _MODEL.genealogy.sample(_SAMPLE_SIZE, _MODEL.demography, 1, rng)[0]
        if rng.uniform(0, _LONGEST) < genealogy.total_length:
            shares = genealogy.edge_lengths / genealogy.total_length
            return genealogy, int(rng.choice(genealogy.child, p=shares))


def _tips_below(genealogy: Genealogy, top: int) -> list[int]:
    is_below = np.arange(len(genealogy.times)) == top
    for node in np.argsort(-genealogy.times)[1:]:
        is_below[node] |= is_below[genealogy.parents[node]]
    return np.flatnonzero(is_below[:_SAMPLE_SIZE]).tolist()


def _rank_of_true_age(seed: int) -> float:
    rng = np.random.default_rng(seed)
    genealogy, top = _genealogy_with_event(rng)
    age = rng.uniform(genealogy.times[top], genealogy.times[genealogy.parents[top]])
    data = _MODEL.draw(rng).mutation.simulate(genealogy, rng, _LENGTH)
    carriers = tuple(data.names[tip] for tip in _tips_below(genealogy, top))
    model = attrs.evolve(_MODEL, unique_event=coalkit.UniqueEvent(carriers=carriers))
    return float((MCMC().run(model, data, seed=seed, workers=1).draws["age"] < age).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=200, help="simulated data sets")
    ranks = np.array([_rank_of_true_age(seed) for seed in range(parser.parse_args().replicates)])
    print("| Data sets | In the 50% interval | In the 95% interval | P of uniform ranks |")
    print("| --- | --- | --- | --- |")
    half, most = ((abs(ranks - 0.5) < level / 2).mean() for level in (0.5, 0.95))
    p_value = scipy.stats.kstest(ranks, "uniform").pvalue
    print(f"| {len(ranks)} | {half:.1%} | {most:.1%} | {p_value:.2f} |")


if __name__ == "__main__":
    main()
