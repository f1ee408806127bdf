"""Move each node between its older child and its parent."""

import math

import attrs

from coalkit import Need, Proposal, setting
from coalkit import kernels as k
from coalkit.kernels import ChainState, Record, array, kernel

# No pair of lineages survives this much intensity.
_MAX_INTENSITY = 1e100


class _Workspace(Record):
    depth_parity = array(int, "num_nodes")
    #: The nodes of even and of odd depth, and how many there are of each.
    batch = array(int, 2, "num_joins")
    batch_size = array(int, 2)
    height = array(float, "num_joins")
    hastings = array(float, "num_joins")
    intensity = array(float, "num_joins")


@attrs.frozen(kw_only=True)
class NodeHeights(Proposal):
    """Propose a new height for every node, with the mutations keeping their shares of a branch.

    Nodes whose depths have the same parity are never neighbours, so each half is proposed at once
    and the demography is called on a whole array.
    """

    needs = frozenset({Need.TIME_CHANGED_KINGMAN})
    workspace = _Workspace

    highest: int = setting(lower=1, default=1000000, help="Move only this many top nodes.")

    def sweep(self, state: ChainState, work: _Workspace) -> None:  # type: ignore[override]
        k.update_order(state)
        k.update_rates(state)
        k.update_intensities(state)
        _split_by_depth(state, work, self.highest)
        for parity in range(2):
            count = work.batch_size[parity]
            for index in range(count):
                _propose(state, work, work.batch[parity, index], index)
            k.evaluate(state, k.INTENSITY, count)
            for index in range(count):
                work.intensity[index] = state.call_output[index]
            k.evaluate(state, k.RELATIVE_SIZE, count)
            for index in range(count):
                _judge(state, work, work.batch[parity, index], index)
        state.order_is_fresh = False


@kernel
def _split_by_depth(state: ChainState, work: _Workspace, count: int) -> None:
    work.depth_parity[state.root] = work.batch_size[0] = work.batch_size[1] = 0
    for rank in range(state.num_joins - 1, max(state.num_joins - count, 0) - 1, -1):
        node = state.order[rank]
        parity = work.depth_parity[node]
        work.batch[parity, work.batch_size[parity]] = node
        work.batch_size[parity] += 1
        for side in range(2):
            work.depth_parity[state.children[node, side]] = 1 - parity


@kernel
def _propose(state: ChainState, work: _Workspace, node: int, index: int) -> None:
    """Multiply or divide the odds of the room below to the room above by up to 16."""
    signed = 6 * state.rng.random() - 3
    factor = (1 + abs(signed)) ** 2
    grow, shrink = (factor, 1.0) if signed > 0 else (1.0, factor)
    floor = k.older_child_height(state, node)
    below = state.height[node] - floor
    if node == state.root:
        work.hastings[index] = grow / shrink
        work.height[index] = floor + below * grow / shrink
    else:
        above = k.branch_length(state, node)
        stretch = (below + above) / (below * grow + above * shrink)
        work.hastings[index] = factor * stretch * stretch
        work.height[index] = floor + below * grow * stretch
    state.call_input[index] = work.height[index] / state.clock_rate


@kernel
def _judge(state: ChainState, work: _Workspace, node: int, index: int) -> None:
    old, new = state.height[node], work.height[index]
    intensity, size = work.intensity[index], state.call_output[index]
    ceiling = math.inf if node == state.root else state.height[state.parent[node]]
    if not (
        k.older_child_height(state, node) < new < ceiling
        and intensity < _MAX_INTENSITY
        and size > 0
    ):
        return
    log_ratio = (old - new) * state.rate_by_height[node]
    log_ratio -= _exposure_change(state, state.intensity[node], intensity)
    if state.branch_count[node]:
        log_ratio += state.branch_count[node] * math.log((ceiling - new) / (ceiling - old))
    for side in range(2):
        child = state.children[node, side]
        if state.branch_count[child]:
            foot = state.height[child]
            log_ratio += state.branch_count[child] * math.log((new - foot) / (old - foot))
    ratio = math.exp(min(log_ratio, 700.0)) * work.hastings[index] * state.relative_size[node]
    if state.rng.random() * size < ratio:
        state.height[node], state.intensity[node], state.relative_size[node] = new, intensity, size


@kernel(any_order=True)
def _exposure_change(state: ChainState, old: float, new: float) -> float:
    """Return the change in the intensity that all pairs of lineages survive, if one node moves.

    That total is the sum of the nodes' intensities plus the lesser of each pair of them.
    """
    change = new - min(new, old)
    intensity, first = state.intensity, state.num_tips
    for join in range(state.num_joins):
        change += min(new, intensity[first + join]) - min(old, intensity[first + join])
    return change
