"""A proposal in plain Python, which coalkit compiles."""

import math

import attrs

from coalkit import Proposal, kernels


@attrs.frozen(kw_only=True)
class NodeSlide(Proposal):
    """Redraw the height of one node, uniformly between its older child's and its parent's."""

    def propose(self, state: kernels.ChainState) -> float:
        node = state.num_tips + kernels.random_index(state, state.num_tips - 1)
        if node == state.root:
            return -math.inf
        floor = kernels.older_child_height(state, node)
        ceiling = state.height[state.parent[node]]
        state.height[node] = floor + (ceiling - floor) * state.rng.random()
        return 0.0
