"""A generator that borrows another's topologies."""

import attrs
import numpy as np

import coalkit
from coalkit import Demography, Genealogies, Genealogy, GenealogyGenerator


@attrs.frozen(kw_only=True)
class Yule(GenealogyGenerator):
    """Each lineage splits at rate 1/2, so that k of them last for a mean time of 2 / k."""

    def refusal(self, sample_size: int, demography: Demography) -> str | None:
        return None if demography.is_constant else "yule has no size. Use demography: constant."

    def sample(
        self, sample_size: int, demography: Demography, count: int, rng: np.random.Generator
    ) -> Genealogies:
        kingman = coalkit.installed().look_up("genealogy", "kingman")()
        batch = kingman.sample(sample_size, demography, count, rng)
        waits = rng.exponential(2 / np.arange(sample_size, 1, -1), (count, sample_size - 1))
        times = np.hstack([np.zeros((count, sample_size)), waits.cumsum(axis=1)])
        return attrs.evolve(batch, times=times.ravel())

    def log_density(self, genealogy: Genealogy, demography: Demography) -> float:
        return -genealogy.total_length / 2
