"""What is kept of one chain: its draws, and an evenly spaced few of its genealogies."""

import attrs
import numpy as np

from coalkit import Floats, Integers
from coalkit.kernels import Chain, Stretch


@attrs.define(eq=False)
class Trace:
    """Runs a chain on. A genealogy goes with every draw whose count is a multiple of `spacing`."""

    chain: Chain
    max_genealogies: int
    thinning: int = 1
    spacing: int = 1
    num_draws: int = 0
    _stretches: list[Stretch] = attrs.field(factory=list)

    def extend(self, num_draws: int) -> None:
        while (self.num_draws + num_draws) // self.spacing > self.max_genealogies:
            self._halve_genealogies()
        marked = range((-self.num_draws - 1) % self.spacing, num_draws, self.spacing)
        self._stretches.append(self.chain.advance(num_draws, self.thinning, marked))
        self.num_draws += num_draws

    def thin(self) -> None:
        """Drop every other draw, and from now on take them twice as far apart."""
        self.extend(self.num_draws % 2)
        if self.spacing == 1:
            self._halve_genealogies()
        self._stretches = [self._whole()._replace(draws=self.draws()[1::2])]
        self.num_draws //= 2
        self.spacing //= 2
        self.thinning *= 2

    def draws(self) -> Floats:
        """Return a row for each draw, with the chain's columns."""
        return self._whole().draws

    def _whole(self) -> Stretch:
        if len(self._stretches) > 1:
            self._stretches = [Stretch(*map(np.concatenate, zip(*self._stretches, strict=True)))]
        return self._stretches[0]

    def _halve_genealogies(self) -> None:
        self.spacing *= 2
        if self._stretches:
            draws, parents, times, ages = self._whole()
            self._stretches = [Stretch(draws, parents[1::2], times[1::2], ages)]

    def genealogies(self) -> tuple[Integers, Floats, Integers]:
        """Return the parents and times, with nodes renumbered by time, and the draw of each."""
        _, parents, times, _ = self._whole()
        order = times.argsort(axis=1, kind="stable")
        new_number = np.empty(order.shape, np.int32)
        np.put_along_axis(new_number, order, np.arange(order.shape[1]), axis=1)
        parents = np.take_along_axis(new_number, np.take_along_axis(parents, order, axis=1), axis=1)
        parents[:, -1] = -1
        draws = self.spacing * np.arange(1, len(parents) + 1) - 1
        return parents, np.take_along_axis(times, order, axis=1), draws
