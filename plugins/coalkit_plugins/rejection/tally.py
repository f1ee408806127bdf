"""The trials that have been kept so far, which are all that a checkpoint holds."""

import math
from typing import Any, NamedTuple

import attrs
import numpy as np

from coalkit import Floats, Integers


class Trials(NamedTuple):
    """Trials in the order in which they were drawn, with their results by name."""

    columns: dict[str, Any]
    #: The place of each among all the trials of the run.
    numbers: Integers
    log_weights: Floats
    log_uniforms: Floats

    def take(self, rows: Any) -> "Trials":
        columns = {name: each[rows] for name, each in self.columns.items()}
        return Trials(columns, self.numbers[rows], self.log_weights[rows], self.log_uniforms[rows])


@attrs.define(kw_only=True)
class Tally:
    """Blocks of trials, merged in order."""

    block_size: int
    #: Whether trials are judged against the largest weight seen (Caffo, Booth and Davison 2002).
    has_running_bound: bool
    log_bound: float = -math.inf
    parts: list[Trials] = attrs.field(factory=list)
    num_trials: int = 0
    num_kept: int = 0

    def add(self, block: Trials) -> None:
        self.num_trials += self.block_size
        new = [block]
        if self.has_running_bound:
            if (largest := float(block.log_weights.max(initial=-math.inf))) > self.log_bound:
                new, self.parts, self.num_kept, self.log_bound = (
                    [*self.parts, block],
                    [],
                    0,
                    largest,
                )
            new = [x.take(x.log_weights > x.log_uniforms + self.log_bound) for x in new]
        self.parts += [each for each in new if len(each.numbers)]
        self.num_kept += sum(len(each.numbers) for each in new)

    def falls_short(self, num_draws: int, max_trials: int) -> bool:
        """Return whether it is plain that `max_trials` would not give `num_draws`."""
        # The mean of a Poisson count is very unlikely to exceed this.
        hopeful = self.num_kept + 4 * math.sqrt(self.num_kept) + 8
        return hopeful * max_trials < num_draws * self.num_trials

    def joined(self) -> Trials:
        columns, *others = zip(*self.parts, strict=True)
        by_name = {name: np.concatenate([each[name] for each in columns]) for name in columns[0]}
        return Trials(by_name, *map(np.concatenate, others))
