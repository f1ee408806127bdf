"""Transition probabilities along a branch, by uniformisation.

Events come at a constant rate, and each moves the state by one jump matrix, perhaps silently. The
series has no negative term, so even the smallest probabilities keep their digits.
"""

from coalkit.kernels.compiler.jit import kernel
from coalkit.kernels.state import ChainState, OutOfRoomError

SERIES_TOLERANCE = 1e-13


@kernel
def extend_powers(state: ChainState, count: int) -> None:
    """Tabulate the first `count` powers of the jump matrix."""
    if count > state.event_capacity:
        raise OutOfRoomError("event_capacity")
    powers = state.jump_power
    for power in range(state.num_powers, count):
        for old in range(state.num_states):
            for new in range(state.num_states):
                total = 0.0
                for between in range(state.num_states):
                    total += powers[power - 1, old, between] * powers[1, between, new]
                powers[power, old, new] = total
    state.num_powers = count


@kernel
def weigh_events(state: ChainState, mean_events: float) -> int:
    """Fill `state.event_weight[j]` with mean^j / j! while that matters, and return how many."""
    term, negligible, count = 1.0, 0.0, 0
    while term > negligible:
        if count >= state.num_powers:
            extend_powers(state, count + 1)
        state.event_weight[count] = term
        if count <= state.diameter:
            negligible = term * SERIES_TOLERANCE
        count += 1
        term *= mean_events / count
    return count


@kernel
def fill_transitions(state: ChainState, branch: int, length: float) -> None:
    """Fill `state.transition[branch]`, for each rate category, for a branch of this length."""
    for category in range(state.num_categories):
        mean_events = state.event_rate * state.category_rate[category] * length
        fill_transition(state, branch, category, mean_events)


@kernel
def fill_transition(state: ChainState, branch: int, category: int, mean_events: float) -> None:
    # A long branch is halved until its series is short, and the matrix is then squared.
    mean_events, num_halvings = min(mean_events, 1e300), 0
    while mean_events > 1:
        mean_events /= 2
        num_halvings += 1
    _sum_series(state, branch, category, weigh_events(state, mean_events))
    for _ in range(num_halvings):
        _square(state, branch, category)


@kernel
def _sum_series(state: ChainState, branch: int, category: int, num_terms: int) -> None:
    matrix, total = state.matrix_room, 1.0
    for old in range(state.num_states):
        for new in range(state.num_states):
            matrix[old, new] = old == new
    for num_events in range(1, num_terms):
        weight = state.event_weight[num_events]
        total += weight
        for old in range(state.num_states):
            for new in range(state.num_states):
                matrix[old, new] += weight * state.jump_power[num_events, old, new]
    _store(state, branch, category, 1 / total)


@kernel
def _square(state: ChainState, branch: int, category: int) -> None:
    matrix, row_sum = state.transition[branch, category], 0.0
    for old in range(state.num_states):
        row_sum = 0.0
        for new in range(state.num_states):
            total = 0.0
            for between in range(state.num_states):
                total += matrix[old, between] * matrix[between, new]
            state.matrix_room[old, new] = total
            row_sum += total
    _store(state, branch, category, 1 / row_sum)


@kernel
def _store(state: ChainState, branch: int, category: int, factor: float) -> None:
    for old in range(state.num_states):
        for new in range(state.num_states):
            state.transition[branch, category, old, new] = state.matrix_room[old, new] * factor


@kernel
def chance_of_code(state: ChainState, branch: int, category: int, start: int, code: int) -> float:
    """Return the chance, by `state.transition`, of going from `start` to what the code allows."""
    chance = 0.0
    for end in range(state.num_states):
        chance += state.transition[branch, category, start, end] * state.allowed[code, end]
    return chance
