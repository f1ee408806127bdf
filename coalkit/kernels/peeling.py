"""The likelihood of the data given the genealogy, by peeling (Tavaré, eq. 9.4.1).

In most subtrees of a population sample, most patterns show one code at every tip. So each node
has a lane for each such code, filled once, and a pattern gets a lane of its own only at the nodes
where it is `mixed`. Patterns are taken in blocks, one to a bit of an integer. A lane's `message`
is the chance of the subtree's data given each state at the top of its branch.
"""

import math

from coalkit.kernels.compiler.bits import lowest_bit
from coalkit.kernels.compiler.jit import kernel
from coalkit.kernels.compiler.rows import sum_rows
from coalkit.kernels.state import ChainState
from coalkit.kernels.transitions import chance_of_code, fill_transition
from coalkit.kernels.tree import branch_length, update_order

BLOCK_SIZE = 63
_TINY = 1e-60


@kernel
def block_of(state: ChainState, pattern: int) -> int:
    """Return a pattern's block. The constant patterns, whose block is −1, need none."""
    return (pattern - state.num_states - 1) // BLOCK_SIZE


@kernel
def lane_of(state: ChainState, node: int, pattern: int) -> int:
    """Return the lane of a constant pattern, or of one in the block last peeled."""
    if pattern <= state.num_states:
        return pattern
    return _lane(state, node, pattern, (pattern - state.num_states - 1) % BLOCK_SIZE)


@kernel
def _lane(state: ChainState, node: int, pattern: int, bit: int) -> int:
    code = state.codes[state.any_tip[node], pattern]
    return state.num_states + 1 + bit if state.mixed[node] >> bit & 1 else int(code)


@kernel
def index_patterns(state: ChainState) -> None:
    """Derive from `state.codes` the bits that peeling works with."""
    first = state.num_states + 1
    for tip in range(state.num_tips):
        state.any_tip[tip] = tip
        for block in range(len(state.code_planes)):
            state.partly_known[block, tip] = 0
            for plane in range(state.num_planes):
                state.code_planes[block, tip, plane] = 0
        for pattern in range(first, state.num_patterns):
            block, bit = divmod(pattern - first, BLOCK_SIZE)
            code = int(state.codes[tip, pattern])
            state.partly_known[block, tip] |= int(code >= first) << bit
            for plane in range(state.num_planes):
                state.code_planes[block, tip, plane] |= (code >> plane & 1) << bit


@kernel
def peel_constant_patterns(state: ChainState) -> None:
    """Fill the transitions and the lanes of the codes. Call it before any `peel_block`."""
    update_order(state)
    state.num_mixed_lanes = 0
    for tip in range(state.num_tips):
        for category in range(state.num_categories):
            fill_transition(state, tip, category, branch_length(state, tip))
            transition = state.transition[tip, category]
            for code in range(state.num_states):
                for top in range(state.num_states):
                    state.message[tip, code, category, top] = transition[code, top]
    for rank in range(state.num_joins):
        node = state.order[rank]
        if node == state.root:
            _fill_stationary(state)
        else:
            for category in range(state.num_categories):
                fill_transition(state, node, category, branch_length(state, node))
        state.any_tip[node] = state.any_tip[state.children[node, 0]]
        for code in range(state.num_states):
            _join(state, node, code, code, code)


@kernel
def _fill_stationary(state: ChainState) -> None:
    """Give the root an endless branch, so that its message is the likelihood."""
    for category in range(state.num_categories):
        for top in range(state.num_states):
            for foot in range(state.num_states):
                state.transition[state.root, category, foot, top] = state.frequency[foot]


