"""Rejection ABC with pyABC and msprime. Prints the simulations and the CPU seconds of the run.

It runs in an environment of its own: see benchmarks/abc_speed.py.
"""

import logging
import sys
import tempfile
import time

import msprime
import numpy as np
import pyabc

SAMPLE_SIZE, THETA_MAX = 63, 20
OBSERVED = {"segregating_sites": 26, "haplotypes": 16}


def simulate(parameters: dict[str, float]) -> dict[str, int]:
    ancestry = msprime.sim_ancestry(SAMPLE_SIZE, ploidy=1, population_size=1)
    mutated = msprime.sim_mutations(ancestry, rate=parameters["theta"] / 2, discrete_genome=False)
    genotypes = np.ascontiguousarray(mutated.genotype_matrix().T)
    return {"segregating_sites": mutated.num_sites, "haplotypes": len(set(map(bytes, genotypes)))}


def main(num_draws: int) -> None:
    logging.disable(logging.INFO)
    abc = pyabc.ABCSMC(
        simulate,
        pyabc.Distribution(theta=pyabc.RV("uniform", 0, THETA_MAX)),
        pyabc.PNormDistance(p=2),
        population_size=num_draws,
        eps=pyabc.ConstantEpsilon(2),
        sampler=pyabc.sampler.SingleCoreSampler(),
    )
    with tempfile.TemporaryDirectory() as folder:
        abc.new(f"sqlite:///{folder}/abc.db", OBSERVED)
        start = time.process_time()
        history = abc.run(max_nr_populations=1)
        print(history.total_nr_simulations, time.process_time() - start)


if __name__ == "__main__":
    main(int(sys.argv[1]))
