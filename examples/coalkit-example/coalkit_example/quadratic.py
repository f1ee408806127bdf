"""An adjustment for `abc` that follows a curve."""

import attrs
import numpy as np

from coalkit import Floats
from coalkit_plugins.abc import LocalLinear


@attrs.frozen(kw_only=True)
class Quadratic(LocalLinear):
    """Regress on each statistic's square as well."""

    def adjusted(self, values: Floats, gaps: Floats, weights: Floats) -> Floats:
        return super().adjusted(values, np.hstack([gaps, gaps**2]), weights)
