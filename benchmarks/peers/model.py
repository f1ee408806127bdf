"""The models that both BEAST and coalkit are given.

All have Kingman's coalescent, and HKY with the alignment's empirical base frequencies.
"""

from dataclasses import asdict, dataclass
from typing import Literal

import numpy as np

from benchmarks.estimates import Trace

THETA_MIN, THETA_MAX, GROWTH_RATE_MAX = 1e-5, 1.0, 1000.0
NUM_CATEGORIES = 4
# Skygrid's level has a flat prior in logarithms, which these limits do not cut in practice.
SKYGRID_THETAS = (1e-9, 1e4)
# The precision of a step has a gamma law of this shape, and of mean 1 / STEP_SD².
STEP_SHAPE, STEP_SD = 1.0, 0.15


@dataclass(frozen=True)
class LogNormal:
    """A prior under which the logarithm is normal."""

    log_mean: float
    log_sd: float

    def spec(self) -> dict[str, object]:
        """Return the prior as a coalkit spec spells it."""
        return {"prior": "log_normal", **asdict(self)}


KAPPA_PRIOR = LogNormal(log_mean=2.0, log_sd=1.25)
SHAPE_PRIOR = LogNormal(log_mean=-1.0, log_sd=1.0)


@dataclass(frozen=True)
class Model:
    """The choices that differ between models.

    Attributes:
        growth: Exponential growth at an unknown rate, or else constant size.
        kappa: Its fixed value, or None to infer it.
        gamma: None for equal site rates. Otherwise they are discrete gamma of unknown shape, and a
            category's rate is the mean of its slice (Yang 1994) or the median, rescaled to mean 1.
        boundaries: If any, the model is Skygrid with these grid points. Only BEAST 1 has it.
    """

    growth: bool = False
    kappa: float | None = None
    gamma: Literal["mean", "median"] | None = None
    boundaries: tuple[float, ...] = ()

    @property
    def log_normal_priors(self) -> dict[str, LogNormal]:
        """The unknown parameters of the mutation model other than theta, by name."""
        kappa = {"kappa": KAPPA_PRIOR} if self.kappa is None else {}
        return kappa | ({"gamma_shape": SHAPE_PRIOR} if self.gamma else {})

    @property
    def quantities(self) -> list[str]:
        """The names that are read from each program's draws."""
        genealogy = ["tmrca_substitutions", "total_length_substitutions"]
        growth = ["growth_rate"] if self.growth else []
        others = [*growth, *self.skyline_names, *self.log_normal_priors]
        return ["theta_per_site", *genealogy, *others, "log_likelihood"]

    @property
    def skyline_names(self) -> list[str]:
        sizes = [f"log_size_{epoch + 1}" for epoch in range(len(self.boundaries))]
        return [*sizes, "skyline_step_sd"] if sizes else []

    def compared(self, trace: Trace) -> Trace:
        """Return the draws that the programs are compared on: for a skyline, each epoch's log θ."""
        if not self.boundaries:
            return trace
        rest = dict(trace)
        today, step_sd = np.log(rest.pop("theta_per_site")), rest.pop("skyline_step_sd")
        sizes = [today, *(today + rest.pop(name) for name in self.skyline_names[:-1])]
        epochs = {f"log θ, epoch {number}": each for number, each in enumerate(sizes, start=1)}
        return epochs | {"log step SD": np.log(step_sd)} | rest

    def spec(self) -> dict[str, object]:
        """Return the demography and mutation blocks of a coalkit spec."""
        lower, upper = SKYGRID_THETAS if self.boundaries else (THETA_MIN, THETA_MAX)
        mutation = {
            "type": "hky",
            "theta_per_site": {"prior": "log_uniform", "lower": lower, "upper": upper},
            "kappa": KAPPA_PRIOR.spec() if self.kappa is None else self.kappa,
            "frequencies": "empirical",
            "site_rates": self._site_rates(),
        }
        return {"demography": self._demography(), "mutation": mutation}

    def _demography(self) -> dict[str, object]:
        if self.boundaries:
            prior = {"prior": "random_walk", "shape": STEP_SHAPE, "step_sd": STEP_SD}
            return {"type": "skyline", "boundaries": list(self.boundaries), "log_sizes": prior}
        if not self.growth:
            return {"type": "constant"}
        prior = {"prior": "uniform", "lower": 0.0, "upper": GROWTH_RATE_MAX}
        return {"type": "exponential_growth", "growth_rate": prior}

    def _site_rates(self) -> object:
        if self.gamma is None:
            return "equal"
        rates = {"type": "gamma", "shape": SHAPE_PRIOR.spec(), "categories": NUM_CATEGORIES}
        return rates | ({"discretization": "median"} if self.gamma == "median" else {})
