"""Summaries of weighted draws that come in independent families."""

import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from coalkit import QUANTILES, Estimate, Floats, Integers


@attrs.frozen(eq=False)
class Weighted:
    """The values rise, the shares sum to 1, and the families count from 0."""

    values: Floats
    shares: Floats
    families: Integers

    @classmethod
    def of(cls, values: Floats, weights: Floats, families: Integers) -> "Weighted":
        order = values.argsort()[: np.count_nonzero(~np.isnan(values))]
        return cls(values[order], weights[order] / weights[order].sum(), families[order])

    def quantiles(self, levels: Any) -> Floats:
        return np.asarray(np.interp(levels, self.shares.cumsum() - self.shares / 2, self.values))

    def quantile_errors(self, levels: Sequence[float]) -> list[float]:
        """Carry the error of the share below each quantile over to the values (Woodruff, 1952)."""
        errors, below = [], self.shares.cumsum()
        for level in levels:
            reach = 2 * self._error(below <= level)
            errors.append(float(np.diff(self.quantiles([level - reach, level + reach]))[0]) / 4)
        return errors

    def estimate(self) -> Estimate:
        quantiles = dict(zip(QUANTILES, self.quantiles(QUANTILES).tolist(), strict=True))
        if self.values[0] == self.values[-1]:
            return Estimate(mean=float(self.values[0]), sd=0.0, mcse=0.0, quantiles=quantiles)
        mean = float(np.einsum("i,i", self.shares, self.values))
        sd = math.sqrt(np.einsum("i,i", self.shares, (self.values - mean) ** 2))
        # Ranks give an effective size that heavy tails cannot upset. Few families cannot show it.
        num_families, ranks = np.count_nonzero(np.bincount(self.families)), self.shares.cumsum()
        ess = 1 / (12 * self._error(ranks) ** 2) if num_families >= 20 else num_families
        ess, mcse = min(ess, len(ranks)), self._error(self.values) if num_families > 1 else sd
        return Estimate(mean=mean, sd=sd, mcse=mcse, quantiles=quantiles, ess=round(float(ess), 1))

    def _error(self, values: Any) -> float:
        deviations = self.shares * (values - np.einsum("i,i", self.shares, values))
        return math.sqrt(np.square(np.bincount(self.families, deviations)).sum())
