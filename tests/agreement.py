"""Compare draws with an exact law, or with other draws. Each call's false-alarm rate is ALPHA."""

import numpy as np
from scipy import stats

ALPHA = 1e-6


def assert_follows(values, law):
    """The Dvoretzky-Kiefer-Wolfowitz bound, which holds for discrete laws too."""
    values = np.sort(np.ravel(values))
    points = np.unique(values[:: max(len(values) // 200, 1)])
    gap = abs(values.searchsorted(points, "right") / len(values) - law.cdf(points)).max()
    assert gap < np.sqrt(np.log(2 / ALPHA) / (2 * len(values)))


def assert_alike(ours, theirs):
    assert stats.ks_2samp(np.ravel(ours), np.ravel(theirs), method="asymp").pvalue > ALPHA


def assert_mean(values, expected):
    values = np.ravel(values)
    assert abs(values.mean() - expected) < stats.norm.isf(ALPHA / 2) * stats.sem(values)


def assert_frequencies(counts, chances):
    """Pearson's test, with the cells whose expectation is under 10 pooled."""
    counts, expected = np.ravel(counts), np.ravel(chances) * np.sum(counts)
    is_rare = expected < 10
    if is_rare.any():
        counts, expected = (np.append(x[~is_rare], x[is_rare].sum()) for x in (counts, expected))
    assert stats.chisquare(counts, expected).pvalue > ALPHA
