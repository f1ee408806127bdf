"""The models that both BEAST and coalkit are given.

All have Kingman's coalescent, and HKY with the alignment's empirical base frequencies.
"""

from dataclasses import asdict, dataclass
from typing import Literal

THETA_MIN, THETA_MAX, GROWTH_RATE_MAX = 1e-5, 1.0, 1000.0
NUM_CATEGORIES = 4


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
    """

    growth: bool = False
    kappa: float | None = None
    gamma: Literal["mean", "median"] | None = None

    @property
    def log_normal_priors(self) -> dict[str, LogNormal]:
        """The unknown parameters of the mutation model other than theta, by name."""
        kappa = {"kappa": KAPPA_PRIOR} if self.kappa is None else {}
        return kappa | ({"gamma_shape": SHAPE_PRIOR} if self.gamma else {})

    @property
    def quantities(self) -> list[str]:
        """The names that the programs are compared on."""
        genealogy = ["tmrca_substitutions", "total_length_substitutions"]
        growth = ["growth_rate"] if self.growth else []
        return ["theta_per_site", *genealogy, *growth, *self.log_normal_priors, "log_likelihood"]

    def spec(self) -> dict[str, object]:
        """Return the demography and mutation blocks of a coalkit spec."""
        mutation = {
            "type": "hky",
            "theta_per_site": {"prior": "log_uniform", "lower": THETA_MIN, "upper": THETA_MAX},
            "kappa": KAPPA_PRIOR.spec() if self.kappa is None else self.kappa,
            "frequencies": "empirical",
            "site_rates": self._site_rates(),
        }
        return {"demography": self._demography(), "mutation": mutation}

    def _demography(self) -> dict[str, object]:
        if not self.growth:
            return {"type": "constant"}
        prior = {"prior": "uniform", "lower": 0.0, "upper": GROWTH_RATE_MAX}
        return {"type": "exponential_growth", "growth_rate": prior}

    def _site_rates(self) -> object:
        if self.gamma is None:
            return "equal"
        rates = {"type": "gamma", "shape": SHAPE_PRIOR.spec(), "categories": NUM_CATEGORIES}
        return rates | ({"discretization": "median"} if self.gamma == "median" else {})
