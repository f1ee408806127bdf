"""Genealogies as Newick text and as tskit's files."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

import attrs
import numpy as np

import coalkit
from coalkit import Exporter, Genealogy, Replicate


@attrs.frozen(kw_only=True)
class Newick(Exporter):
    """A line for each replicate's genealogy, in N generations.

    With recombination each marginal genealogy has a line, after [replicate, left end, right end].
    """

    suffix = "nwk"
    holds_many = True

    def refusal(self, replicate: Replicate) -> str | None:
        return None if replicate.genealogy else "there is no genealogy to write."

    def write(self, replicates: Iterable[Replicate], count: int, file: BinaryIO) -> None:
        for number, replicate in enumerate(replicates, start=1):
            genealogy = replicate.genealogy
            for left, right, text in marginal_texts(genealogy, 1.0):
                place = "" if genealogy.intervals is None else f"[{number} {left!r} {right!r}]"
                file.write(f"{place}{text}\n".encode())


def marginal_texts(genealogy: Genealogy, scale: float) -> Iterator[tuple[float, float, str]]:
    """Yield the ends and the text of each marginal genealogy, with its times multiplied by `scale`.

    Several roots are wrapped in one more pair of brackets, with no branch lengths.
    """
    for left, right, marginal in genealogy.marginals():
        order = np.lexsort((marginal.child, marginal.times[marginal.child]))
        edges = marginal.child[order], marginal.parent[order]
        roots = coalkit.newick(marginal.sample_size, *edges, marginal.times * scale)
        yield (
            float(left),
            float(right),
            f"{roots[0]};" if len(roots) == 1 else f"({','.join(roots)});",
        )


@attrs.frozen(kw_only=True)
class TreeSequence(Exporter):
    """A tskit file for each replicate, with its genealogy in N generations and its sites."""

    suffix = "trees"

    def refusal(self, replicate: Replicate) -> str | None:
        return None if replicate.genealogy else "there is no genealogy to write."

    def write(self, replicates: Iterable[Replicate], count: int, file: BinaryIO) -> None:
        for replicate in replicates:
            replicate.to_tskit().dump(file)
