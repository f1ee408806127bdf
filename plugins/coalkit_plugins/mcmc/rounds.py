"""Run chains in rounds: warm up until they meet, then sample until they have converged.

Every decision is taken from the draws when all chains have ended a round, never from the clock,
so a seed gives the same result on any number of workers.
"""

import functools
import math
from collections.abc import Sequence

import attrs
import numpy as np

from coalkit import Estimate, Execution, Floats, SpecError, estimate_all
from coalkit.kernels import Chain
from coalkit_plugins.mcmc.quantities import Draws, Quantities
from coalkit_plugins.mcmc.trace import Trace, kept_ages

#: The sites' ages are many, so they are held to no higher an effective sample size than this.
MAX_AGE_ESS = 10_000
_LEAST_AGES, _AGES_PER_EFFECTIVE_DRAW = 8_000, 3

_FIRST_WARM_UP = 300
_FIRST_THINNING = 10
_WARM_R_HAT = 1.1
_FIRST_ROUND = 500
# Draws may be thinned once this many of them are worth only one, and there are plenty.
_DRAWS_PER_EFFECTIVE_DRAW = 10
_PLENTY = 2000
_MAX_CHEAP_THINNING, _MAX_THINNING = 12, 64
_LANES_PER_TIP, _LANES_PER_MUTATION = 40, 20
# About a fifth of a second, so that the progress bar moves and an interrupt is heard.
_TIP_ITERATIONS_PER_SLICE = 500_000


@attrs.frozen(eq=False)
class Sampled:
    """The traces at the end of a run, and what was estimated from them."""

    traces: Sequence[Trace]
    draws: Draws
    estimates: dict[str, Estimate]
    #: Those of the sites' ages.
    ages: dict[str, Estimate]

    def shortfalls(self, target_ess: int) -> dict[str, str]:
        """Return how each quantity that has not converged breaks the rule."""
        groups = ((self.estimates, target_ess), (self.ages, min(target_ess, MAX_AGE_ESS)))
        return {
            name: shortfall
            for estimates, target in groups
            for name, estimate in estimates.items()
            if (shortfall := estimate.shortfall(target))
        }

    def table(self) -> Floats:
        return np.array([trace.draws() for trace in self.traces])


@attrs.define(kw_only=True)
class Rounds:
    chains: Sequence[Chain]
    quantities: Quantities
    execution: Execution

    def warm_up(self, max_iterations: int) -> int:
        """Tune in ever longer rounds until the chains agree on one. Return the iterations spent."""
        self._set_tuning(True)
        # The first round holds the descent from the start, so its draws would say nothing.
        done = length = min(_FIRST_WARM_UP, max_iterations)
        self._extend(self._traces(_FIRST_THINNING), done // _FIRST_THINNING, "Warming up", None, "")
        while length := min(2 * length, max_iterations - done):
            traces = self._traces(self._cheap_thinning())
            count = math.ceil(length / traces[0].thinning)
            self._extend(traces, count, "Warming up", None, f"{done + length:,} iterations")
            done += length
            if _largest_r_hat(self._judge(traces)[1]) < _WARM_R_HAT:
                break
        self._set_tuning(False)
        return done

    def sample(self, target_ess: int, max_draws: int, max_genealogies: int) -> Sampled:
        """Return what has been drawn, once it has converged or reached the limit."""
        num_ages = max(_LEAST_AGES, _AGES_PER_EFFECTIVE_DRAW * min(target_ess, MAX_AGE_ESS))
        max_ages = max(8, num_ages // len(self.chains)) * self.quantities.problem.dates_sites
        traces = self._traces(self._cheap_thinning(), max_genealogies, max_ages)
        goal = expected = max(_FIRST_ROUND, target_ess // len(traces))
        goal, detail = min(goal, _PLENTY), f"target ESS {target_ess:,}"
        while True:
            count = min(goal, max_draws) - traces[0].num_draws
            self._extend(traces, count, "Sampling", min(expected, max_draws), detail)
            draws, estimates = self._judge(traces)
            if not any(each.shortfall(target_ess) for each in estimates.values()):
                sampled = Sampled(traces, draws, estimates, self._judge_ages(traces))
                if not sampled.shortfalls(target_ess):
                    return sampled
            ess = _least_ess(estimates)
            # With enough effective draws it is R-hat that fails, and that falls slowly.
            growth = max(1.06 * target_ess / max(ess, 1), 1.05) if ess < target_ess else 1.4
            while _should_thin(traces, ess, traces[0].num_draws * growth > max_draws):
                self.execution.map(Trace.thin, traces)
            num_draws = traces[0].num_draws
            if num_draws >= max_draws:
                return Sampled(traces, *self._judge(traces), self._judge_ages(traces))
            expected = math.ceil(num_draws * growth)
            goal, detail = min(expected, 5 * num_draws), f"ESS {ess:,.0f} of {target_ess:,}"

    def _traces(self, thinning: int, max_genealogies: int = 0, max_ages: int = 0) -> list[Trace]:
        return [Trace(chain, thinning, max_genealogies, max_ages) for chain in self.chains]

    def _cheap_thinning(self) -> int:
        """Return a thinning at which a draw's peeling costs no more than its iterations.

        Scattered missing bases make peeling dear. Work is counted, in lanes, and never timed.
        """
        state = self.chains[0].state
        iteration = _LANES_PER_TIP * state.num_tips + _LANES_PER_MUTATION * state.num_mutations
        return min(
            1 + state.num_mixed_lanes * state.num_categories // iteration, _MAX_CHEAP_THINNING
        )

    def _set_tuning(self, is_tuning: bool) -> None:
        for chain in self.chains:
            chain.state.is_tuning = is_tuning

    def _judge(self, traces: Sequence[Trace]) -> tuple[Draws, dict[str, Estimate]]:
        table = np.array([trace.draws() for trace in traces])
        if not np.isfinite(table).all():
            raise SpecError(
                "the data are impossible under this model, or too nearly so to compute. Check that "
                "every state in the data can be reached, and that theta is not absurdly small.",
                "mutation",
            )
        draws = self.quantities.draws(table)
        return draws, estimate_all(draws)

    def _judge_ages(self, traces: Sequence[Trace]) -> dict[str, Estimate]:
        return self.quantities.ages(*kept_ages(traces))

    def _extend(
        self, traces: Sequence[Trace], count: int, stage: str, expected: int | None, detail: str
    ) -> None:
        first = traces[0]
        slice_size = max(
            1, _TIP_ITERATIONS_PER_SLICE // (first.chain.state.num_tips * first.thinning)
        )
        for done in range(0, count, slice_size):
            self.execution.progress.update(
                stage, first.num_draws / expected if expected else None, detail
            )
            size = min(slice_size, count - done)
            self.execution.map(functools.partial(Trace.extend, num_draws=size), traces)


def _largest_r_hat(estimates: dict[str, Estimate]) -> float:
    return max((each.r_hat for each in estimates.values() if each.r_hat is not None), default=1.0)


def _least_ess(estimates: dict[str, Estimate]) -> float:
    return min(
        ess for each in estimates.values() for ess in (each.ess, each.ess_tail) if ess is not None
    )


def _should_thin(traces: Sequence[Trace], ess: float, would_overflow: bool) -> bool:
    """Thinning costs the quantities that mix well, so it is done only to stay within the limit."""
    first = traces[0]
    is_redundant = first.num_draws * len(traces) > _DRAWS_PER_EFFECTIVE_DRAW * ess
    is_allowed = first.num_draws >= _PLENTY and first.thinning < _MAX_THINNING
    return would_overflow and is_redundant and is_allowed
