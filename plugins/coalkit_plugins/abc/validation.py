"""Treat some of the pilot's simulations as data, and see how well their parameters are found."""

from collections.abc import Iterator

import attrs
import numpy as np
import scipy

from coalkit import Floats, Table
from coalkit_plugins.abc.adjustment import Adjustment, adjust
from coalkit_plugins.abc.problem import Problem, share_of
from coalkit_plugins.abc.rows import Rows

_LEAST_DRAWS, _MOST_DRAWS = 200, 1_000
_FALSE_ALARM = 0.001


@attrs.frozen(eq=False)
class Validation:
    """Each array has a row for each trial, and a column for each name."""

    names: list[str]
    truths: Floats
    medians: Floats
    #: The posterior's share below the truth.
    ranks: Floats
    caption: str

    @classmethod
    def of(
        cls, problem: Problem, pilot: Rows, adjustment: Adjustment, share: float, num_trials: int
    ) -> "Validation | None":
        """`share` is that of the simulations from the priors that the run would accept."""
        experiment, pool = problem.experiment, pilot.take(pilot.is_defined)
        wanted = max(share_of(share, pilot.size), _LEAST_DRAWS)
        pool = pool.take(
            slice(pool.size * _MOST_DRAWS // wanted)
        )  # The same share, with less work.
        names, count = [*experiment.space.names, *experiment.recorded], min(wanted, _MOST_DRAWS)
        if not (names and num_trials) or pool.size <= 2 * count:
            return None
        statistics, outcomes = np.asfortranarray(pool.statistics), []
        for trial in range(min(num_trials, pool.size)):
            target = attrs.evolve(problem.target, observed=pool.statistics[trial])
            distances = target.distances(statistics)
            distances[trial] = np.inf
            if (tolerance := np.partition(distances, count - 1)[count - 1]) < np.inf:
                places = np.flatnonzero(distances <= tolerance)[: 4 * _MOST_DRAWS]
                near = pool._replace(distances=distances).take(places)
                near = adjust(adjustment, near, target.observed, experiment.space, distances).rows
                outcomes.append(_outcome(near, _values(pool.take([trial]))[0]))
        if not outcomes:
            return None
        caption = (
            f"Each of {len(outcomes):,} samples from the priors was analysed by rejection, with "
            f"the nearest {count:,} of {pool.size - 1:,} others."
        )
        if count > 2 * share * pool.size:
            caption += " The run itself had a narrower tolerance, so its errors should be smaller."
        truths, medians, ranks = np.moveaxis(np.array(outcomes), 1, 0)
        return cls(names, truths, medians, ranks, caption)

    def table(self) -> Table:
        errors = abs(self.medians - self.truths).mean(axis=0)
        blind = abs(np.median(self.truths, axis=0) - self.truths).mean(axis=0)
        with np.errstate(invalid="ignore", divide="ignore"):
            columns = [errors, errors / blind, self._coverage(0.5), self._coverage(0.95)]
        return Table(
            title="Cross-validation",
            columns=("name", "mean_absolute_error", "relative_error", "coverage_50", "coverage_95"),
            rows=list(zip(self.names, *(each.tolist() for each in columns), strict=True)),
            caption=f"{self.caption} The error is that of the posterior median. A relative error "
            "of 1 is no better than the prior's. Coverage should be near 0.5 and 0.95.",
            is_in_summary=True,
        )

    def warnings(self) -> Iterator[str]:
        count = len(self.ranks)
        for name, coverage in zip(self.names, self._coverage(0.95), strict=True):
            if scipy.special.bdtr(round(coverage * count), count, 0.95) < _FALSE_ALARM:
                yield (
                    f"In cross-validation the 95% interval of {name} held the truth only "
                    f"{coverage:.0%} of the time. Use fewer statistics, or adjustment: none."
                )

    def _coverage(self, level: float) -> Floats:
        return np.asarray((abs(self.ranks - 0.5) <= level / 2).mean(axis=0))


def _values(rows: Rows) -> Floats:
    return np.hstack([rows.parameters, rows.recorded])


def _outcome(rows: Rows, truths: Floats) -> list[Floats]:
    values, shares = _values(rows), rows.weights / rows.weights.sum()
    medians = np.quantile(values, 0.5, axis=0, weights=shares, method="inverted_cdf")
    return [truths, medians, shares @ ((values < truths) + (values == truths) / 2)]
