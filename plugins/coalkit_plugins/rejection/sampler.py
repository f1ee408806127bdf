"""Run seeded blocks of trials until enough are accepted, or it is plain that too few will be."""

import functools
import math
from typing import Any, NamedTuple, Self

import attrs
import numpy as np

from coalkit import Execution, Floats, Genealogy, Integers, Model, ModelDraws
from coalkit_plugins.rejection.batch import Batch
from coalkit_plugins.rejection.evidence import Evidence
from coalkit_plugins.rejection.genealogies import genealogy_trials
from coalkit_plugins.rejection.kingman import draws_event_directly, kingman_trials
from coalkit_plugins.rejection.population import num_followed

# Work is counted in coalescences of Kingman's process, each of which takes some 10 ns. Counting
# it, and not the time, keeps a seed's outcome the same on any machine.
_BLOCK_WORK = 1 << 21
_WORK_OF_A_TRIAL, _WORK_OF_AN_EDGE, _WORK_OF_A_PYTHON_CALL = 20, 4, 40_000
_LEAST_WORK_ALLOWED, _WORK_ALLOWED_PER_DRAW, _MOST_WORK_ALLOWED = 5e8, 4e6, 4e10
_MOST_BLOCKS_IN_A_ROUND = 64


class Accepted(NamedTuple):
    """Trials that were kept, in the order in which they were drawn."""

    draws: ModelDraws
    values: dict[str, Any]
    log_weights: Floats
    log_uniforms: Floats

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        values = {k: np.concatenate([each.values[k] for each in parts]) for k in parts[0].values}
        return cls(
            ModelDraws.joined([each.draws for each in parts]),
            values,
            np.concatenate([each.log_weights for each in parts]),
            np.concatenate([each.log_uniforms for each in parts]),
        )

    def take(self, rows: Integers) -> "Accepted":
        values = {name: each[rows] for name, each in self.values.items()}
        weights = self.log_weights[rows], self.log_uniforms[rows]
        return Accepted(self.draws.take(rows), values, *weights)


class TooRareError(Exception):
    """The trials allowed would not give the draws wanted."""

    def __init__(self, num_accepted: int, num_trials: int, max_trials: int) -> None:
        self.num_accepted, self.num_trials, self.max_trials = num_accepted, num_trials, max_trials


@attrs.frozen(kw_only=True)
class Sampler:
    """Draws trials for one model and one set of data."""

    model: Model
    evidence: Evidence
    length: int | None
    population: int

    def batch(self, rng: np.random.Generator, count: int, *, keeps_all: bool = False) -> Batch:
        return Batch(
            draws=self.model.draw_batch(rng, count, self.length),
            evidence=self.evidence,
            log_uniforms=np.full(count, -np.inf) if keeps_all else -rng.standard_exponential(count),
            is_bounded=True,
            population=self.population,
            rng=rng,
        )

    @functools.cached_property
    def probe(self) -> Batch:
        """One trial that is always the same, to ask questions of."""
        return self.batch(np.random.default_rng(0), 1)

    @functools.cached_property
    def probe_genealogy(self) -> Genealogy:
        model, size = self.probe.first_model, self.population or self.evidence.sample_size
        return model.genealogy.sample(size, model.demography, 1, np.random.default_rng(0))[0]

    @property
    def uses_times_alone(self) -> bool:
        return self.model.genealogy.is_time_changed_kingman and not self.evidence.gene_tree

    @functools.cached_property
    def is_bounded(self) -> bool:
        """Whether a trial's weight is a chance. That of a unique event is a length of branch."""
        has_event = self.evidence.num_carriers
        return not has_event or (self.uses_times_alone and draws_event_directly(self.probe))

    @functools.cached_property
    def trial_work(self) -> int:
        size, probe = self.evidence.sample_size, self.probe
        varies = bool(probe.varying("demography"))
        is_numerical = not probe.first_model.demography.provides("inverse_intensity")
        if self.uses_times_alone:
            work = _WORK_OF_A_TRIAL + size * (3 if self.evidence.num_carriers else 1)
            work += num_followed(size, self.population) // 4
            return work + _WORK_OF_A_PYTHON_CALL * (varies and is_numerical)
        work = _WORK_OF_A_TRIAL + _WORK_OF_AN_EDGE * len(self.probe_genealogy.child)
        return work + _WORK_OF_A_PYTHON_CALL * (varies or bool(probe.varying("genealogy")))

    @property
    def block_size(self) -> int:
        return max(_BLOCK_WORK // self.trial_work, 1)

    def default_max_trials(self, num_draws: int) -> int:
        """Return the trials of seconds for a few draws, and of minutes for many."""
        work = np.clip(_WORK_ALLOWED_PER_DRAW * num_draws, _LEAST_WORK_ALLOWED, _MOST_WORK_ALLOWED)
        return max(int(work / self.trial_work), 10 * num_draws)

    @np.errstate(all="ignore")
    def block(self, rng: np.random.Generator, count: int, *, keeps_all: bool = False) -> Accepted:
        batch = attrs.evolve(
            self.batch(rng, count, keeps_all=keeps_all), is_bounded=self.is_bounded
        )
        kept = kingman_trials(batch) if self.uses_times_alone else genealogy_trials(batch)
        uniforms = batch.log_uniforms[kept.rows]
        return Accepted(batch.draws.take(kept.rows), kept.values, kept.log_weights, uniforms)

    def weigh(self, num_trials: int, execution: Execution) -> Accepted:
        """Return every one of the trials whose weight is not 0 (section 7.5)."""
        starts = range(0, num_trials, self.block_size)

        def block(index: int) -> Accepted:
            execution.progress.update("Weighing genealogies", index / len(starts))
            count = min(self.block_size, num_trials - starts[index])
            return self.block(execution.rng(index), count, keeps_all=True)

        return Accepted.joined(execution.map(block, range(len(starts))))

    def accept(self, num_draws: int, max_trials: int, execution: Execution) -> tuple[Accepted, int]:
        """Return at least `num_draws` accepted trials, and the number that were tried."""
        size, parts, num_blocks, num_more = min(self.block_size, max_trials), [], 0, 1
        while True:
            indices = range(num_blocks, num_blocks + num_more)
            parts += execution.map(lambda index: self.block(execution.rng(index), size), indices)
            parts = parts if self.is_bounded else [_thinned(Accepted.joined(parts))]
            count, num_blocks = sum(each.draws.count for each in parts), indices.stop
            if count >= num_draws:
                return Accepted.joined(parts), num_blocks * size
            # The mean of a Poisson count is very unlikely to exceed this.
            hopeful = count + 4 * math.sqrt(count) + 8
            if hopeful * max_trials < num_draws * num_blocks * size:
                raise TooRareError(count, num_blocks * size, max_trials)
            execution.progress.update("Accepting genealogies", count / num_draws)
            num_needed = math.ceil(num_blocks * (num_draws - count) / max(count, 1))
            num_more = min(num_needed, 4 * num_blocks, _MOST_BLOCKS_IN_A_ROUND)


def _thinned(kept: Accepted) -> Accepted:
    """Judge every trial against the largest weight seen (Caffo, Booth and Davison 2002)."""
    bound = kept.log_weights.max(initial=-np.inf)
    return kept.take(np.flatnonzero(kept.log_weights > kept.log_uniforms + bound))
