"""Count the clades of coalkit's genealogies and of BEAST 2's. A clade is a bit for each tip."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import coalkit
from benchmarks.measure import BenchmarkError, measure
from benchmarks.peers.beast_command import prepare
from benchmarks.peers.beast_run import Run

Frequencies = dict[int, float]


def largest_gap(runs: Sequence[Frequencies]) -> float:
    """Return the most that any clade's frequency differs between any two of the runs."""
    table = np.array([[run.get(clade, 0.0) for run in runs] for clade in set().union(*runs)])
    return float(np.ptp(table, axis=1).max())


def chain_frequencies(result: coalkit.Result, pooled: bool = False) -> list[Frequencies]:
    """Return each chain's frequencies over all its genealogies. The tips are named s0, s1, ..."""
    draws = result.genealogies
    if draws is None:
        raise BenchmarkError("coalkit kept no genealogies.")
    tips = [1 << int(name[1:]) for name in draws.names]
    chain = draws.chain * (not pooled)
    return [
        _frequencies(
            [_clades(draws.genealogies[int(x)], tips) for x in np.flatnonzero(chain == each)]
        )
        for each in np.unique(chain)
    ]


def beast_frequencies(run: Run) -> Frequencies:
    """Run BEAST 2 with a log of its trees, and return the frequencies after the burn-in."""
    logger = f"""<logger logEvery="{4 * run.log_every}" fileName="trees.nex" mode="tree">
      <log idref="tree"/></logger></run>"""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command, xml = prepare(run, folder), folder / "run.xml"
        xml.write_text(xml.read_text().replace("</run>", logger))
        done = measure(command, folder)
        if done.status:
            raise BenchmarkError(f"BEAST 2 failed:\n{done.output[-4000:]}")
        text = (folder / "trees.nex").read_text()
    tips = {label: 1 << int(tip) for label, tip in re.findall(r"(?m)^\s*(\d+) s(\d+)", text)}
    trees = re.findall(r"(?m)^tree STATE_(\d+) = (.*)", text)
    return _frequencies([_newick_clades(x, tips) for step, x in trees if int(step) > run.burn_in])


def _frequencies(trees: Sequence[Iterator[int]]) -> Frequencies:
    counts = Counter(clade for tree in trees for clade in tree)
    return {clade: count / len(trees) for clade, count in counts.items()}


def _clades(genealogy: coalkit.Genealogy, tips: list[int]) -> Iterator[int]:
    below = tips + [0] * (len(tips) - 1)
    for node, parent in enumerate(genealogy.parents[:-1].tolist()):
        below[parent] |= below[node]
    yield from below[len(tips) :]


def _newick_clades(newick: str, tips: dict[str, int]) -> Iterator[int]:
    pending = []
    for token in re.findall(r"(?<=[(,])\d+|\)", newick):
        if token == ")":
            pending.append(pending.pop() | pending.pop())
            yield pending[-1]
        else:
            pending.append(tips[token])
