"""The joint-distribution check, for data whose lineages all mutate at one rate."""

import math

import attrs
import numpy as np

import coalkit
from coalkit import kernels as k
from coalkit.kernels import NONE, compiled, kernel
from coalkit.testing.joint.forward import begin_replicate
from coalkit.testing.joint.measures import (
    FIRST_MUTATION_STATISTIC,
    GENEALOGY_STATISTICS,
    measure_genealogy,
)
from coalkit.testing.joint.scenarios import EVENT, MODEL
from coalkit.testing.joint.scores import chain_for, scores_of
from coalkit_plugins.mcmc import MCMC
from coalkit_plugins.mcmc.data.gene_tree_evidence import GeneTreeEvidence, add_edge
from coalkit_plugins.mcmc.data.repeat_evidence import RepeatEvidence
from coalkit_plugins.mcmc.data.site_counts import CountEvidence
from coalkit_plugins.mutation import InfiniteSites, Stepwise

NUM_TIPS, NUM_ITERATIONS, MAX_SITES = 7, 3, 200
THETA = coalkit.Uniform(lower=0.2, upper=8)
# Uneven, with a drift, so that no symmetry hides a slip.
STEPS, CHANCES = (-1, 1, 2), (0.5, 0.3, 0.2)
STATISTICS = (
    *GENEALOGY_STATISTICS,
    *("mutations", "on_tips", "by_the_root", "log_mutated_lengths", "positions", "ages"),
    *("changes", "squared_changes", "changes_by_position", "log_likelihood"),
)


@kernel
def scatter(state, is_repeats):
    """Put Poisson mutations on each branch, at new sites or as steps. Return the repeats."""
    repeats = np.zeros(state.num_nodes, np.int64)
    for node in range(state.root - 1, -1, -1):
        length = state.height[state.parent[node]] - state.height[node]
        present, position = repeats[state.parent[node]], 1.0
        while (position := position - state.rng.standard_exponential() / length) > 0:
            if is_repeats:
                luck = state.rng.random()
                step = STEPS[(luck > CHANCES[0]) + (luck > CHANCES[0] + CHANCES[1])]
                k.add_mutation(state, node, 0, present, present + step, position)
                present += step
            else:
                k.add_mutation(state, node, state.num_mutations % state.num_sites, 0, 1, position)
        repeats[node] = present
    return repeats


@kernel
def observe_gene_tree(state, work, is_rooted):
    scatter(state, False)
    work.num_edges, work.log_constant = 0, 0.0
    for bucket in range(work.num_buckets):
        work.bucket_entry[bucket] = NONE
    for site in range(state.num_sites):
        state.root_state[site] = 0
    keys = np.zeros(state.num_nodes, np.int64)
    for node in range(state.root):
        keys[node] ^= work.key[node] if node < state.num_tips else 0
        keys[state.parent[node]] ^= keys[node]
    # Without the ancestral states, tip 0 has state 0, and the root's two branches are one edge.
    above_first_tip = state.root if is_rooted else 0
    for node in range(state.root):
        size, key, other_key = state.branch_count[node], keys[node], keys[node] ^ keys[state.root]
        if node == above_first_tip:
            key, other_key, above_first_tip = other_key, key, state.parent[node]
            mutation = state.first_mutation[node]
            while mutation != NONE:
                state.old_state[mutation], state.new_state[mutation] = 1, 0
                mutation = state.next_mutation[mutation]
        if not is_rooted and state.parent[node] == state.root:
            other = k.sibling(state, node)
            size = size + state.branch_count[other] if node < other else 0
        if size:
            add_edge(work, size, key, NONE if is_rooted else other_key)


@kernel
def observe_counts(state, work, is_whole):
    """With an event, count the sites among its carriers, and the others too if `is_whole`."""
    scatter(state, False)
    among = 0
    for branch in range(state.root if state.num_carriers else 0):
        node = state.parent[branch]
        while node < state.carrier_node:
            node = state.parent[node]
        among += state.branch_count[branch] * (node == state.carrier_node)
    work.count[0] = state.num_mutations - among if is_whole else NONE
    work.count[1] = among if state.num_carriers else NONE


@kernel
def observe_repeats(state, work, unused):
    repeats = scatter(state, True)
    fewest = repeats[: state.num_tips].min()
    for tip in range(state.num_tips):
        work.repeats[tip] = repeats[tip] - fewest
    work.spread, state.root_state[0] = repeats[: state.num_tips].max() - fewest, -fewest
    for branch in range(state.num_nodes):
        mutation = state.first_mutation[branch]
        while mutation != NONE:
            state.old_state[mutation] -= fewest
            state.new_state[mutation] -= fewest
            mutation = state.next_mutation[mutation]


