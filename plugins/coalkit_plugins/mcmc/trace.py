"""What is kept of one chain: its draws, and more about an evenly spaced few of them."""

from collections.abc import Sequence

import attrs
import numpy as np

from coalkit import Floats, Integers
from coalkit.kernels import Chain


@attrs.define(eq=False)
class Spaced:
    """Rows of arrays, for each draw whose count is a multiple of `spacing`. At most `limit`."""

    limit: float
    spacing: int = 1
    _pieces: list[tuple[np.ndarray, ...]] = attrs.field(factory=list)

    def wanted(self, num_done: int, num_more: int) -> range:
        """Make room, and return which of the next draws to keep."""
        while (num_done + num_more) // self.spacing > self.limit:
            self.halve()
        return range((-num_done - 1) % self.spacing, num_more, self.spacing)

    def add(self, *arrays: np.ndarray) -> None:
        self._pieces.append(arrays)

    def arrays(self) -> tuple[np.ndarray, ...]:
        if len(self._pieces) > 1:
            self._pieces = [tuple(map(np.concatenate, zip(*self._pieces, strict=True)))]
        return self._pieces[0]

    def halve(self) -> None:
        self.spacing *= 2
        if self._pieces:
            self._pieces = [tuple(each[1::2] for each in self.arrays())]

    def follow_thinning(self) -> None:
        """Count the draws anew, when every other one has been dropped."""
        if self.spacing == 1:
            self.halve()
        self.spacing //= 2

    def draw_numbers(self) -> Integers:
        return self.spacing * np.arange(1, len(self.arrays()[0]) + 1) - 1


class Trace:
    """Runs a chain on, and keeps at most so many of its genealogies and of its sites' ages."""

    def __init__(self, chain: Chain, thinning: int, max_genealogies: int, max_ages: int) -> None:
        self.chain, self.thinning, self.num_draws = chain, thinning, 0
        self._draws, self._genealogies = Spaced(np.inf), Spaced(max_genealogies)
        self._ages = Spaced(max_ages)

    def extend(self, num_draws: int) -> None:
        marked = self._genealogies.wanted(self.num_draws, num_draws)
        dated = self._ages.wanted(self.num_draws, num_draws)
        stretch = self.chain.advance(num_draws, self.thinning, marked, dated)
        self._draws.add(stretch.draws)
        self._genealogies.add(stretch.parents, stretch.times)
        self._ages.add(stretch.ages)
        self.num_draws += num_draws

    def thin(self) -> None:
        """Drop every other draw, and from now on take them twice as far apart."""
        self.extend(self.num_draws % 2)
        for kept in (self._draws, self._genealogies, self._ages):
            kept.follow_thinning()
        self.num_draws //= 2
        self.thinning *= 2

    def draws(self) -> Floats:
        """Return a row for each draw, with the chain's columns."""
        return self._draws.arrays()[0]

    def ages(self) -> tuple[Floats, Floats]:
        """Return the rows of `Stretch.ages`, and of the draws that they go with."""
        return self._ages.arrays()[0], self.draws()[self._ages.draw_numbers()]

    def genealogies(self) -> tuple[Integers, Floats, Integers]:
        """Return the parents and times, with nodes renumbered by time, and the draw of each."""
        parents, times = self._genealogies.arrays()
        order = times.argsort(axis=1, kind="stable")
        new_number = np.empty(order.shape, np.int32)
        np.put_along_axis(new_number, order, np.arange(order.shape[1]), axis=1)
        parents = np.take_along_axis(new_number, np.take_along_axis(parents, order, axis=1), axis=1)
        parents[:, -1] = -1
        return parents, np.take_along_axis(times, order, axis=1), self._genealogies.draw_numbers()


def kept_ages(traces: Sequence[Trace]) -> tuple[Floats, Floats]:
    """Return each chain's ages, and the draws that they go with."""
    ages, draws = zip(*(trace.ages() for trace in traces), strict=True)
    return np.array(ages), np.array(draws)
