"""Every proposal leaves the joint law of the state and the data unchanged.

Each check compares at most 27 statistics with a limit of 4.75 standard errors: a false alarm in
18,000 seeds. `COALKIT_REPLICATES` sets the size, which `make calibrate` raises.
"""

import math
import os

import attrs
import pytest

import coalkit
from coalkit import kernels as k
from coalkit_plugins.mcmc import MCMC
from joint import MODEL, REALISTIC, TINY, z_scores

NUM_REPLICATES = int(os.environ.get("COALKIT_REPLICATES", "200000"))
LIMIT = 4.75
PROPOSALS = coalkit.installed().of_kind("proposal")


def largest_z(proposals, num_replicates=NUM_REPLICATES, size=TINY):
    scores = z_scores(proposals, num_replicates, seed=1, size=size)
    assert scores, "the proposals never moved"
    return max(map(abs, scores.values()))


@pytest.mark.parametrize("name", PROPOSALS)
def test_each_proposal_is_exact(name):
    assert largest_z([PROPOSALS[name]()]) < LIMIT


def test_all_proposals_are_exact_together():
    assert largest_z([each() for each in PROPOSALS.values()], NUM_REPLICATES // 2) < LIMIT


def test_the_default_mix_is_exact_on_data_of_a_realistic_size():
    data = coalkit.Alignment.from_sequences({"a": "A", "b": "A"})
    proposals = MCMC().completed(MODEL, data).proposals
    assert largest_z(proposals, NUM_REPLICATES // 20, REALISTIC) < LIMIT


@attrs.frozen(kw_only=True)
class RootStretchWithoutJacobian(coalkit.Proposal):
    def propose(self, state):
        floor = k.older_child_height(state, state.root)
        factor = math.exp(state.rng.random() - 0.5)
        state.height[state.root] = floor + (state.height[state.root] - floor) * factor
        return 0.0


@attrs.frozen(kw_only=True)
class RedrawWithoutHiddenMutations(coalkit.Proposal):
    def sweep(self, state):
        top = state.parent[0]
        k.clear_branch(state, 0)
        for site in range(state.num_sites):
            start = k.state_at(state, top, site)
            k.draw_needed_path(state, 0, site, start, k.required_code(state, 0, site, start))


@pytest.mark.parametrize("fault", [RootStretchWithoutJacobian, RedrawWithoutHiddenMutations])
def test_a_planted_fault_is_caught(fault):
    assert largest_z([fault()]) > 2 * LIMIT