@kernel
def measure_mutations(state, row):
    for node in range(state.num_nodes):
        mutation = state.first_mutation[node]
        while mutation != NONE:
            position = state.position[mutation]
            length = state.height[state.parent[node]] - state.height[node]
            change = state.new_state[mutation] - state.old_state[mutation]
            row[0] += 1
            row[1] += node < state.num_tips
            row[2] += state.parent[node] == state.root
            row[3] += math.log(length)
            row[4] += position
            row[5] += (state.height[node] + position * length) / state.clock_rate
            row[6] += change
            row[7] += change * change
            row[8] += change * (position - 0.5)
            mutation = state.next_mutation[mutation]


def filler(observe):
    @compiled
    def fill_statistics(state, work, flag, parameters, statistics):
        count, first = 0, state.num_parameters
        for replicate in range(len(statistics)):
            if not begin_replicate(state, parameters[replicate]):
                continue
            observe(state, work, flag)
            for stage in range(2):
                for _ in range(NUM_ITERATIONS * stage):
                    k.iterate(state)
                if not state.is_mapped:
                    k.map_mutations(state)
                row = statistics[count, stage]
                for index in range(len(row)):
                    row[index] = state.parameters[index] if index < first else 0.0
                measure_genealogy(state, row[first:])
                measure_mutations(state, row[first + FIRST_MUTATION_STATISTIC :])
                row[-1] = k.log_likelihood(state)
            count += 1
        return count

    return fill_statistics


@attrs.frozen(kw_only=True, eq=False)
class RoomyGeneTree(GeneTreeEvidence):
    @property
    def sizes(self):
        return {"num_tips": NUM_TIPS, "num_sites": MAX_SITES, "num_buckets": 32}


_GENE_TREE = RoomyGeneTree(
    tree=coalkit.GeneTree.of([[]], [NUM_TIPS]), vertices=np.zeros(NUM_TIPS, int)
)
_COUNTS = CountEvidence(
    sample_size=NUM_TIPS, length=1, sites_used=1.0, among_carriers=0, elsewhere=0
)
_REPEATS = RepeatEvidence(repeats=np.zeros(NUM_TIPS, int), num_steps=len(STEPS))
_FILL_GENE_TREE, _FILL_COUNTS = filler(observe_gene_tree), filler(observe_counts)
_PAIR = coalkit.Alignment.from_sequences({"a": "A", "b": "C"})
_ALLELES = coalkit.Alleles(names=("a", "b"), alleles=np.array([1, 2]), are_repeats=True)
_TYPED = coalkit.SiteCounts(sample_size=2, segregating_sites=1)
#: For each kind: its mutation model, data of that kind, and how the check runs it.
KINDS = {
    "rooted": (InfiniteSites(theta=THETA, root="a"), _PAIR, _GENE_TREE, _FILL_GENE_TREE, True),
    "unrooted": (InfiniteSites(theta=THETA), _PAIR, _GENE_TREE, _FILL_GENE_TREE, False),
    "counts": (InfiniteSites(theta=THETA), _TYPED, _COUNTS, _FILL_COUNTS, True),
    "part_counted": (InfiniteSites(theta=THETA), _TYPED, _COUNTS, _FILL_COUNTS, False),
    "repeats": (
        Stepwise(theta=THETA, steps=STEPS, chances=CHANCES),
        *(_ALLELES, _REPEATS, filler(observe_repeats), False),
    ),
}


def default_mix(kind, has_event):
    mutation, data, *_ = KINDS[kind]
    event = EVENT if data is _TYPED else coalkit.UniqueEvent(carriers=("b",), rate=EVENT.rate)
    model = attrs.evolve(MODEL, mutation=mutation, unique_event=event if has_event else None)
    return MCMC().completed(model, data).proposals


def z_scores(kind, proposals, num_replicates, has_event):
    mutation, _, evidence, fill_statistics, flag = KINDS[kind]
    rng = np.random.Generator(np.random.SFC64(1))
    model = attrs.evolve(MODEL, mutation=mutation, unique_event=EVENT if has_event else None)
    chain = chain_for(model, evidence, proposals, rng)
    limits = np.array([(0, 4), (THETA.lower, THETA.upper), (0, 3)][: 2 + has_event])
    parameters = rng.uniform(*limits.T, (num_replicates, len(limits)))
    statistics = np.empty((num_replicates, 2, len(limits) + len(STATISTICS)))
    count = chain.call(fill_statistics, chain.work, flag, parameters, statistics)
    return scores_of(chain, STATISTICS, statistics[:count])
