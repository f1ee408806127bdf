"""A distance that learns a matrix from the simulations."""

import attrs
import numpy as np

from coalkit import Distance, Floats


@attrs.frozen(kw_only=True)
class Mahalanobis(Distance):
    """Euclidean, once the statistics are made uncorrelated and of variance 1 under the priors."""

    def scales(self, simulated: Floats) -> Floats:
        sds = np.where(np.ptp(simulated, axis=0) > 0, simulated.std(axis=0), 1.0)
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov((simulated / sds).T)))
        return axes / sds[:, None] / np.sqrt(variances.clip(1e-9))

    def between(self, simulated: Floats, observed: Floats, scales: Floats | None) -> Floats:
        return np.linalg.norm((simulated - observed) @ scales, axis=1)
