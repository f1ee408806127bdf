"""The joint-distribution check of Geweke (2004), JASA 99, 799.

Parameters, genealogy, mutations and data are drawn from the model by the forward simulation below,
which shares no mathematics with coalkit. Such a state is an exact draw from the posterior given
its data, so a proposal that is right changes the mean of no statistic.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy.stats

import coalkit
from coalkit import kernels as k
from coalkit.kernels import NONE, compiled, kernel
from coalkit_plugins.demography import ExponentialGrowth
from coalkit_plugins.mutation import HKY, GammaRates


class Size(NamedTuple):
    num_tips: int
    num_listed: int
    largest_theta: float
    #: How often half of the tips show a missing or an ambiguous base.
    blurred_share: float
    num_iterations: int


#: Saturated with recurrent mutations; and like real data, where most sites are skipped.
TINY, REALISTIC = Size(6, 4, 3.0, 0.4, 3), Size(40, 150, 0.15, 0.02, 10)
NUM_CATEGORIES = 3
CONCENTRATION = (9.0, 6.0, 1.5, 4.0)
MODEL = coalkit.Model(
    demography=ExponentialGrowth(growth_rate=coalkit.Uniform(lower=0, upper=4)),
    mutation=HKY(
        kappa=coalkit.Gamma(shape=3, mean=4),
        frequencies=coalkit.Dirichlet(concentration=CONCENTRATION),
        site_rates=GammaRates(
            shape=coalkit.LogNormal(log_mean=0, log_sd=0.5), categories=NUM_CATEGORIES
        ),
    ),
)
# The columns of the parameters, in the order of MODEL.unknowns.
GROWTH, THETA, SHAPE, FREQUENCIES, KAPPA, NUM_PARAMETERS = 0, 1, 2, 3, 7, 8
MISSING, PURINE, PYRIMIDINE = 4, 5, 6
STATISTICS = (
    *("growth", "theta", "shape", "pi_A", "pi_C", "pi_G", "pi_T", "kappa"),
    *("log_tmrca", "log_length", "log_first_time", "cherries", "first_tips_are_sisters"),
    *("mutations", "on_tips", "by_the_root", "recurrent", "hidden", "transitions"),
    *("log_mutated_lengths", "positions", "excess_rate", "root_rate", "category", "unlisted_is_A"),
    *("position_by_rate_change", "log_likelihood"),
)


def draw_parameters(rng, count, largest_theta):
    """Return draws from the priors, and the category rates that go with each."""
    shapes = rng.lognormal(0, 0.5, count)
    parameters = np.column_stack(
        [
            rng.uniform(0, 4, count),
            rng.uniform(largest_theta / 60, largest_theta, count),
            shapes,
            rng.dirichlet(CONCENTRATION, count),
            rng.gamma(3, 4 / 3, count),
        ]
    )
    edges = scipy.stats.gamma.ppf(np.linspace(0, 1, NUM_CATEGORIES + 1), shapes[:, None])
    return parameters, NUM_CATEGORIES * np.diff(scipy.stats.gamma.cdf(edges, shapes[:, None] + 1))


@kernel
def hky_matrix(parameters):
    rates, mean = np.zeros((4, 4)), 0.0
    for old in range(4):
        for new in range(4):
            if new != old:
                bias = parameters[KAPPA] if (new - old) % 2 == 0 else 1.0
                rates[old, new] = parameters[FREQUENCIES + new] * bias
                rates[old, old] -= rates[old, new]
                mean += parameters[FREQUENCIES + old] * rates[old, new]
    for old in range(4):
        for new in range(4):
            rates[old, new] /= mean
    return rates


@kernel
def draw_base(state, weights, total):
    threshold = state.rng.random() * total
    for base in range(4):
        threshold -= max(weights[base], 0.0)
        if threshold < 0:
            break
    return base


@kernel
def draw_genealogy(state, growth, clock_rate):
    lineages, intensity = np.arange(state.num_tips), 0.0
    for count in range(state.num_tips, 1, -1):
        node = 2 * state.num_tips - count
        intensity += state.rng.standard_exponential() / (count * (count - 1) / 2)
        state.height[node] = clock_rate * math.log1p(growth * intensity) / growth
        for side in range(2):
            place = int(state.rng.random() * (count - side))
            state.children[node, side], state.parent[lineages[place]] = lineages[place], node
            lineages[place] = lineages[count - side - 1]
        lineages[count - 2] = node
    state.root, state.parent[node] = node, NONE


@kernel
def draw_site(state, site, parameters, rates, category_rates):
    """Evolve one site down the genealogy by Gillespie's method, and return each node's base."""
    bases = np.empty(state.num_nodes, np.int64)
    state.category[site] = int(state.rng.random() * NUM_CATEGORIES)
    state.root_state[site] = bases[state.root] = draw_base(state, parameters[FREQUENCIES:], 1.0)
    for node in range(state.root - 1, -1, -1):
        base, position = bases[state.parent[node]], 1.0
        length = (state.height[state.parent[node]] - state.height[node]) * category_rates[
            state.category[site]
        ]
        while True:
            position -= state.rng.standard_exponential() / (-rates[base, base] * length)
            if position < 0:
                break
            new = draw_base(state, rates[base], -rates[base, base])
            k.add_mutation(state, node, site, base, new, position)
            base = new
        bases[node] = base
    return bases


@kernel
def observe(state, site, bases, blurred_share):
    """Record a listed site. Half of the tips now and then show a missing or ambiguous base."""
    for tip in range(state.num_tips):
        code, luck = bases[tip], state.rng.random()
        if tip % 2 and luck < blurred_share:
            code = MISSING if luck < blurred_share / 2 else PURINE if code % 2 == 0 else PYRIMIDINE
            state.is_ambiguous[tip] = True
        state.codes[tip, state.pattern[site]] = code


@kernel
def simulate(state, parameters, category_rates, blurred_share):
    """Fill the state, and return whether site 0, which is unlisted, came out invariant."""
    for node in range(state.num_nodes):
        k.clear_branch(state, node)
        state.is_ambiguous[node] = False
    draw_genealogy(state, parameters[GROWTH], parameters[THETA] / 2)
    rates = hky_matrix(parameters)
    for site in range(state.num_sites):
        bases = draw_site(state, site, parameters, rates, category_rates)
        if site > 0:
            observe(state, site, bases, blurred_share)
            continue
        state.pattern[0] = bases[0]
        for tip in range(state.num_tips):
            if bases[tip] != bases[0]:
                return False
    for index in range(NUM_PARAMETERS):
        state.parameters[index] = parameters[index]
    k.index_patterns(state)
    k.publish_parameters(state)
    k.load_substitution_model(state)
    k.recount_root_rate(state)
    k.heights_changed(state)
    state.is_mapped, state.likelihood_is_fresh = True, False
    return True


@kernel
def measure_genealogy(state, row):
    length, first = 0.0, math.inf
    for node in range(state.num_nodes):
        if node != state.root:
            length += state.height[state.parent[node]] - state.height[node]
        if node >= state.num_tips:
            first = min(first, state.height[node])
            row[3] += max(state.children[node, 0], state.children[node, 1]) < state.num_tips
    row[0], row[1] = math.log(state.height[state.root] / state.clock_rate), math.log(length)
    row[2], row[4] = math.log(first / state.clock_rate), state.parent[0] == state.parent[1]


@kernel
def measure_mutations(state, row):
    k.measure_subtrees(state)
    for node in range(state.num_nodes):
        mutation = state.first_mutation[node]
        while mutation != NONE:
            site, position = state.mutation_site[mutation], state.position[mutation]
            length = state.height[state.parent[node]] - state.height[node]
            old, new = state.old_state[mutation], state.new_state[mutation]
            change = state.category_rate[state.category[site]] * (
                state.leaving_rate[new] - state.leaving_rate[old]
            )
            row[0] += 1
            row[1] += node < state.num_tips
            row[2] += state.parent[node] == state.root
            row[3] += state.site_count[site] > 1
            row[4] += k.count_on_branch(state, node, site) > 1
            row[5] += (new - old) % 2 == 0
            row[6] += math.log(length)
            row[7] += position
            row[8] += change * (state.subtree_length[node] - (1 - position) * length)
            row[12] += change * (position - 0.5) * length
            mutation = state.next_mutation[mutation]
    for site in range(state.num_sites):
        row[9] += state.leaving_rate[state.root_state[site]]
        row[10] += state.category[site]
    row[11] = state.pattern[0] == 0


@kernel
def check_paths(state):
    """Raise unless every site's mutations form paths from the root's base to what the tips show."""
    for site in range(state.num_sites):
        for node in range(state.num_nodes):
            base, position, mutation = (
                k.state_at(state, node, site),
                0.0,
                state.first_mutation[node],
            )
            if (
                node < state.num_tips
                and not state.allowed[state.codes[node, state.pattern[site]], base]
            ):
                raise AssertionError("a tip contradicts the data")
            while mutation != NONE:
                if state.mutation_site[mutation] == site:
                    if (
                        state.new_state[mutation] != base
                        or not position < state.position[mutation] < 1
                    ):
                        raise AssertionError("a path is broken or out of order")
                    base, position = state.old_state[mutation], state.position[mutation]
                mutation = state.next_mutation[mutation]
            if node != state.root and base != k.state_at(state, state.parent[node], site):
                raise AssertionError("a path does not start from its parent")


@compiled
def fill_statistics(state, size, parameters, category_rates, statistics):
    """Fill the statistics before and after the iterations, and return how many rows are used."""
    count = 0
    for replicate in range(len(parameters)):
        if not simulate(
            state, parameters[replicate], category_rates[replicate], size.blurred_share
        ):
            continue
        for stage in range(2):
            for _ in range(size.num_iterations * stage):
                k.iterate(state)
            if not state.is_mapped:
                k.map_all_sites(state)
            check_paths(state)
            row = statistics[count, stage]
            for index in range(len(row)):
                row[index] = state.parameters[index] if index < NUM_PARAMETERS else 0.0
            measure_genealogy(state, row[NUM_PARAMETERS:])
            measure_mutations(state, row[NUM_PARAMETERS + 5 :])
            row[-1] = k.peel(state)
        count += 1
    return count


def z_scores(proposals, num_replicates, seed, size=TINY):
    """Return the z score of the mean change of each statistic that the proposals change at all."""
    rng = np.random.Generator(np.random.SFC64(seed))
    constants = np.tile(np.arange(5, dtype=np.uint8), (size.num_tips, 1))
    patterns = k.Patterns(
        codes=np.hstack(
            [constants, np.full((size.num_tips, size.num_listed), PYRIMIDINE, np.uint8)]
        ),
        counts=np.repeat([0, 1], [5, size.num_listed]),
        num_unlisted_sites=1,
        allowed=coalkit.DNA.allowed,
    )
    theta = coalkit.Uniform(lower=size.largest_theta / 60, upper=size.largest_theta)
    model = MODEL.at({"mutation.theta_per_site": theta})
    start = model.draw(rng)
    genealogy = start.genealogy.sample(size.num_tips, start.demography, 1, rng)[0]
    chain = k.Chain(
        model=model,
        start=start,
        genealogy=genealogy,
        patterns=patterns,
        proposals=proposals,
        rng=rng,
    )
    chain.state.resize({"mutation_capacity": 10_000, "event_capacity": 500})
    statistics = np.empty((num_replicates, 2, len(STATISTICS)))
    count = chain.call(
        fill_statistics, size, *draw_parameters(rng, num_replicates, size.largest_theta), statistics
    )
    changes = statistics[:count, 1] - statistics[:count, 0]
    return {
        name: change.mean() / change.std() * math.sqrt(count)
        for name, change in zip(STATISTICS, changes.T, strict=True)
        if change.std() > 1e-9
    }
