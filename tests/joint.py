"""The joint-distribution check of Geweke (2004), JASA 99, 799.

Parameters, genealogy, mutations and data are drawn from the model by the forward simulation below,
which shares no mathematics with coalkit. Such a state is an exact draw from the posterior given
its data, so a proposal that is right changes the mean of no statistic.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import attrs
import numpy as np
import scipy.stats

import coalkit
from coalkit import kernels as k
from coalkit.kernels import NONE, compiled, kernel
from coalkit_plugins.demography import ExponentialGrowth
from coalkit_plugins.mutation import (
    GTR,
    HKY,
    GammaAndInvariant,
    GammaRates,
    RateClasses,
    RateMatrix,
)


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
# Every model's first two parameters. That of a unique event comes last.
GROWTH, THETA = 0, 1
PURINE, PYRIMIDINE = 5, 6
EVENT = coalkit.UniqueEvent(num_carriers=1, rate=coalkit.Uniform(lower=0, upper=3))
GENEALOGY_STATISTICS = (
    *("log_tmrca", "log_length", "log_first_time", "cherries", "first_tips_are_sisters"),
    *("log_stem", "carrier_tmrca"),
)
STATISTICS = (
    *GENEALOGY_STATISTICS,
    *("mutations", "on_tips", "by_the_root", "recurrent", "hidden", "transitions"),
    *("log_mutated_lengths", "positions", "excess_rate", "root_rate", "category", "unlisted_is_A"),
    *("position_by_rate_change", "log_likelihood"),
)
FIRST_MUTATION_STATISTIC = len(GENEALOGY_STATISTICS)


class Drawn(NamedTuple):
    """A row for each replicate: the parameters, and the process of mutation that they give."""

    parameters: np.ndarray
    frequencies: np.ndarray
    rates: np.ndarray
    category_rates: np.ndarray
    category_weights: np.ndarray


class Scenario(NamedTuple):
    model: coalkit.Model
    #: Draws the parameters of the mutation model but theta. Its rates need not be scaled.
    draw: Callable[[np.random.Generator, int], Drawn]


def gamma_slices(shapes):
    edges = scipy.stats.gamma.ppf(np.linspace(0, 1, NUM_CATEGORIES + 1), shapes[:, None])
    return NUM_CATEGORIES * np.diff(scipy.stats.gamma.cdf(edges, shapes[:, None] + 1))


def draw_hky(rng, count):
    shapes, frequencies = rng.lognormal(0, 0.5, count), rng.dirichlet(CONCENTRATION, count)
    kappa, is_transition = rng.gamma(3, 4 / 3, count), np.roll(np.eye(4), 2, axis=1)
    rates = frequencies[:, None] * kappa[:, None, None] ** is_transition
    weights = np.full((count, NUM_CATEGORIES), 1 / NUM_CATEGORIES)
    parameters = np.column_stack([shapes, frequencies, kappa])
    return Drawn(parameters, frequencies, rates, gamma_slices(shapes), weights)


def draw_gtr(rng, count):
    shapes, invariant = rng.lognormal(0, 0.5, count), rng.beta(2, 3, (count, 1))
    frequencies, exchange = rng.dirichlet(CONCENTRATION, count), rng.dirichlet([2.0] * 6, count)
    rates = np.zeros((count, 4, 4))
    rates[:, *np.triu_indices(4, 1)] = exchange
    return Drawn(
        np.column_stack([shapes, invariant, frequencies, exchange]),
        frequencies,
        (rates + rates.transpose(0, 2, 1)) * frequencies[:, None],
        np.hstack([0 * invariant, gamma_slices(shapes)]),
        np.hstack([invariant, *[(1 - invariant) / NUM_CATEGORIES] * NUM_CATEGORIES]),
    )


def draw_cycle(rng, count):
    weights = rng.dirichlet([2.0, 3.0, 2.0], count)
    # What flows into each state of a cycle must flow out, so its frequency is 1 / its rate.
    frequencies = 1 / CYCLE.sum(axis=1)
    fixed = (frequencies / frequencies.sum(), CYCLE, np.array(CLASS_RATES))
    return Drawn(weights, *(np.repeat([each], count, axis=0) for each in fixed), weights)


CYCLE, CLASS_RATES = np.array([[0, 1.0, 0], [0, 0, 2], [5, 0, 0]]), (0.0, 1.0, 6.0)
HKY_GAMMA = Scenario(MODEL, draw_hky)
GTR_INVARIANT = Scenario(
    attrs.evolve(
        MODEL,
        mutation=GTR(
            frequencies=MODEL.mutation.frequencies,
            exchange_rates=coalkit.Dirichlet(concentration=(2.0,) * 6),
            site_rates=GammaAndInvariant(
                shape=MODEL.mutation.site_rates.shape,
                categories=NUM_CATEGORIES,
                share=coalkit.Beta(alpha=2, beta=3),
            ),
        ),
    ),
    draw_gtr,
)
#: Three states that change in one direction only, with a class of sites that never change.
CYCLE_CLASSES = Scenario(
    attrs.evolve(
        MODEL,
        mutation=RateMatrix(
            states="XYZ",
            rates=CYCLE.tolist(),
            site_rates=RateClasses(
                rates=CLASS_RATES, weights=coalkit.Dirichlet(concentration=(2.0, 3.0, 2.0))
            ),
        ),
    ),
    draw_cycle,
)


def draw_all(scenario, rng, count, largest_theta, has_event):
    """Return draws from the priors, with every rate scaled to a mean of 1."""
    parameters, frequencies, rates, category_rates, weights = scenario.draw(rng, count)
    first = [rng.uniform(0, 4, count), rng.uniform(largest_theta / 60, largest_theta, count)]
    rates = rates * (1 - np.eye(rates.shape[1]))
    rates -= rates.sum(axis=2, keepdims=True) * np.eye(rates.shape[1])
    return Drawn(
        np.column_stack([*first, parameters, *[rng.uniform(0, 3, count)] * has_event]),
        frequencies,
        rates / -np.einsum("ij,ijj->i", frequencies, rates)[:, None, None],
        category_rates / (category_rates * weights).sum(axis=1, keepdims=True),
        weights,
    )


@kernel
def draw_base(state, weights, total):
    threshold = state.rng.random() * total
    for base in range(len(weights)):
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
def draw_event(state):
    """Scatter the event's mutations, and return whether there was exactly one."""
    count, stem, rate = 0, NONE, state.parameters[state.num_parameters - 1] / 2
    for node in range(state.root):
        time = (state.height[state.parent[node]] - state.height[node]) / state.clock_rate
        while (time := time - state.rng.standard_exponential() / rate) > 0:
            count, stem = count + 1, node
    if count == 1:
        state.num_carriers = 0
        for tip in range(state.num_tips):
            node = tip
            while node < stem:
                node = state.parent[node]
            state.is_carrier[tip] = node == stem
            state.num_carriers += node == stem
        state.carrier_node = stem
    return count == 1


