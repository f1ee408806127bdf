"""Rates among sites."""

import attrs
import numpy as np

from coalkit import Floats, SiteRates, parameter


@attrs.frozen(kw_only=True)
class LogNormalRates(SiteRates):
    """The logarithm of a site's rate is normal, at the three points of Gauss and Hermite's rule."""

    log_sd: float = parameter(lower=0, upper=10, help="The standard deviation of the logarithm.")

    def rates_and_weights(self) -> Floats:
        step = np.exp(self.log_sd * np.sqrt(3))
        return np.array([[1 / step, 1.0, step], [1 / 6, 2 / 3, 1 / 6]])
