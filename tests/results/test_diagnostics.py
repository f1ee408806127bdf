"""R-hat and effective sample sizes against ArviZ's."""

import numpy as np
import pytest
import scipy.signal
from arviz_stats.base import array_stats
from hypothesis import given
from hypothesis import strategies as st

import coalkit


def autoregressive(seed, num_chains, length, memory, offset=0.0):
    noise = np.random.default_rng(seed).normal(size=(num_chains, length))
    return scipy.signal.lfilter([1], [1, -memory], noise) + offset * np.arange(num_chains)[:, None]


@given(
    seed=st.integers(0, 2**32),
    num_chains=st.integers(2, 5),
    length=st.integers(20, 600),
    memory=st.floats(-0.9, 0.99),
    offset=st.sampled_from([0.0, 0.3, 5.0]),
    decimals=st.sampled_from([1, 12]),
)
def test_diagnostics_equal_arviz(seed, num_chains, length, memory, offset, decimals):
    draws = np.exp(autoregressive(seed, num_chains, length, memory, offset) / 5).round(decimals + 1)
    estimate = coalkit.estimate_all({"x": draws})["x"]
    assert estimate.ess == pytest.approx(array_stats.ess(draws, method="bulk"))
    assert estimate.ess_tail == pytest.approx(
        array_stats.ess(draws, method="tail", prob=(0.05, 0.95))
    )
    assert estimate.r_hat == pytest.approx(array_stats.rhat(draws, method="rank"))
    assert estimate.mcse == pytest.approx(array_stats.mcse(draws, method="mean"))


def test_a_constant_passes_only_if_all_chains_share_it():
    shared, apart = np.full((4, 100), 3.0), np.arange(4.0).repeat(100).reshape(4, 100)
    estimates = coalkit.estimate_all({"shared": shared, "apart": apart, "count": apart.astype(int)})
    assert estimates["shared"].shortfall(400) is None
    assert "R-hat" in estimates["apart"].shortfall(400)
    assert "R-hat" in estimates["count"].shortfall(400)


def test_a_count_needs_only_bulk_ess_and_agreeing_means():
    counts = 18 + (np.random.default_rng(1).random((4, 1000)) < 0.01)
    estimate = coalkit.estimate_all({"count": counts})["count"]
    assert estimate.ess_tail is None
    assert estimate.shortfall(400) is None
    assert "bulk ESS" in estimate.shortfall(100_000)
