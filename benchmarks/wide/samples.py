"""Infinite-sites samples from msprime, as each program wants them."""

import functools
from dataclasses import dataclass
from pathlib import Path

import msprime
import numpy as np
import tskit
from numpy.typing import NDArray

from benchmarks.peers.workloads import write_fasta


@dataclass(frozen=True)
class Size:
    """A sample has as many segregating sites as theta predicts, so that seeds are comparable."""

    sample_size: int
    length: int
    theta: float

    @property
    def num_sites(self) -> int:
        return round(self.theta * (1 / np.arange(1, self.sample_size)).sum())


SIZES = {"small": Size(64, 360, 5), "large": Size(1_000, 16_500, 200)}


@dataclass(frozen=True)
class Sample:
    """At each of its variable sites, A has become G once."""

    size: Size
    seed: int

    @functools.cached_property
    def trees(self) -> tskit.TreeSequence:
        size, rng = self.size, np.random.default_rng(self.seed)
        trees = msprime.sim_ancestry(
            size.sample_size,
            ploidy=1,
            population_size=1,
            sequence_length=size.length,
            random_seed=self.seed,
        )
        tree, tables = trees.first(), trees.dump_tables()
        lengths = np.array([tree.branch_length(node) for node in range(trees.num_nodes)])
        nodes = rng.choice(trees.num_nodes, size.num_sites, p=lengths / lengths.sum())
        positions = np.sort(rng.choice(np.arange(1, size.length), size.num_sites, replace=False))
        for position, node in zip(positions, nodes, strict=True):
            tables.mutations.add_row(tables.sites.add_row(position, "A"), node, "G")
        return tables.tree_sequence()

    @functools.cached_property
    def derived(self) -> NDArray[np.uint8]:
        """1 or 0 for each gene copy (row) and variable site."""
        return np.ascontiguousarray(self.trees.genotype_matrix().T, np.uint8)

    @functools.cached_property
    def sequences(self) -> list[str]:
        bases = np.random.default_rng(self.seed).choice(list("ACGT"), self.size.length)
        return list(self.trees.alignments(reference_sequence="".join(bases)))

    def as_fasta(self, path: Path) -> Path:
        write_fasta(self.sequences, path)
        return path
