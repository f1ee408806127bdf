"""One BEAST chain: its data, model, length and starting point, the same for both versions.

BEAST's parameters are size = theta_per_site / 2 and rate = growth_rate / size. In them:

- constant size: p(size) is proportional to 1 / size;
- growth: the Jacobian d(growth_rate) / d(rate) = size cancels that 1 / size, so p(size, rate) is
  flat wherever 0 <= rate * size <= GROWTH_RATE_MAX.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import linkage

from benchmarks.peers.model import THETA_MAX, THETA_MIN, Model


@dataclass(frozen=True)
class Run:
    """A chain of BEAST 1 or 2.

    Attributes:
        prior_only: Leave out the likelihood, and add moves that can cross the prior.
        epoch_operators: Use BEAST 2's default epoch-flex and tree-stretch operators, with which
            version 2.7.3 does not sample the prior.
    """

    version: int
    sequences: list[str]
    model: Model
    steps: int
    seed: int
    prior_only: bool = False
    epoch_operators: bool = False

    @property
    def log_every(self) -> int:
        """Steps between draws: far fewer than an autocorrelation time, so thinning costs little."""
        return min(max(self.steps // 2000, 1), 500)

    @property
    def burn_in(self) -> int:
        """The number of steps that are dropped."""
        return self.steps // 10

    @property
    def frequencies(self) -> str:
        """The shares of A, C, G and T among the unambiguous bases of all sequences."""
        counts = [sum(s.count(base) for s in self.sequences) for base in "ACGT"]
        return " ".join(str(count / sum(counts)) for count in counts)

    @property
    def use_ambiguities(self) -> str:
        """BEAST's flag for exact ambiguity codes: off when there are none, as that is faster."""
        return "true" if set("".join(self.sequences)) - set("ACGTN?-") else "false"

    @cached_property
    def start_size(self) -> float:
        """Half of Watterson's theta per site, kept inside the prior."""
        sample_size, num_variable = self._variable_columns.shape
        theta = num_variable / len(self.sequences[0]) / sum(1 / i for i in range(1, sample_size))
        return min(max(theta, 2 * THETA_MIN), THETA_MAX / 2) / 2

    @cached_property
    def start_newick(self) -> str:
        """The UPGMA genealogy, with tips s0, s1, ..."""
        sample_size, num_variable = self._variable_columns.shape
        nodes = [(f"s{i}", 0.0) for i in range(sample_size)]
        mergers = linkage(self._variable_columns, "average", "hamming")
        for rank, (*pair, distance, _) in enumerate(mergers, 1):
            # BEAST 1's growth model gives nearly tied heights probability zero. The rank keeps
            # nodes apart, and binary fractions add up exactly, leaving every tip at height 0.
            height = (distance * num_variable + rank / sample_size) / (2 * len(self.sequences[0]))
            height = round(height * 2**40) / 2**40
            children = (nodes[int(i)] for i in pair)
            nodes.append((f"({','.join(f'{n}:{height - h:.40f}' for n, h in children)})", height))
        return nodes[-1][0] + ";"

    @cached_property
    def _variable_columns(self) -> NDArray[np.uint8]:
        bases = np.array([np.frombuffer(s.encode(), np.uint8) for s in self.sequences])
        return bases[:, (bases != bases[0]).any(axis=0)]


def only(condition: object, xml: str) -> str:
    """Return `xml` if the condition holds, and otherwise nothing."""
    return xml if condition else ""