@kernel
def begin_replicate(state, parameters):
    """Set the parameters, a genealogy and any event. Return False to drop the replicate."""
    k.clear_mutations(state)
    for index in range(state.num_parameters):
        state.parameters[index] = parameters[index]
    k.publish_parameters(state)
    draw_genealogy(state, parameters[GROWTH], parameters[THETA] / 2)
    k.heights_changed(state)
    state.is_mapped, state.likelihood_is_fresh, state.rates_are_fresh = True, False, False
    return state.num_carriers == 0 or draw_event(state)


@kernel
def draw_site(state, site, drawn, replicate):
    """Evolve one site down the genealogy by Gillespie's method, and return each node's base."""
    bases = np.empty(state.num_nodes, np.int64)
    rates, category_rates = drawn.rates[replicate], drawn.category_rates[replicate]
    state.category[site] = draw_base(state, drawn.category_weights[replicate], 1.0)
    state.root_state[site] = bases[state.root] = draw_base(state, drawn.frequencies[replicate], 1.0)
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
            is_missing = luck < blurred_share / 2 or state.num_states != 4
            code = state.num_states if is_missing else PURINE if code % 2 == 0 else PYRIMIDINE
            state.is_ambiguous[tip] = True
        state.codes[tip, state.pattern[site]] = code


