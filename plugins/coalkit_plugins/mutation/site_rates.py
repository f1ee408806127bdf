"""Rates that are the same at every site, or vary by a discrete gamma law."""

from typing import Literal

import attrs
import numpy as np
import scipy

from coalkit import Citation, Floats, LogNormal, SiteRates, parameter, setting


@attrs.frozen(kw_only=True)
class EqualRates(SiteRates):
    """Every site mutates at the same rate."""

    def rates_and_weights(self) -> Floats:
        return np.ones((2, 1))


@attrs.frozen(kw_only=True)
class GammaRates(SiteRates):
    """Rates follow a gamma law of mean 1, cut into equally likely categories."""

    citations = (
        Citation(
            "Yang Z (1994). Maximum likelihood phylogenetic estimation from DNA sequences with "
            "variable rates over sites. Journal of Molecular Evolution 39, 306–314.",
            "discrete gamma rates",
        ),
    )

    shape: float = parameter(
        above=0,
        default=LogNormal(log_mean=-1.0, log_sd=1.0),
        name="gamma_shape",
        help="The smaller it is, the more the rates vary.",
    )
    categories: int = setting(lower=1, upper=32, default=4, help="How many rates there are.")
    discretization: Literal["mean", "median"] = setting(
        default="mean", help="What stands for each slice of the law. BEAST uses the median."
    )

    def rates_and_weights(self) -> Floats:
        # Below this shape every slice but the last has a rate too small for a float.
        shape, count = max(self.shape, 1e-3), self.categories
        table, share_below = np.full((2, count), 1 / count), 0.0
        for index in range(count):
            if self.discretization == "median":
                table[0, index] = scipy.special.gammaincinv(shape, (index + 0.5) / count) / shape
            else:
                edge = float(scipy.special.gammaincinv(shape, (index + 1) / count))
                share = float(scipy.special.gammainc(shape + 1, edge))
                table[0, index], share_below = (share - share_below) * count, share
        return table
