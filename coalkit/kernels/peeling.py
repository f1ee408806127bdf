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
from coalkit.kernels.tree import branch_length

BLOCK_SIZE = 63
_EVERY_BIT = 2**BLOCK_SIZE - 1
_TINY = 1e-60
# Passing a node costs a block about a quarter of what filling a lane does.
_NODES_PER_LANE = 4


@kernel
def block_of(state: ChainState, pattern: int) -> int:
    """Return a pattern's block. The constant patterns, whose block is −1, need none."""
    return (pattern - state.num_states - 1) // BLOCK_SIZE


@kernel
def bit_of(state: ChainState, pattern: int) -> int:
    """Return a pattern's place in its block."""
    return (pattern - state.num_states - 1) % BLOCK_SIZE


@kernel
def lane_of(state: ChainState, node: int, pattern: int) -> int:
    """Return the lane of a constant pattern, or of one in the block last peeled."""
    if pattern <= state.num_states:
        return pattern
    code = state.codes[state.any_tip[node], pattern]
    return _lane(state, state.mixed[node], bit_of(state, pattern), code)


@kernel
def _lane(state: ChainState, mixed: int, bit: int, code: int) -> int:
    # Arithmetic, since with scattered missing bases a branch here could not be predicted.
    return code + (mixed >> bit & 1) * (state.num_states + 1 + bit - code)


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
    _list_joins(state)
    state.num_mixed_lanes = 0
    for tip in range(state.num_tips):
        _start_tip(state, tip)
    for index in range(state.num_joins):
        node = state.peeling_order[index]
        if node == state.root:
            _fill_stationary(state)
        else:
            _fill_transitions(state, node)
        left, right = state.children[node, 0], state.children[node, 1]
        state.any_tip[node] = state.any_tip[left]
        for code in range(state.num_states):
            _join(state, node, left, right, code, code, code)


@kernel
def _list_joins(state: ChainState) -> None:
    """List each subtree's joins in one run, so that a message is still in the cache when read."""
    pending, num_pending = state.index_room[0], 1
    pending[0] = state.root
    for index in range(state.num_joins - 1, -1, -1):
        num_pending -= 1
        node = state.peeling_order[index] = pending[num_pending]
        for side in range(2):
            pending[num_pending] = state.children[node, side]
            num_pending += pending[num_pending] >= state.num_tips


@kernel
def _fill_transitions(state: ChainState, branch: int) -> None:
    for category in range(state.num_categories):
        fill_transition(state, branch, category, branch_length(state, branch))


@kernel
def _start_tip(state: ChainState, tip: int) -> None:
    _fill_transitions(state, tip)
    for category in range(state.num_categories):
        transition = state.transition[tip, category]
        for code in range(state.num_states):
            for top in range(state.num_states):
                state.message[tip, code, category, top] = transition[code, top]


@kernel
def _fill_stationary(state: ChainState) -> None:
    """Give the root an endless branch, so that its message is the likelihood."""
    for category in range(state.num_categories):
        for top in range(state.num_states):
            for foot in range(state.num_states):
                state.transition[state.root, category, foot, top] = state.frequency[foot]


@kernel
def peel_block(state: ChainState, block: int, wanted: int) -> None:
    """Fill the lanes of those patterns of a block whose bits are set in `wanted`."""
    first_lane = state.num_states + 1
    first_pattern = first_lane + block * BLOCK_SIZE
    for tip in range(state.num_tips):
        bits = state.mixed[tip] = state.partly_known[block, tip] & wanted
        while bits:
            bit = lowest_bit(bits)
            _send_code(state, tip, first_lane + bit, state.codes[tip, first_pattern + bit])
            bits &= bits - 1
    planes, num_lanes = state.code_planes[block], state.num_joins // _NODES_PER_LANE
    for index in range(state.num_joins):
        node = state.peeling_order[index]
        left, right = state.children[node, 0], state.children[node, 1]
        bits = state.mixed[left] | state.mixed[right]
        for plane in range(state.num_planes):
            bits |= planes[state.any_tip[left], plane] ^ planes[state.any_tip[right], plane]
        state.mixed[node] = bits & wanted
        if bits & wanted:
            num_lanes += _join_mixed(state, node, left, right, first_pattern)
    state.num_mixed_lanes += num_lanes


@kernel
def _join_mixed(state: ChainState, node: int, left: int, right: int, first_pattern: int) -> int:
    """Fill the node's lanes of mixed patterns, and return how many there are."""
    left_codes, right_codes = state.codes[state.any_tip[left]], state.codes[state.any_tip[right]]
    bits, left_mixed, right_mixed = state.mixed[node], state.mixed[left], state.mixed[right]
    count = 0
    while bits:
        bit = lowest_bit(bits)
        left_lane = _lane(state, left_mixed, bit, left_codes[first_pattern + bit])
        right_lane = _lane(state, right_mixed, bit, right_codes[first_pattern + bit])
        _join(state, node, left, right, state.num_states + 1 + bit, left_lane, right_lane)
        bits &= bits - 1
        count += 1
    return count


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
def _join(
    state: ChainState, node: int, left: int, right: int, lane: int, left_lane: int, right_lane: int
) -> None:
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
            peel_block(state, peeled_block, _EVERY_BIT)
        if state.pattern_count[pattern]:
            total += state.pattern_count[pattern] * log_pattern_likelihood(state, pattern)
    return total
