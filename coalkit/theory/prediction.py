"""The non-mutant lineages of a sample by frequency, and those of a larger sample (Favaro).

A lineage's frequency is the number of sampled genes that descend from it with no mutation.
"""

import math

import numpy as np

from coalkit.errors import CoalkitError
from coalkit.theory.ancestry import nonmutant_lineages
from coalkit.theory.core.convolution import log_correlate
from coalkit.theory.core.death_chain import DeathChain
from coalkit.theory.core.discrete import DiscreteLaw, running_sum
from coalkit.theory.core.domains import (
    NonNegative,
    OutOfReachError,
    Positive,
    Size,
    SizeOrZero,
    at_most,
    within_reach,
)
from coalkit.theory.core.formula import formula
from coalkit.theory.core.law import UNDERFLOW, log_of
from coalkit.theory.core.special import log_risings
from coalkit.theory.urn import distinct_among_hits, split_by_frequency
from coalkit.typing import Floats


@formula
def lineages_with_frequency(
    sample_size: Size, theta: NonNegative, time: NonNegative, frequency: Size
) -> DiscreteLaw:
    """Return the law of D_(l,m)(t), the non-mutant lineages of one frequency (Theorem 3)."""
    lineages = nonmutant_lineages(sample_size, theta, time)
    return DiscreteLaw.from_weights(split_by_frequency(lineages, sample_size, theta, frequency)[0])


@formula
def enlarged_sample_lineages(
    sample_size: Size,
    theta: NonNegative,
    time: NonNegative,
    num_lineages: SizeOrZero,
    num_extra: SizeOrZero,
) -> DiscreteLaw:
    """Return the law of D_(m+m′)(t), with `num_extra` more genes, given D_m(t) (Theorem 4(i))."""
    at_most("num_lineages", num_lineages, "sample_size", sample_size)
    within_reach("num_extra", num_extra, 1e6)
    enlarged = sample_size + num_extra
    log_prior = DeathChain(enlarged, theta).log_probabilities(
        time, num_lineages, num_lineages + num_extra
    )
    if (theta == 0 and num_lineages == 0) or log_prior.max() == -math.inf:
        raise CoalkitError(f"num_lineages cannot be {num_lineages} at this theta and time")
    new = np.arange(float(num_extra))
    x = num_lineages + new
    ratios = (
        (num_extra - new)
        / (new + 1)
        * (x + 1)
        / (enlarged - x)
        * (theta + x)
        / (theta + sample_size + x)
    )
    return DiscreteLaw.from_log_weights(log_prior + running_sum(np.log(ratios)), num_lineages)


@formula
def lineages_seen_again(
    sample_size: Size,
    theta: NonNegative,
    time: Positive,
    frequency: Size,
    num_lineages: SizeOrZero,
    num_extra: SizeOrZero,
) -> DiscreteLaw:
    """Return the law of how many of D_(l,m)(t) = `num_lineages` have more genes in an extra sample.

    This is Theorem 4(ii), averaged over the population's lineages given what was observed.
    """
    at_most("num_lineages", num_lineages, "sample_size / frequency", sample_size // frequency)
    log_posterior = _log_population_posterior(sample_size, theta, time, frequency, num_lineages)
    if num_lineages == 0:
        return DiscreteLaw.certain(0)
    within_reach("num_extra / time", num_extra * len(log_posterior), 1e10)
    # The hits are beta-binomial, with a weight elsewhere of `elsewhere` + 0, 1, ...
    weight, log_posterior = num_lineages * (1 + frequency), log_posterior[num_lineages:]
    elsewhere = theta + (sample_size + num_lineages - weight)
    count = len(log_posterior)
    rest, whole = (
        _log_gammas(elsewhere, count + num_extra),
        _log_gammas(elsewhere + weight, count + num_extra),
    )
    log_priors = log_posterior - rest[:count] + whole[:count] - whole[num_extra:]
    misses = log_correlate(log_priors, rest, num_extra + 1)
    log_factorials = log_risings(1, num_extra)
    log_hits = log_risings(weight, num_extra) - log_factorials + (misses - log_factorials)[::-1]
    return distinct_among_hits(np.exp(log_hits - log_hits.max()), num_lineages, frequency)


def _log_gammas(start: float, count: int) -> Floats:
    """Return log Γ(start + i) for `count` values of i, up to a constant. Γ(0) is merely huge."""
    return log_risings(max(start, 1e-300), count - 1)


def _log_population_posterior(
    sample_size: int, theta: float, time: float, frequency: int, num_lineages: int
) -> Floats:
    """Return log weights for the population's 0, 1, ... lineages, given D_(l,m)(t)."""
    in_sample = nonmutant_lineages(sample_size, theta, time)
    joint = split_by_frequency(in_sample, sample_size, theta, frequency, num_lineages)[1]
    if not joint.sum() > 1e20 * UNDERFLOW:
        raise OutOfReachError(f"num_lineages = {num_lineages} is impossible, or nearly, here")
    seen = np.flatnonzero(joint > 1e-40 * joint.sum())
    # The sample's lineages are sufficient. Beyond them, the population has no more than usual.
    size = len(nonmutant_lineages(math.inf, theta, time).values) + seen[-1]
    log_prior = DeathChain(math.inf, theta).log_probabilities(time, 0, size - 1)
    # Theorem 2 is a product of terms in n, in r and in n − r.
    log_factorials = log_risings(1, max(size, sample_size))
    in_r = np.full(seen[-1] + 1, -np.inf)
    in_r[seen] = log_of(joint[seen]) - in_sample.logpmf(seen) - _log_gammas(theta, size)[seen]
    in_r[seen] -= log_factorials[seen] + log_factorials[sample_size - seen]
    in_gap = np.append(np.full(seen[-1], -np.inf), -log_factorials[:size])
    gammas = _log_gammas(theta, size + sample_size)
    in_n = log_factorials[:size] + gammas[:size] - gammas[sample_size:]
    return log_prior + in_n + log_correlate(in_r[::-1].copy(), in_gap, size)
