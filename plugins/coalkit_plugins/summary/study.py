"""Everything that is computed for one sample."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Self

import attrs

from coalkit import (
    Execution,
    Measurement,
    Model,
    Observed,
    Result,
    Statistic,
    UndefinedError,
    measure,
)
from coalkit_plugins.summary.significance import PValue, p_values


@attrs.frozen(kw_only=True, eq=False)
class Study:
    """The statistics and P values of a sample. It keeps no copy of the sequences."""

    measured: Mapping[str, Measurement]
    tests: Mapping[str, PValue]
    notes: tuple[str, ...]
    details: list[Result]

    @classmethod
    def of(
        cls,
        observed: Observed,
        statistics: Mapping[str, Statistic],
        model: Model,
        simulations: int,
        execution: Execution,
        *,
        with_details: bool,
    ) -> Self:
        measured = measure(observed, statistics, with_sd=True)
        measured = {name: each for name, each in measured.items() if each.applies}
        arguments = (observed.complete, statistics, measured, model, simulations, execution)
        return cls(
            measured=measured,
            tests=p_values(*arguments) if simulations else {},
            notes=observed.notes,
            details=[*_details(observed, statistics, simulations, execution)]
            if with_details
            else [],
        )

    def result(self) -> Result:
        values: dict[str, float | None] = {}
        for name, each in self.measured.items():
            values[name] = each.value
            values |= {} if each.sd is None else {f"{name}_sd": each.sd}
            values |= {f"{name}_p": self.tests[name].value} if name in self.tests else {}
        reasons = {name: each.reason for name, each in self.measured.items()}
        reasons |= {f"{name}_p": each.reason for name, each in self.tests.items()}
        return Result(
            statistics=values,
            undefined={name: reason for name, reason in reasons.items() if reason},
            tables={name: x for each in self.details for name, x in each.tables.items()},
            warnings=tuple(text for each in self.details for text in each.warnings),
            figures={name: x for each in self.details for name, x in each.figures.items()},
        )


def _details(
    observed: Observed, statistics: Mapping[str, Statistic], simulations: int, execution: Execution
) -> Iterator[Result]:
    for statistic in statistics.values():
        if statistic.provides("details"):
            view = observed if statistic.tolerates_missing else observed.complete
            with contextlib.suppress(UndefinedError):
                yield statistic.details(view, simulations, execution.rng())
