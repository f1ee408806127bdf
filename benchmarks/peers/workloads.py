"""Simulate a benchmark alignment with msprime and write it as FASTA.

Time is in units of N generations (N gene copies, pair coalescence rate 1), theta = 2 N mu, and the
relative size at time t is exp(-growth_rate t).
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msprime
import numpy as np

from benchmarks.peers.model import Model

BASES = np.frombuffer(b"ACGT", np.uint8)
FREQUENCIES = (0.330, 0.337, 0.112, 0.221)


@dataclass(frozen=True)
class Workload:
    """The size of an alignment, and the true values that it is simulated with."""

    sample_size: int
    num_sites: int
    theta_per_site: float
    growth_rate: float
    kappa: float

    @property
    def model(self) -> Model:
        """The model that it is analysed under: kappa is known, and so is whether it grew."""
        return Model(growth=self.growth_rate > 0, kappa=self.kappa)


WORKLOADS = {
    "small": Workload(63, 360, theta_per_site=0.039, growth_rate=0.0, kappa=200.0),
    "medium": Workload(200, 1_000, theta_per_site=0.05, growth_rate=10.0, kappa=10.0),
    "large": Workload(1_000, 16_500, theta_per_site=0.02, growth_rate=50.0, kappa=20.0),
}


def demography(growth_rate: float, size: float = 1.0) -> msprime.Demography:
    """Return one population of `size` exp(-growth_rate t) gene copies; use it with ploidy=1."""
    return msprime.Demography.isolated_model([size], growth_rate=[growth_rate])


def hky(kappa: float) -> tuple[msprime.HKY, float]:
    """Return the model and the share of its events that are substitutions.

    msprime's rate also counts silent events (A to A), so a rate in substitutions has to be divided
    by this share.
    """
    model = msprime.HKY(kappa, equilibrium_frequencies=FREQUENCIES)
    return model, 1.0 - float(np.dot(FREQUENCIES, np.diag(model.transition_matrix)))


def alignments(work: Workload, replicates: int, rng: np.random.Generator) -> Iterator[list[str]]:
    """Yield independent alignments, invariant sites included."""
    model, share = hky(work.kappa)
    rate = work.theta_per_site / 2 / share
    for genealogy in msprime.sim_ancestry(
        work.sample_size,
        ploidy=1,
        demography=demography(work.growth_rate),
        sequence_length=work.num_sites,
        num_replicates=replicates,
        random_seed=rng.integers(1, 2**32),
    ):
        seed = rng.integers(1, 2**32)
        mutated = msprime.sim_mutations(genealogy, rate=rate, model=model, random_seed=seed)
        background = rng.choice(BASES, size=work.num_sites, p=FREQUENCIES).tobytes().decode()
        yield list(mutated.alignments(reference_sequence=background))


def simulate(work: Workload, seed: int) -> list[str]:
    """Return the workload's alignment for this seed."""
    (sequences,) = alignments(work, 1, np.random.default_rng(seed))
    return sequences


def write_fasta(sequences: list[str], path: Path) -> None:
    """Write the sequences under the names s0, s1, ..."""
    path.write_text("".join(f">s{i}\n{s}\n" for i, s in enumerate(sequences)))


def main() -> None:
    """Write the alignment that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=WORKLOADS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()
    write_fasta(simulate(WORKLOADS[args.name], args.seed), args.out)


if __name__ == "__main__":
    main()
