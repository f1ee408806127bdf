"""Simulations from the priors, stored or new. The first of them are the pilot."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Generator
from typing import Self

import attrs
import numpy as np

from coalkit import Execution, SpecError
from coalkit_plugins.abc.experiment import Experiment
from coalkit_plugins.abc.nearest import Nearest, cut
from coalkit_plugins.abc.problem import Target
from coalkit_plugins.abc.rows import Rows, Tally
from coalkit_plugins.abc.table_file import StoredTable, TableWriter

_MOST_ROWS, _MOST_CELLS = 100_000, 2_000_000
_STREAM = 0
Outcome = tuple[Rows, Tally]


@attrs.frozen(kw_only=True, eq=False)
class Reference:
    """The pilot scales the statistics, and serves the report's checks."""

    experiment: Experiment
    execution: Execution
    size: int
    stored: StoredTable | None
    writer: TableWriter | None
    #: The whole blocks that the pilot was cut from, joined.
    head: Rows
    tally: Tally = attrs.field(factory=Tally)

    def begun(self) -> Self:
        """Return the reference with its pilot, which stays the same when a run is extended."""
        with self.execution.checkpoint("pilot", [Rows, Tally]) as checkpoint:
            if saved := checkpoint.saved:
                return attrs.evolve(self, head=saved[0], tally=saved[1])
            parts, tally, wanted = [], Tally(), min(self.size, _pilot_size(self.head))
            end = wanted + -wanted % self.experiment.batch_size
            for rows, own in self._blocks(0, min(end, self.size), None, lambda: np.inf):
                parts.append(rows)
                tally += own
                done = min(tally.num_simulations / wanted, 1)
                self.execution.progress.update("Simulating a pilot", done)
                if done == 1:
                    break
                if checkpoint.reached(lambda: None):  # A pilot is too short to save in part.
                    raise KeyboardInterrupt
            reference = attrs.evolve(self, head=Rows.joined(parts), tally=tally)
            reference._check()
            checkpoint.save(lambda: (reference.head, tally))
        return reference

    @functools.cached_property
    def pilot(self) -> Rows:
        return self.head.take(slice(_pilot_size(self.head)))

    def all_after(
        self, target: Target, nearest: Nearest, num_done: int
    ) -> Generator[Outcome, None, None]:
        """Yield the blocks with their distances. Rows that `nearest` would refuse may be absent."""
        head = [] if num_done else [(target.placed(self.head), self.tally)]
        first = max(num_done, self.head.size)
        rest = self._blocks(
            first, self.size, target, lambda: np.inf if self.writer else nearest.threshold
        )
        with contextlib.closing(rest):
            for rows, tally in itertools.chain(head, rest):
                if self.writer:
                    self.writer.add(rows)
                yield rows, tally

    def _blocks(
        self, first: int, end: int, target: Target | None, threshold: Callable[[], float]
    ) -> Generator[Outcome, None, None]:
        for rows, tally in self.stored.blocks(self.experiment) if self.stored else ():
            if rows.families[0] >= first:
                yield target.placed(rows) if target else rows, tally
        first = max(first, self.stored.num_rows if self.stored else 0)
        tasks = ((*span, threshold()) for span in cut(first, end, self.experiment.batch_size))
        work = functools.partial(_prior_block, self.experiment, target, self.execution)
        yield from self.execution.spread(work, tasks)

    def _check(self) -> None:
        defined, tally = self.pilot.statistics[self.pilot.is_defined], self.tally
        if len(defined) < 2:
            raise SpecError(
                f"{tally.num_failed:,} of the first {tally.num_simulations:,} simulations failed: "
                f"{tally.causes}. Mend the model, or choose other statistics.",
                "engine",
            )
        varying = set(itertools.compress(self.experiment.owners, np.ptp(defined, axis=0) > 0))
        for name in self.experiment.statistics:
            if name not in varying:
                value = defined[0, self.experiment.owners.index(name)]
                raise SpecError(
                    f"{name} is constant: it was {value:g} in all of the first {len(defined):,} "
                    "simulations, so it tells nothing. Remove it, or check the priors.",
                    "engine.statistics",
                )


def _pilot_size(rows: Rows) -> int:
    return min(_MOST_ROWS, max(_MOST_CELLS // rows.width, 1_000))


def _prior_block(
    experiment: Experiment,
    target: Target | None,
    execution: Execution,
    task: tuple[int, int, float],
) -> Outcome:
    """A block is seeded by its first row's number, so extending a table never repeats a row."""
    start, count, threshold = task
    rng = execution.rng(_STREAM, *divmod(start, 1 << 32))
    rows, tally = experiment.simulate(experiment.space.sample(rng, count), rng)
    rows = rows._replace(families=start + rows.families)
    rows = target.placed(rows) if target else rows
    return rows.take(rows.distances <= threshold), tally
