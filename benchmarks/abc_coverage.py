"""Whether ABC's intervals hold the truth as often as they claim, over 200 simulated data sets.

Run it as `python -m benchmarks.abc_coverage`. Each data set is drawn from the priors. The
rejection runs share one saved reference table, as a user's would.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import scipy.stats

import coalkit
from benchmarks.tables import markdown
from coalkit_plugins.abc import ABC
from coalkit_plugins.demography import ExponentialGrowth
from coalkit_plugins.mutation import InfiniteSites

MODEL = coalkit.Model(
    demography=ExponentialGrowth(growth_rate=coalkit.LogUniform(lower=0.1, upper=30)),
    mutation=InfiniteSites(theta=coalkit.Uniform(lower=2, upper=30)),
)
STATISTICS = ("segregating_sites", "haplotypes", "mean_pairwise_differences")
SAMPLE_SIZE, FALSE_ALARM = 20, 0.001
NAMES = ("theta", "growth_rate", "tmrca")


def _methods(table: Path) -> dict[str, dict[str, Any]]:
    chains = {"type": "mcmc", "chains": 1, "walkers": 512}
    return {
        "rejection": {"table": table, "simulations": 100_000, "adjustment": "none"},
        "rejection, adjusted": {"table": table, "simulations": 100_000},
        "smc, adjusted": {"method": {"type": "smc", "particles": 500}, "simulations": 40_000},
        "mcmc, adjusted": {"method": chains, "simulations": 40_000, "accept": 0.03},
    }


def _ranks(keys: dict[str, Any], replicate: coalkit.Replicate, seed: int) -> list[float]:
    """Return the share of each quantity's draws that lie below its true value."""
    observed = {k: x.value for k, x in coalkit.measure(replicate.data, STATISTICS).items()}
    observed = {name: observed[name] for name in STATISTICS}
    engine = ABC(statistics=STATISTICS, observed=observed, validations=0, **keys)
    draws = engine.run(
        MODEL, coalkit.SiteCounts(sample_size=SAMPLE_SIZE), seed=seed, workers=1
    ).draws
    truth = replicate.parameters | {"tmrca": replicate.genealogy.tmrca}
    return [(draws[name] < truth[name]).mean() for name in NAMES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-sets", type=int, default=200)
    count, rows, p_values = parser.parse_args().data_sets, {}, []
    replicates = list(coalkit.simulate(MODEL, SAMPLE_SIZE, replicates=count, seed=0))
    with tempfile.TemporaryDirectory() as folder:
        first = ABC(statistics=STATISTICS, simulations=100_000, save_table=True)
        first.run(MODEL, replicates[0].data, seed=count + 1).write(folder)
        for method, keys in _methods(Path(folder, "export.npz")).items():
            ranks = np.array([_ranks(keys, x, seed) for seed, x in enumerate(replicates, start=1)])
            for name, own in zip(NAMES, ranks.T, strict=True):
                p_values.append(scipy.stats.kstest(own, "uniform").pvalue)
                coverages = [f"{(abs(own - 0.5) <= x / 2).mean():.1%}" for x in (0.5, 0.95)]
                rows[f"{method}: {name}"] = [*coverages, f"{p_values[-1]:.2f}"]
    print(markdown(["", "50% coverage", "95% coverage", "P of uniform ranks"], rows))
    if min(p_values) < FALSE_ALARM / len(p_values):
        sys.exit("The ranks are not uniform.")


if __name__ == "__main__":
    main()
