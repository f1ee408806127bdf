"""One Markov chain, as Python drives it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from coalkit.data.genealogy import Genealogy
from coalkit.errors import SpecError
from coalkit.interfaces.proposal import Proposal
from coalkit.kernels.binding import Binding
from coalkit.kernels.calls import load_substitution_model, publish_parameters
from coalkit.kernels.compiler.jit import compiled
from coalkit.kernels.compiler.pointers import CallbackError
from coalkit.kernels.loop import COLUMNS, fill_draws
from coalkit.kernels.patterns import Patterns
from coalkit.kernels.peeling import index_patterns
from coalkit.kernels.state import NONE, ChainState, OutOfRoomError
from coalkit.kernels.unknowns import lay_out
from coalkit.model import Model
from coalkit.typing import Floats, Integers

Outcome = TypeVar("Outcome")
MAX_MUTATIONS = 20_000_000


@compiled
def _prepare(state: ChainState) -> None:
    index_patterns(state)
    publish_parameters(state)
    load_substitution_model(state)


class Stretch(NamedTuple):
    """A row of `Chain.columns` for each draw, and of parents and times for each marked one."""

    draws: Floats
    parents: Integers
    times: Floats


class Chain:
    """A state with its model and proposals. `start` is `model` with a value for each unknown."""

    def __init__(
        self,
        *,
        model: Model,
        start: Model,
        genealogy: Genealogy,
        patterns: Patterns,
        proposals: Sequence[Proposal],
        rng: np.random.Generator,
    ) -> None:
        mutation: Any = start.mutation
        self._binding = Binding(model, start, proposals)
        sizes = patterns.sizes | self._binding.sizes
        sizes["num_categories"] = np.shape(mutation.site_rates.rates_and_weights())[1]
        self.state = state = ChainState(sizes | _capacities(sizes))
        state.attach_generator("rng", rng)
        state.first_mutation[:] = state.first_free_slot = NONE
        state.diameter = _diameter(mutation.rate_matrix())
        patterns.attach(state)
        lay_out(state, model, start)
        self._binding.attach(state)
        self._set_genealogy(genealogy)
        self.call(_prepare)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns of the draws."""
        return (*(name for each in self._binding.unknowns for name in each.element_names), *COLUMNS)

    def advance(self, num_draws: int, thinning: int = 1, marked: Sequence[int] = ()) -> Stretch:
        """Take draws `thinning` iterations apart, with the genealogy at the `marked` ones."""
        shape = (len(marked), self.state.num_nodes)
        draws = np.empty((num_draws, self.state.num_parameters + len(COLUMNS)))
        parents, times = np.empty(shape, np.int32), np.empty(shape)
        self.call(fill_draws, thinning, draws, np.array(marked, np.int64), parents, times)
        return Stretch(draws, parents, times)

    def call(self, function: Callable[..., Outcome], *arguments: Any) -> Outcome:
        """Return `function(state, *arguments)`.

        If an array fills up, the call starts again from the same state and random numbers with
        more room, so the outcome does not depend on how much room there was.
        """
        records, bits = [self.state, *self._binding.workspaces], self.state.rng.bit_generator
        while True:
            snapshots, random_state = [record.snapshot() for record in records], bits.state
            try:
                return _raising_causes(function, self.state, *arguments)
            except OutOfRoomError as error:
                (size,) = error.args
            if self.state.sizes[size] >= MAX_MUTATIONS:
                problem = (
                    f"the chain reached {MAX_MUTATIONS:,} mutations, so the data do not bound "
                )
                raise SpecError(f"{problem}theta. Lower the upper limit of its prior.", "mutation")
            bits.state, larger = (
                random_state,
                {size: min(4 * self.state.sizes[size], MAX_MUTATIONS)},
            )
            for record, snapshot in zip(records, snapshots, strict=True):
                record.restore(snapshot)
                record.resize(larger)

    def _set_genealogy(self, genealogy: Genealogy) -> None:
        state = self.state
        joins = np.arange(state.num_tips, state.num_nodes)
        by_parent = genealogy.parent.argsort(kind="stable")
        if not np.array_equal(genealogy.parent[by_parent], joins.repeat(2)):
            raise SpecError(f"needs a binary genealogy of {state.num_tips} tips.", "genealogy")
        state.parent[:] = genealogy.parents
        state.children[joins] = genealogy.child[by_parent].reshape(-1, 2)
        state.height[:] = genealogy.times * state.clock_rate
        state.root = int(genealogy.roots[0])
        state.order[:] = _from_the_tips(state)
        state.order_is_fresh = True


def _from_the_tips(state: ChainState) -> list[int]:
    """Return the joins by height, with children before their parents even where they tie."""
    children, joins = state.children.tolist(), [state.root]
    for node in joins:
        joins += [child for child in children[node] if child >= state.num_tips]
    joins.reverse()
    return sorted(joins, key=state.height.tolist().__getitem__)


def _raising_causes(function: Callable[..., Outcome], *arguments: Any) -> Outcome:
    try:
        return function(*arguments)
    except CallbackError:
        raise CallbackError.cause() from None


def _capacities(sizes: dict[str, int]) -> dict[str, int]:
    num_states, num_categories = sizes["num_states"], sizes["num_categories"]
    return {
        "mutation_capacity": 64 + 4 * sizes["num_patterns"],
        "event_capacity": 32 + num_states,
        "choice_capacity": max(num_states, num_categories),
        "call_capacity": max(
            sizes["num_tips"], sizes["num_parameters"], num_states**2, 2 * num_categories
        ),
    }


def _diameter(rate_matrix: Floats) -> int:
    """Return the most changes that any state needs to reach one that it can reach."""
    step = (np.asarray(rate_matrix) > 0) | np.eye(len(rate_matrix), dtype=bool)
    reached, diameter = step, 1
    while ((further := reached @ step) != reached).any():
        reached, diameter = further, diameter + 1
    return diameter
