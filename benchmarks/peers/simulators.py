"""Time msprime and scrm on fixed workloads.

Time is in units of N generations, theta = 2 N mu and rho = 2 N r for the whole
locus, and the relative population size at time t is exp(-growth_rate t).
"""

import math
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import msprime
import numpy as np

from benchmarks.peers.workloads import WORKLOADS as ALIGNMENTS
from benchmarks.peers.workloads import alignments, demography

Means = dict[str, float]


@dataclass(frozen=True)
class Workload:
    output: Literal["statistics", "trees", "sequences"]
    sample_size: int
    theta: float = 0.0
    rho: float = 0.0
    growth_rate: float = 0.0
    alpha: float | None = None  # Of the Beta coalescent; None is Kingman's.
    scrm: bool = True


WORKLOADS = {
    "n10": Workload("statistics", 10, theta=5),
    "n100": Workload("statistics", 100, theta=10),
    "n100_growth": Workload("statistics", 100, theta=10, growth_rate=10),
    "n10k_trees": Workload("trees", 10_000),
    "n1m_trees": Workload("trees", 1_000_000, scrm=False),
    "rho100": Workload("statistics", 100, theta=100, rho=100),
    "rho1000": Workload("statistics", 100, theta=1_000, rho=1_000),
    "rho10k_trees": Workload("trees", 1_000, rho=10_000, scrm=False),
    "hky": Workload("sequences", ALIGNMENTS["small"].sample_size, scrm=False),
    "beta_coalescent": Workload("statistics", 100, theta=10, alpha=1.5, scrm=False),
}


def run_msprime(work: Workload, replicates: int, seed: int) -> Means:
    rng = np.random.default_rng(seed)
    if work.output == "sequences":
        for _ in alignments(ALIGNMENTS["small"], replicates, rng):
            pass
        return {}
    model, size = None, 1.0
    if work.alpha is not None:
        # msprime's time scale here is C N^(alpha - 1); pick N so that pairs merge at rate 1.
        model, a = msprime.BetaCoalescent(alpha=work.alpha), work.alpha
        mean_offspring = 1 + 1 / (2 ** (a - 1) * (a - 1))
        scale = mean_offspring**a / (a * math.gamma(2 - a) * math.gamma(a))
        size = scale ** (-1 / (a - 1))
    ancestries = msprime.sim_ancestry(
        work.sample_size,
        ploidy=1,
        demography=demography(work.growth_rate, size),
        model=model,
        sequence_length=1,
        discrete_genome=False,
        recombination_rate=work.rho / 2,
        num_replicates=replicates,
        random_seed=seed,
    )
    if work.output == "trees":
        for _ in ancestries:
            pass
        return {}
    mutation_model = msprime.BinaryMutationModel()
    sites, diversity = 0, 0.0
    for trees, mutation_seed in zip(
        ancestries, rng.integers(1, 2**32, size=replicates), strict=True
    ):
        trees = msprime.sim_mutations(
            trees,
            rate=work.theta / 2,
            model=mutation_model,
            discrete_genome=False,
            random_seed=mutation_seed,
        )
        sites += trees.num_sites
        diversity += float(trees.diversity())
    return {"mean_S": sites / replicates, "mean_pi": diversity / replicates}


def run_scrm(work: Workload, replicates: int, seed: int) -> Means:
    """scrm counts time in 2 N generations, which doubles the growth rate."""
    n = work.sample_size
    line = f"scrm {n} {replicates} -seed {seed}"
    line += f" -r {work.rho} 100000000 -l -1" if work.rho else ""
    line += f" -G {2 * work.growth_rate}" if work.growth_rate else ""
    line += " -T" if work.output == "trees" else f" -t {work.theta} -oSFS"
    with tempfile.TemporaryFile() as out:
        subprocess.run(line.split(), stdout=out, check=True)
        if work.output == "trees":
            return {}
        out.seek(0)
        spectra = np.loadtxt([row[4:] for row in out if row.startswith(b"SFS:")], ndmin=2)
    k = np.arange(1, n)
    sites, diversity = spectra.sum(axis=1), spectra @ (2 * k * (n - k) / (n * (n - 1)))
    return {"mean_S": float(sites.mean()), "mean_pi": float(diversity.mean())}


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure(
    simulate: Callable[[Workload, int, int], Means], work: Workload, target: float, seed: int
) -> dict[str, float]:
    """Grow the batch until one takes about `target` CPU seconds, and report that one."""
    replicates = 1
    while True:
        before = cpu_seconds()
        means = simulate(work, replicates, seed)
        seconds = cpu_seconds() - before
        if seconds > 0.6 * target:
            rate = {"replicates_per_cpu_second": replicates / seconds}
            return rate | {"replicates": replicates, "cpu_seconds": seconds} | means
        replicates = math.ceil(replicates * (target / seconds if seconds > target / 40 else 10))