@kernel
def peel_block(state: ChainState, block: int) -> None:
    """Fill the lanes of a block's patterns."""
    first_lane = state.num_states + 1
    first_pattern = first_lane + block * BLOCK_SIZE
    for tip in range(state.num_tips):
        bits = state.mixed[tip] = state.partly_known[block, tip]
        while bits:
            bit = lowest_bit(bits)
            _send_code(state, tip, first_lane + bit, state.codes[tip, first_pattern + bit])
            bits &= bits - 1
    planes = state.code_planes[block]
    for rank in range(state.num_joins):
        node = state.order[rank]
        left, right = state.children[node, 0], state.children[node, 1]
        bits = state.mixed[left] | state.mixed[right]
        for plane in range(state.num_planes):
            bits |= planes[state.any_tip[left], plane] ^ planes[state.any_tip[right], plane]
        state.mixed[node] = bits
        while bits:
            bit = lowest_bit(bits)
            left_lane = _lane(state, left, first_pattern + bit, bit)
            right_lane = _lane(state, right, first_pattern + bit, bit)
            _join(state, node, first_lane + bit, left_lane, right_lane)
            state.num_mixed_lanes += 1
            bits &= bits - 1


@kernel
def _send_code(state: ChainState, tip: int, lane: int, code: int) -> None:
    for category in range(state.num_categories):
        for top in range(state.num_states):
            state.message[tip, lane, category, top] = chance_of_code(
                state, tip, category, top, code
            )


@kernel
def multiply_messages(
    state: ChainState, node: int, category: int, left_lane: int, right_lane: int
) -> None:
    """Fill `state.end_weight` with the chance of the data below the node, given its state."""
    left = state.message[state.children[node, 0], left_lane, category]
    right = state.message[state.children[node, 1], right_lane, category]
    for foot in range(state.num_states):
        state.end_weight[foot] = left[foot] * right[foot]


@kernel
def _join(state: ChainState, node: int, lane: int, left_lane: int, right_lane: int) -> None:
    message, size = state.message[node, lane], 0.0
    for category in range(state.num_categories):
        multiply_messages(state, node, category, left_lane, right_lane)
        sum_rows(
            message[category],
            state.end_weight,
            state.transition[node, category],
            state.num_states,
            1.0,
        )
        for foot in range(state.num_states):
            size += state.end_weight[foot]
    left, right = state.children[node, 0], state.children[node, 1]
    state.log_scale[node, lane] = (
        state.log_scale[left, left_lane] + state.log_scale[right, right_lane]
    )
    if size < _TINY:
        _rescale(state, node, lane, size)


@kernel
def _rescale(state: ChainState, node: int, lane: int, size: float) -> None:
    if size > 0:
        state.log_scale[node, lane] += math.log(size)
        for category in range(state.num_categories):
            for top in range(state.num_states):
                state.message[node, lane, category, top] /= size


@kernel
def log_pattern_likelihood(state: ChainState, pattern: int) -> float:
    """Return the log likelihood of a constant pattern, or of one in the block last peeled."""
    lane, chance = lane_of(state, state.root, pattern), 0.0
    for category in range(state.num_categories):
        chance += state.category_weight[category] * state.message[state.root, lane, category, 0]
    return math.log(chance) + float(state.log_scale[state.root, lane]) if chance > 0 else -math.inf


@kernel
def weigh_constant_patterns(state: ChainState) -> float:
    """Fill `state.choice_weight` with their relative chances, and return the log of the sum."""
    weights, largest, total = state.choice_weight, -math.inf, 0.0
    for pattern in range(state.num_states):
        weights[pattern] = log_pattern_likelihood(state, pattern)
        largest = max(largest, weights[pattern])
    for pattern in range(state.num_states):
        weights[pattern] = math.exp(weights[pattern] - largest)
        total += weights[pattern]
    return largest + math.log(total)


@kernel
def peel(state: ChainState) -> float:
    """Return the log likelihood. An unlisted site is invariant, in any state."""
    peel_constant_patterns(state)
    total, peeled_block = 0.0, -1
    if state.num_unlisted_sites:
        total = state.num_unlisted_sites * weigh_constant_patterns(state)
    for pattern in range(state.num_patterns):
        if block_of(state, pattern) > peeled_block:
            peeled_block += 1
            peel_block(state, peeled_block)
        if state.pattern_count[pattern]:
            total += state.pattern_count[pattern] * log_pattern_likelihood(state, pattern)
    return total
