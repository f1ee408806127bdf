"""Laws of non-mutant lineages when theta has a prior, averaged by quadrature.

Under infinite alleles, the number of alleles is sufficient for theta (Tavaré, 3.7.6). Given theta,
it depends on which events were mutations and the lineages only on when events happened, so the two
are independent. Averaging these laws over the posterior is therefore exact.
"""

import functools
import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from coalkit import CoalkitError, Estimate, Floats, Prior, theory
from coalkit_plugins.theory.answers import QUANTILES
from coalkit_plugins.theory.quantity import Quantity

if TYPE_CHECKING:
    from coalkit.theory import DiscreteLaw

AVERAGED_QUANTITIES = ("nonmutant_lineages", "extra_lineages", "enlarged_sample_lineages")
_RANGE = (1e-200, 1e9)
_NEGLIGIBLE = -30.0


@attrs.frozen(eq=False)
class UncertainTheta:
    """A prior, and the logs of the likelihoods that update it."""

    prior: Prior
    evidence: tuple[Callable[[float], Any], ...] = ()

    @staticmethod
    def given(prior: Prior, arguments: Mapping[str, Any]) -> "UncertainTheta":
        """Return the posterior given num_alleles, if that is among the arguments."""
        if "num_alleles" not in arguments:
            return UncertainTheta(prior)
        size, count = arguments["sample_size"], arguments["num_alleles"]
        theory.log_stirling_number(size, count)  # It says what is wrong with an impossible count.
        return UncertainTheta(prior, (lambda theta: theory.num_alleles(size, theta).logpmf(count),))

    def average(self, quantity: Quantity, arguments: Mapping[str, Any]) -> "DiscreteLaw":
        """Return the quantity's law, mixed over theta."""

        def law(theta: float, of: Quantity = quantity) -> "DiscreteLaw":
            answer: DiscreteLaw = of({**arguments, "theta": theta})
            return answer

        posterior = self
        if "num_lineages" in quantity.parameters:  # What is given is evidence about theta too.
            count, observed = arguments["num_lineages"], Quantity("nonmutant_lineages")
            evidence = (*self.evidence, lambda theta: law(theta, observed).logpmf(count))
            posterior = UncertainTheta(self.prior, evidence)
        values = law(1.0).values
        weights = posterior._integral(lambda theta: law(theta).pmf(values))
        mixture = theory.DiscreteLaw.from_weights(weights, first=int(values[0]))
        return attrs.evolve(mixture, resolution=1e-10)

    def estimate(self) -> Estimate:
        """Return the summary of theta itself."""
        from scipy.optimize import brentq

        total, first, second = self._integral(lambda theta: theta ** np.arange(3.0)).tolist()

        def excess(log_theta: float, level: float) -> float:
            return float(self._integral(np.ones_like, up_to=log_theta) / total - level)

        low, _, high = self._scan[0].tolist()
        quantiles = {
            q: math.exp(brentq(excess, low, high, args=(q,), xtol=1e-9)) for q in QUANTILES
        }
        sd = math.sqrt(max(second / total - (first / total) ** 2, 0))
        return Estimate(mean=first / total, sd=sd, mcse=0.0, quantiles=quantiles)

    def _log_weight(self, log_theta: float) -> float:
        """Return the log density of log theta, up to a constant."""
        theta = float(np.clip(math.exp(log_theta), *self.prior.support))
        return (
            self.prior.log_density(theta) + log_theta + sum(each(theta) for each in self.evidence)
        )

    @functools.cached_property
    def _scan(self) -> tuple[Floats, float]:
        """Values of log theta that bracket the posterior and its mode, and the peak's height."""
        ends = np.clip(self.prior.support, *_RANGE)
        # The prior's own draws find it however narrow it is. They only place the first points.
        draws = self.prior.sample(np.random.default_rng(0), 20).clip(*ends)
        low, high = np.log(ends)
        points = np.union1d(np.log(draws), np.linspace(low, high, 50))
        for _ in range(4):
            heights = np.array([self._log_weight(point) for point in points])
            heights[~np.isfinite(heights)] = -np.inf
            if heights.max() == -np.inf:
                raise CoalkitError("what is given is impossible at every theta of the prior")
            kept = np.flatnonzero(heights > heights.max() + _NEGLIGIBLE)
            low, high = points[max(kept[0] - 1, 0)], points[min(kept[-1] + 1, len(points) - 1)]
            mode, is_cut = points[heights.argmax()], np.isin(points[kept], np.log(_RANGE)).any()
            points = np.union1d(np.linspace(low, high, 50), mode)
        if is_cut:
            raise CoalkitError(f"theta's prior must lie between {_RANGE[0]:g} and {_RANGE[1]:g}")
        return np.array([low, mode, high]), float(heights.max())

    def _integral(self, function: Callable[[float], Any], up_to: float = math.inf) -> Floats:
        from scipy.integrate import quad_vec

        (low, mode, high), peak = self._scan

        def integrand(log_theta: float) -> Any:
            return math.exp(self._log_weight(log_theta) - peak) * function(math.exp(log_theta))

        total, error = quad_vec(
            integrand, low, min(high, up_to), epsrel=1e-10, points=[mode], limit=200
        )
        if not error <= 1e-7 * np.linalg.norm(total) + 1e-20:
            raise CoalkitError("theta's prior is too irregular to average over. Choose another.")
        return np.asarray(total)