@kernel
def simulate(state, drawn, replicate, blurred_share):
    """Fill the state, and return whether site 0, which is unlisted, came out invariant."""
    if not begin_replicate(state, drawn.parameters[replicate]):
        return False
    for node in range(state.num_nodes):
        state.is_ambiguous[node] = False
    for site in range(state.num_sites):
        bases = draw_site(state, site, drawn, replicate)
        if site > 0:
            observe(state, site, bases, blurred_share)
            continue
        state.pattern[0] = bases[0]
        for tip in range(state.num_tips):
            if bases[tip] != bases[0]:
                return False
    k.index_patterns(state)
    k.load_substitution_model(state)
    k.recount_root_rate(state)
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
    if state.num_carriers:
        top = state.carrier_node
        k.find_carriers(state)
        if state.carrier_node != top:
            raise AssertionError("the carriers are not the clade that the state says")
        row[5] = math.log((state.height[state.parent[top]] - state.height[top]) / state.clock_rate)
        row[6] = state.height[top] / state.clock_rate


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
def fill_statistics(state, size, drawn, statistics):
    """Fill the statistics before and after the iterations, and return how many rows are used."""
    count, first = 0, state.num_parameters
    for replicate in range(len(statistics)):
        if not simulate(state, drawn, replicate, size.blurred_share):
            continue
        for stage in range(2):
            for _ in range(size.num_iterations * stage):
                k.iterate(state)
            if not state.is_mapped:
                k.map_all_sites(state)
            check_paths(state)
            row = statistics[count, stage]
            for index in range(len(row)):
                row[index] = state.parameters[index] if index < first else 0.0
            measure_genealogy(state, row[first:])
            measure_mutations(state, row[first + FIRST_MUTATION_STATISTIC :])
            row[-1] = k.peel(state)
        count += 1
    return count


def chain_for(model, patterns, proposals, rng):
    """Return a chain with room to spare, whose state each replicate will overwrite."""
    start = model.draw(rng)
    genealogy = start.genealogy.sample(patterns.sizes["num_tips"], start.demography, 1, rng)[0]
    chain = k.Chain(
        model=model,
        start=start,
        genealogy=genealogy,
        patterns=patterns,
        proposals=proposals,
        rng=rng,
        carriers=[0] if model.unique_event else [],
    )
    chain.state.resize({"mutation_capacity": 10_000, "event_capacity": 500})
    return chain


def scores_of(chain, names, statistics):
    """Return the z score of the mean change of each statistic that changes at all."""
    changes = statistics[:, 1] - statistics[:, 0]
    names = (*chain.columns[: chain.state.num_parameters], *names)
    return {
        name: change.mean() / change.std() * math.sqrt(len(change))
        for name, change in zip(names, changes.T, strict=True)
        if not change.std() <= 1e-9
    }


def z_scores(proposals, num_replicates, seed, size=TINY, scenario=HKY_GAMMA, has_event=False):
    """Return `scores_of` the proposals on sequences."""
    rng, alphabet = np.random.Generator(np.random.SFC64(seed)), scenario.model.mutation.alphabet
    num_constant, last_code = alphabet.missing_code + 1, min(PYRIMIDINE, len(alphabet.allowed) - 1)
    constants = np.tile(np.arange(num_constant, dtype=np.uint8), (size.num_tips, 1))
    listed = np.full((size.num_tips, size.num_listed), last_code, np.uint8)
    patterns = k.Patterns(
        codes=np.hstack([constants, listed]),
        counts=np.repeat([0, 1], [num_constant, size.num_listed]),
        num_unlisted_sites=1,
        allowed=alphabet.allowed,
    )
    theta = coalkit.Uniform(lower=size.largest_theta / 60, upper=size.largest_theta)
    event = EVENT if has_event else None
    model = scenario.model.at({"mutation.theta_per_site": theta, "unique_event": event})
    chain = chain_for(model, patterns, proposals, rng)
    drawn = draw_all(scenario, rng, num_replicates, size.largest_theta, has_event)
    statistics = np.empty((num_replicates, 2, chain.state.num_parameters + len(STATISTICS)))
    count = chain.call(fill_statistics, size, drawn, statistics)
    return scores_of(chain, STATISTICS, statistics[:count])
