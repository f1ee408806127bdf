"""Simulations as plain arrays, and the count of those that failed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from coalkit import Floats, Integers


class Rows(NamedTuple):
    """Each array has a row for each simulation."""

    parameters: Floats
    #: What only a simulation can know, such as the TMRCA.
    recorded: Floats
    #: NaN where a statistic is undefined, and throughout if the simulation `raised` an exception.
    statistics: Floats
    raised: NDArray[np.bool_]
    weights: Floats
    #: Rows of different families are independent.
    families: Integers
    distances: Floats

    @classmethod
    def of(cls, parameters: Floats, recorded: Floats, statistics: Floats, raised: Any = 0) -> Self:
        """Return independent rows of equal weight, whose distances are yet to be found."""
        count = len(parameters)
        flags, distances = np.full(count, raised, bool), np.full(count, np.inf)
        weights, families = np.ones(count), np.arange(count)
        return cls(parameters, recorded, statistics, flags, weights, families, distances)

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def size(self) -> int:
        return len(self.weights)

    @property
    def width(self) -> int:
        """About how many numbers a row holds."""
        return int(sum(each.shape[1] for each in self[:3])) + 3

    @property
    def is_defined(self) -> NDArray[np.bool_]:
        return np.asarray(np.isfinite(self.statistics).all(axis=1))

    def take(self, rows: Any) -> "Rows":
        """Return the rows that a slice, a mask or a list of places picks."""
        is_mask = getattr(rows, "dtype", None) == np.bool_
        places = np.flatnonzero(rows) if is_mask else rows
        return Rows._make(each[places] for each in self)


@attrs.frozen
class Tally:
    """How many simulations were run, and how many of them gave no statistics."""

    num_simulations: int = 0
    num_raised: int = 0
    #: By the first statistic that was NaN or infinite.
    undefined: Mapping[str, int] = attrs.field(factory=dict)
    first_error: str = ""

    @classmethod
    def of(cls, rows: Rows, owners: Sequence[str], error: str = "") -> Self:
        """`owners` names the statistic of each column."""
        undefined: Counter[str] = Counter()
        if not (is_finite := np.isfinite(rows.statistics)).all():
            is_finite = is_finite[~is_finite.all(axis=1) & ~rows.raised]
            for column, count in enumerate(np.bincount(is_finite.argmin(axis=1)).tolist()):
                undefined[owners[column]] += count
        return cls(rows.size, int(rows.raised.sum()), dict(+undefined), error)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.num_simulations + other.num_simulations,
            self.num_raised + other.num_raised,
            dict(Counter(self.undefined) + Counter(other.undefined)),
            self.first_error or other.first_error,
        )

    @property
    def num_failed(self) -> int:
        return self.num_raised + sum(self.undefined.values())

    @property
    def causes(self) -> str:
        causes = [f"{name} was undefined (NaN) in {x:,}" for name, x in self.undefined.items()]
        if self.num_raised:
            causes.append(f"{self.num_raised:,} raised an exception, first {self.first_error}")
        return "; ".join(causes).rstrip(".")
