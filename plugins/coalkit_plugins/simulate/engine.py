"""The engine that simulates replicates and reports the law of their statistics."""

import functools
from collections.abc import Sequence
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from coalkit import (
    QUANTILES,
    Estimate,
    Execution,
    InferenceEngine,
    Model,
    Result,
    Samples,
    Simulator,
    SpecError,
    Statistic,
    UndefinedError,
    default_component,
    named_statistics,
    setting,
)

_Columns = dict[str, NDArray[Any]]
_NODES_PER_BLOCK = 1 << 19
_MOST_PER_BLOCK = 2_000
_MAX_VALUES = 100_000_000
_MAX_COLUMNS = 1_000


@attrs.frozen(kw_only=True)
class Simulate(InferenceEngine):
    """Simulate samples under the model, and give the distribution of their statistics.

    A parameter with a prior is drawn afresh for each replicate.
    """

    sample_size: int = setting(lower=2, upper=1_000_000, help="The gene copies in a replicate.")
    replicates: int = setting(lower=1, upper=10_000_000, default=1_000, help="How many samples.")
    length: int | None = setting(lower=1, default=None, help="The number of sites.")
    statistics: tuple[Statistic, ...] = setting(
        default=("segregating_sites",),
        help="What to record. tmrca and total_length are added if the simulator knows them.",
    )
    simulator: Simulator = setting(default=default_component(Simulator), help="How to simulate.")

    def refusal(self, model: Model, data: Any) -> str | None:
        typical = model.draw(np.random.default_rng(0))
        return self.simulator.refusal(typical, self.sample_size, self.length)

    def completed(self, model: Model, data: Any) -> Self:
        return attrs.evolve(self, statistics=tuple(named_statistics(self.statistics).values()))

    def infer(self, model: Model, data: Any, execution: Execution) -> Result:
        size = min(max(_NODES_PER_BLOCK // self.sample_size, 1), _MOST_PER_BLOCK)
        counts = [min(size, self.replicates - start) for start in range(0, self.replicates, size)]

        def block(index: int) -> list[_Columns]:
            execution.progress.update("Simulating", index / len(counts))
            return self._block(model, counts[index], execution.rng(index))

        first = block(0)
        if len(first[0]) > _MAX_COLUMNS or len(first[0]) * self.replicates > _MAX_VALUES:
            raise SpecError(
                f"{len(first[0]):,} numbers for each replicate are too many to keep. The limits "
                f"are {_MAX_COLUMNS:,} each and {_MAX_VALUES:,} in all. Ask for fewer.",
                "engine.statistics",
            )
        blocks = [first, *execution.map(block, range(1, len(counts)))]
        return _result(_stacked([batch for each in blocks for batch in each]))

    def _block(self, model: Model, count: int, rng: np.random.Generator) -> list[_Columns]:
        simulate = functools.partial(
            self.simulator.simulate, sample_size=self.sample_size, length=self.length, rng=rng
        )
        if not model.unknowns:
            return [_stacked([self._columns(batch) for batch in simulate(model, count=count)])]
        draws = {each: each.prior.sample(rng, count) for each in model.unknowns}
        points = ({x.path: values[i].tolist() for x, values in draws.items()} for i in range(count))
        batches = [self._columns(y) for x in points for y in simulate(model.at(x), count=1)]
        parameters = {
            name: column
            for unknown, values in draws.items()
            for name, column in zip(unknown.element_names, values.reshape(count, -1).T, strict=True)
        }
        return [parameters | _stacked(batches)]

    def _columns(self, samples: Samples) -> _Columns:
        wanted = named_statistics(self.statistics)
        columns: _Columns = {}
        for name, statistic in (wanted | named_statistics(["tmrca", "total_length"])).items():
            try:
                values = statistic.values(samples)
            except UndefinedError as error:
                if name not in wanted:
                    continue
                raise SpecError(f"{name} {error}. Remove it.", "engine.statistics") from None
            if statistic.is_curve:
                numbered = enumerate(values.T, start=statistic.first_index)
                columns |= {f"{name}_{index}": column for index, column in numbered}
            else:
                columns[name] = values
                if statistic.per_site_name and self.length:
                    columns[statistic.per_site_name] = values / self.length
        return columns


def _stacked(batches: Sequence[_Columns]) -> _Columns:
    """Join batches. A curve that is shorter in one of them is 0 from there on."""
    names = dict.fromkeys([*max(batches, key=len), *(name for batch in batches for name in batch)])
    sizes = [len(next(iter(batch.values()))) for batch in batches]
    return {
        name: np.concatenate(
            [
                x[name] if name in x else np.zeros(n, int)
                for x, n in zip(batches, sizes, strict=True)
            ]
        )
        for name in names
    }


def _result(columns: _Columns) -> Result:
    estimates, warnings = {}, []
    for name, values in columns.items():
        defined = values[np.isfinite(values)]
        if len(defined):
            estimates[name] = _estimate(defined)
        if len(defined) < len(values):
            warnings.append(
                f"{name} is undefined in {len(values) - len(defined):,} of the {len(values):,} "
                "replicates, which its summary leaves out."
            )
    draws = {name: values[None] for name, values in columns.items()}
    return Result(draws=draws, estimates=estimates, warnings=tuple(warnings))


def _estimate(values: NDArray[Any]) -> Estimate:
    sd = float(values.std(ddof=1)) if len(values) > 1 else 0.0
    return Estimate(
        mean=float(values.mean()),
        sd=sd,
        mcse=sd / len(values) ** 0.5,
        quantiles=dict(zip(QUANTILES, np.quantile(values, QUANTILES).tolist(), strict=True)),
        ess=float(len(values)),
    )
