"""The states of a tree sequence's samples, straight from its tables.

Each node has a row of states, one for each site. An edge copies a stretch of its parent's row into
its child's, and a mutation overwrites one state. Made from the oldest node to the youngest, these
copies take one step for each edge and mutation, however many trees share it.
"""

from typing import Any, NamedTuple

import numpy as np

from coalkit.data.alignment import Codes
from coalkit.typing import Integers

# Sites are taken a window at a time, so that the ancestors' rows need no more cells than this.
_MOST_CELLS, _MOST_CELLS_PER_SAMPLE = 1 << 22, 4096


class _Window(NamedTuple):
    """Some sites, and the copies that touch them, in the order in which they are made."""

    ancestral: Codes
    samples: Integers
    #: The last node stands for the ancestral states.
    num_nodes: int
    #: Each copy gives its target node the states of its source, from site `first` up to `end`.
    target: Integers
    source: Integers
    first: Integers
    end: Integers
    #: The state that a mutation writes instead, and −1 for an edge.
    state: Integers

    def part(self, start: int, stop: int) -> "_Window":
        """Return the window of these sites, with only the nodes that it needs."""
        kept = ((self.first < stop) & (self.end > start)).nonzero()[0]
        target, source = self.target[kept], self.source[kept]
        is_needed = np.zeros(self.num_nodes, bool)
        is_needed[self.samples] = is_needed[target] = is_needed[source] = is_needed[-1] = True
        number = is_needed.cumsum() - 1
        return _Window(
            ancestral=self.ancestral[start:stop],
            samples=number[self.samples],
            num_nodes=int(number[-1]) + 1,
            target=number[target],
            source=number[source],
            first=np.maximum(self.first[kept], start) - start,
            end=np.minimum(self.end[kept], stop) - start,
            state=self.state[kept],
        )


def sample_states(trees: Any, ancestral: Codes, derived: Codes, missing: int) -> Codes:
    """Return a row for each sample. Where one has no edge and no mutation, its state is missing."""
    codes = np.empty((trees.num_samples, trees.num_sites), np.uint8)
    _fill(codes, _whole(trees, ancestral, derived), missing)
    return codes


def _whole(trees: Any, ancestral: Codes, derived: Codes) -> _Window:
    parent, site, top = trees.edges_parent, trees.mutations_site, trees.num_nodes
    first, end = map(trees.sites_position.searchsorted, (trees.edges_left, trees.edges_right))
    edges = (first < end).nonzero()[0]
    # A sample with a child is not missing, even if it has no parent: it starts as ancestral.
    below_sample = edges[(trees.nodes_flags[parent[edges]] & 1).nonzero()]
    both = np.concatenate([below_sample, edges])
    target = np.concatenate([parent[below_sample], trees.edges_child[edges], trees.mutations_node])
    source, state = np.full(len(target), top), np.full(len(target), -1)
    source[len(below_sample) : len(both)], state[len(both) :] = parent[edges], derived
    first, end = np.concatenate([first[both], site]), np.concatenate([end[both], site + 1])
    order = (-trees.nodes_time)[target].argsort(kind="stable")
    copies = (each[order] for each in (target.astype(np.int64), source, first, end, state))
    return _Window(ancestral, trees.samples(), top + 1, *copies)


def _fill(codes: Codes, window: _Window, missing: int) -> None:
    size, width = codes.shape
    if width > 1 and window.num_nodes * width > max(_MOST_CELLS, _MOST_CELLS_PER_SAMPLE * size):
        for start, stop in (0, width // 2), (width // 2, width):
            _fill(codes[:, start:stop], window.part(start, stop), missing)
    else:
        _node_states(window, missing).take(window.samples, axis=0, out=codes, mode="clip")


def _node_states(window: _Window, missing: int) -> Codes:
    width = len(window.ancestral)
    cells = np.empty(window.num_nodes * width, np.uint8)
    rows = cells.reshape(window.num_nodes, width)
    rows[:] = window.ancestral
    rows[window.samples] = missing
    targets, sources = window.target * width + window.first, window.source * width + window.first
    steps = (each.data for each in (targets, sources, window.end - window.first, window.state))
    view = cells.data
    for target, source, span, state in zip(*steps, strict=True):
        if state < 0:
            view[target : target + span] = view[source : source + span]
        else:
            view[target] = state
    return rows
