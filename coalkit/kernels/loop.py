"""The compiled loop that runs a chain's proposals and writes down its draws."""

import math

from coalkit.kernels.calls import (
    ANCESTRY,
    FIRST_PRIOR,
    GENEALOGY_DENSITY,
    SUBSTITUTION,
    THETA,
    call_function,
    load_substitution_model,
    log_prior,
    publish_parameters,
)
from coalkit.kernels.coalescent import log_kingman_density
from coalkit.kernels.compiler.jit import compiled, kernel
from coalkit.kernels.draws import accept
from coalkit.kernels.mapping import map_all_sites
from coalkit.kernels.peeling import peel
from coalkit.kernels.state import ChainState
from coalkit.kernels.tree import heights_changed, older_child_height, total_length
from coalkit.kernels.walks import tuning_factor
from coalkit.typing import Floats, Integers

#: What follows the parameters in a row of draws.
COLUMNS = (
    "clock_rate",
    "tmrca_substitutions",
    "total_length_substitutions",
    "num_mutations",
    "log_likelihood",
)
_EVERY_GROUP = THETA | ANCESTRY | SUBSTITUTION
_MAX_STEP_SIZE = 10.0


@compiled
def fill_draws(
    state: ChainState,
    thinning: int,
    draws: Floats,
    marked: Integers,
    parents: Integers,
    times: Floats,
) -> None:
    """Fill each row of `draws` after `thinning` more iterations.

    At each of the `marked` rows, also fill the next row of `parents` and of `times`.
    """
    num_genealogies = 0
    for row in range(len(draws)):
        for _ in range(thinning):
            iterate(state)
        first = state.num_parameters
        for index in range(first):
            draws[row, index] = state.parameters[index]
        draws[row, first] = state.clock_rate
        draws[row, first + 1] = state.height[state.root]
        draws[row, first + 2] = total_length(state)
        draws[row, first + 3] = state.num_mutations
        draws[row, first + 4] = _log_likelihood(state)
        if num_genealogies < len(marked) and marked[num_genealogies] == row:
            for node in range(state.num_nodes):
                parents[num_genealogies, node] = state.parent[node]
                times[num_genealogies, node] = state.height[node] / state.clock_rate
            num_genealogies += 1


@kernel
def iterate(state: ChainState) -> None:
    """Run each proposal as often as its weight says, in order."""
    for proposal in range(state.num_proposals):
        weight = state.proposal_weight[proposal]
        state.proposal = proposal
        for _ in range(int((state.iteration + 1) * weight) - int(state.iteration * weight)):
            if state.is_sweep[proposal]:
                _sweep(state)
            else:
                _propose_and_judge(state)
    state.iteration += 1


@kernel
def _call_proposal(state: ChainState) -> float:
    return call_function(state, FIRST_PRIOR + state.num_unknowns + state.proposal)


@kernel
def _sweep(state: ChainState) -> None:
    if not state.is_mapped:
        map_all_sites(state)
    _call_proposal(state)
    state.likelihood_is_fresh = False


@kernel
def _log_likelihood(state: ChainState) -> float:
    if not state.likelihood_is_fresh:
        state.log_likelihood = peel(state)
        state.likelihood_is_fresh, state.prior_is_fresh = True, False
    return state.log_likelihood


@kernel
def _log_genealogy_density(state: ChainState) -> float:
    if state.is_kingman:
        return log_kingman_density(state)
    return call_function(state, GENEALOGY_DENSITY) - state.num_joins * math.log(state.clock_rate)


@kernel
def _propose_and_judge(state: ChainState) -> None:
    """Take one Metropolis-Hastings step with the mutations summed out.

    After an acceptance they are drawn afresh, when next needed. That makes it an exact step on
    the whole state, in which the new mutations are proposed from their conditional law.
    """
    old_root, old_log_likelihood = state.root, _log_likelihood(state)
    if not state.prior_is_fresh:
        state.log_prior_density = log_prior(state, _EVERY_GROUP) + _log_genealogy_density(state)
    _remember(state)
    log_ratio = _call_proposal(state) - state.log_prior_density
    proposed = log_prior(state, _EVERY_GROUP) if log_ratio > -math.inf else -math.inf
    is_possible = proposed > -math.inf and _is_in_order(state)
    changes_rates = is_possible and _changes_rates(state)
    if is_possible:
        _take_effect(state, changes_rates)
        proposed += _log_genealogy_density(state)
    needs_peeling = changes_rates or _changes_genealogy(state)
    log_ratio = log_ratio + proposed if is_possible else -math.inf
    if needs_peeling and log_ratio > -math.inf:
        state.log_likelihood = peel(state)
        log_ratio += state.log_likelihood - old_log_likelihood
    if state.is_tuning:
        step_size = state.step_size[state.proposal] * tuning_factor(state, log_ratio, 1)
        state.step_size[state.proposal] = min(step_size, _MAX_STEP_SIZE)
    if accept(state, log_ratio):
        state.log_prior_density = proposed
        state.is_mapped = state.is_mapped and not needs_peeling
    else:
        _recall(state, old_root)
        _take_effect(state, changes_rates)
        state.log_likelihood = old_log_likelihood
    state.prior_is_fresh = True


@kernel
def _is_in_order(state: ChainState) -> bool:
    for node in range(state.num_tips, state.num_nodes):
        if not older_child_height(state, node) < state.height[node] < math.inf:
            return False
    return True


@kernel
def _changes_genealogy(state: ChainState) -> bool:
    for node in range(state.num_nodes):
        has_moved = state.height[node] != state.old_height[node]
        if has_moved or state.parent[node] != state.old_links[node, 2]:
            return True
    return False


@kernel
def _changes_rates(state: ChainState) -> bool:
    for index in range(state.num_parameters):
        has_changed = state.parameters[index] != state.old_parameters[index]
        if has_changed and state.parameter_group[index] == SUBSTITUTION:
            return True
    return False


@kernel
def _take_effect(state: ChainState, changes_rates: bool) -> None:
    publish_parameters(state)
    if changes_rates:
        load_substitution_model(state)
    heights_changed(state)
    state.rates_are_fresh = False


@kernel
def _remember(state: ChainState) -> None:
    for index in range(state.num_parameters):
        state.old_parameters[index] = state.parameters[index]
    for node in range(state.num_nodes):
        links = state.old_links[node]
        links[0], links[1] = state.children[node, 0], state.children[node, 1]
        links[2] = state.parent[node]
        state.old_height[node] = state.height[node]


@kernel
def _recall(state: ChainState, root: int) -> None:
    state.root = root
    for index in range(state.num_parameters):
        state.parameters[index] = state.old_parameters[index]
    for node in range(state.num_nodes):
        links = state.old_links[node]
        state.children[node, 0], state.children[node, 1] = links[0], links[1]
        state.parent[node] = links[2]
        state.height[node] = state.old_height[node]
