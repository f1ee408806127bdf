"""Numbers and names as people read them."""

import numpy as np
import pytest

from coalkit import Estimate
from coalkit.report.labels import label_of
from coalkit.report.numbers import EstimateText, cell, rounded


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.018349, "0.0183"),
        (9.996, "10.0"),
        (156_432.0, "156,000"),
        (np.int64(156_432), "156,432"),
        (-1.5e-9, "-1.50e-09"),
        (0.0, "0"),
        (float("inf"), "inf"),
        (float("nan"), "–"),
        (None, "–"),
    ],
)
def test_rounded(value, text):
    assert rounded(value) == text


def test_cells():
    assert list(map(cell, [63.0, 0.1234567, "x", True, None])) == [
        "63",
        "0.12346",
        "x",
        "True",
        "–",
    ]


def test_a_narrow_interval_keeps_enough_figures_to_tell_its_ends_apart():
    quantiles = {0.025: -30_131.27, 0.5: -30_127.94, 0.975: -30_124.61}
    text = EstimateText.of(Estimate(mean=0.0, sd=1.7, mcse=0.1, quantiles=quantiles, ess=399.9))
    assert (text.median, text.interval) == ("-30,127.9", "-30,131.3 to -30,124.6")
    assert (text.ess, text.r_hat) == ("399", "–")


def test_a_strangers_parameter_gets_words_and_units():
    assert label_of("crash_time_years") == ("Crash time", "years")
    assert label_of("growth_rate_per_year") == ("Growth rate", "per year")


@pytest.mark.parametrize(
    ("r_hat", "text"), [(1.0096, "1.009"), (1.00999, "1.009"), (1.01, "1.010"), (1.0026, "1.003")]
)
def test_r_hat_is_shown_on_its_own_side_of_the_limit(r_hat, text):
    estimate = Estimate(mean=1, sd=1, mcse=0, quantiles={}, r_hat=r_hat)
    assert EstimateText.of(estimate).r_hat == text
    assert (estimate.shortfall(0) is None) == (float(text) < 1.01)
