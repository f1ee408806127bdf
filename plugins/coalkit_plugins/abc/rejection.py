"""Draw from the priors, and keep what matches (Tavaré, Algorithms 11.1 to 11.4)."""

import functools

import attrs
import numpy as np

from coalkit import TAVARE_2004, Citation, Execution, setting
from coalkit_plugins.abc import likelihood
from coalkit_plugins.abc.experiment import Experiment
from coalkit_plugins.abc.problem import (
    Accepted,
    Method,
    Problem,
    Work,
    gather,
    gather_new,
    share_of,
)
from coalkit_plugins.abc.reference import Outcome, Reference
from coalkit_plugins.abc.rows import Tally

_STREAM = 1


@attrs.frozen(kw_only=True)
class Rejection(Method):
    """Simulate from the priors, and accept what lies within the tolerance."""

    citations = (Citation(TAVARE_2004, "Algorithms 11.1 to 11.4"),)

    likelihood: bool = setting(default=False, help=likelihood.HELP)

    @property
    def fills_table(self) -> bool:  # type: ignore[override]
        return not self.likelihood

    def refusal(self, experiment: Experiment, tolerance: float | None) -> str | None:
        return likelihood.refusal(experiment, tolerance) if self.likelihood else None

    def sample(self, problem: Problem, reference: Reference, execution: Execution) -> Accepted:
        if self.likelihood:
            return _all_within(
                _by_chance, attrs.evolve(problem, tolerance=0.0), reference, execution
            )
        nearest = problem.nearest(share_of(problem.accept, reference.size))
        blocks = functools.partial(reference.all_after, problem.target, nearest)
        # A table is not in the checkpoint, so saving one takes every block again.
        writer, size = reference.writer, reference.size
        tally = gather("abc", blocks, nearest, size, execution, can_resume=not writer)
        if writer:
            writer.close(tally)
        if problem.tolerance is None:  # A run that was stopped has fewer to choose from.
            nearest.count = share_of(problem.accept, tally.num_simulations)
        return Accepted.of(nearest, problem.tolerance, tally, tally.num_simulations)


@attrs.frozen(kw_only=True)
class Guided(Method):
    """Rejection in which the simulator works near the data, and weights make up for that."""

    citations = (
        Citation(
            "Prangle D (2016). Lazy ABC. Statistics and Computing 26, 171–185.",
            "abandoning unpromising simulations without bias",
        ),
    )

    def refusal(self, experiment: Experiment, tolerance: float | None) -> str | None:
        if not experiment.simulator.provides("simulate_near"):
            return "this simulator cannot be guided. Use the method rejection, or smc."
        return "guided needs a fixed tolerance. Give one." if tolerance is None else None

    def sample(self, problem: Problem, reference: Reference, execution: Execution) -> Accepted:
        return _all_within(_guided, problem, reference, execution)


def _all_within(
    work: Work, problem: Problem, reference: Reference, execution: Execution
) -> Accepted:
    count, nearest = problem.simulations - reference.tally.num_simulations, problem.nearest(0)
    tally = gather_new("abc", work, problem, nearest, count, execution.part(_STREAM))
    return Accepted.of(nearest, problem.tolerance, reference.tally + tally, tally.num_simulations)


def _by_chance(problem: Problem, count: int, rng: np.random.Generator) -> Outcome:
    """Accept with the chance over its bound c. A weight of c then gives the chance of the data."""
    parameters, (sites,) = problem.experiment.space.sample(rng, count), problem.target.observed
    rows, tally, log_chances = likelihood.weighed(problem, parameters, rng)
    log_bound = likelihood.log_poisson(sites, sites)
    is_accepted = rng.standard_exponential(count) > log_bound - log_chances
    return rows._replace(weights=np.full(count, np.exp(log_bound))).take(is_accepted), tally


def _guided(problem: Problem, count: int, rng: np.random.Generator) -> Outcome:
    experiment, space = problem.experiment, problem.experiment.space
    parameters = space.sample(rng, count)
    try:
        draws = experiment.survey.shortened(experiment.draws(parameters, rng))
        near = experiment.simulator.simulate_near(draws, problem.data, problem.tolerance or 0, rng)
        redrawn = {f"simulator.{path}": values for path, values in near.redrawn.items()}
        values = space.by_path(parameters[near.sources]) | redrawn
        rows = experiment.measure(np.column_stack([*values.values()]), [near.samples], rng)
    except Exception:  # Plain simulations are as valid, and they show which draws fail.
        rows, tally = experiment.simulate(parameters, rng)
        return problem.target.placed(rows), tally
    rows = problem.target.placed(rows._replace(weights=near.weights, families=near.sources))
    return rows, attrs.evolve(Tally.of(rows, experiment.owners), num_simulations=count)
