"""Summaries of draws, with the diagnostics of Vehtari et al. (2021), Bayesian Analysis 16, 667."""

from collections.abc import Mapping

import attrs
import numpy as np

from coalkit.typing import Floats, Integers

QUANTILES = (0.025, 0.05, 0.25, 0.5, 0.75, 0.95, 0.975)
MAX_R_HAT = 1.01


@attrs.frozen(kw_only=True)
class Estimate:
    """A posterior in a few numbers. A diagnostic is None where it does not apply."""

    mean: float
    sd: float
    #: The Monte Carlo standard error of the mean.
    mcse: float
    quantiles: Mapping[float, float]
    #: Bulk effective sample size.
    ess: float | None = None
    ess_tail: float | None = None
    r_hat: float | None = None

    def shortfall(self, target_ess: float) -> str | None:
        """Return how the draws break the convergence rule, or None if they keep it."""
        faults = [
            f"{label} {int(ess):,} is below {target_ess:,.0f}"
            for label, ess in (("bulk ESS", self.ess), ("tail ESS", self.ess_tail))
            if ess is not None and not ess >= target_ess
        ]
        if self.r_hat is not None and not self.r_hat < MAX_R_HAT:
            faults.insert(0, f"R-hat {self.r_hat:.3f} is not below {MAX_R_HAT}")
        return ", ".join(faults) or None


def estimate_all(draws: Mapping[str, Floats | Integers]) -> dict[str, Estimate]:
    """Return the estimate for each array of draws, which has a row for each chain."""
    return {name: _estimate(values) for name, values in draws.items()}


def _estimate(draws: Floats | Integers) -> Estimate:
    from arviz_stats.base import array_stats

    quantiles = dict(zip(QUANTILES, np.quantile(draws, QUANTILES).tolist(), strict=True))
    if draws.min() == draws.max():
        return Estimate(mean=float(draws.flat[0]), sd=0.0, mcse=0.0, quantiles=quantiles)
    values = draws.astype(float)
    return Estimate(
        mean=float(values.mean()),
        sd=float(values.std(ddof=1)),
        mcse=float(array_stats.mcse(values, method="mean")),
        quantiles=quantiles,
        ess=float(array_stats.ess(values, method="bulk")),
        ess_tail=float(array_stats.ess(values, method="tail", prob=(0.05, 0.95))),
        r_hat=float(array_stats.rhat(values, method="rank")),
    )
