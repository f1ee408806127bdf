"""The common ancestor of a population, given a sample's coalescences (Algorithm 7.5).

The algorithm's two chains are drawn here in turn, the population's only for accepted trials.
While the population has a ancestors and the sample b, it loses one that is not the sample's at
the rate C(a, 2) − C(b, 2), whatever the sample does next.
"""

import numpy as np

from coalkit import Floats, Integers
from coalkit.kernels import compiled

# A larger population comes down to this many ancestors at a time that varies by 1e-4 or less, so
# that time is taken to be its mean.
_LEAST_FOLLOWED, _FOLLOWED_PER_GENE_COPY = 300, 10


def num_followed(sample_size: int, population: int) -> int:
    """Return how many of the population's lineages are followed one by one."""
    return min(population, max(_LEAST_FOLLOWED, _FOLLOWED_PER_GENE_COPY * sample_size))


def population_ancestor(
    intensities: Floats, population: int, rng: np.random.Generator
) -> tuple[Floats, Integers]:
    """Return the intensity at the population's common ancestor, and 1 where it is the sample's."""
    followed = num_followed(intensities.shape[1] + 1, population)
    return _follow(intensities, followed, 2 / followed - 2 / population, rng)


@compiled
def _follow(
    intensities: Floats, followed: int, start: float, rng: np.random.Generator
) -> tuple[Floats, Integers]:
    count, num_steps = intensities.shape
    oldest, is_shared = np.empty(count), np.empty(count, np.int64)
    for row in range(count):
        now, step = start, np.searchsorted(intensities[row], start)
        for num_all in range(followed, 1, -1):
            num_own = num_steps + 1 - step
            rate = (num_all * (num_all - 1) - num_own * (num_own - 1)) / 2
            now = now + rng.standard_exponential() / rate if rate else np.inf
            is_shared[row] = step < num_steps and intensities[row, step] < now
            if is_shared[row]:
                now, step = intensities[row, step], step + 1
        oldest[row] = now
    return oldest, is_shared
