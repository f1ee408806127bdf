"""The trace formatter against Python's own."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coalkit.results.digits import tab_separated


def lines(*columns):
    return b"".join(tab_separated([np.array(each) for each in columns])).decode().splitlines()


def test_many_blocks_are_spelt_as_python_spells_them():
    rng = np.random.default_rng(1)
    counts = 10 ** rng.integers(16, size=10_000) * rng.integers(10, size=10_000) + 7
    values = rng.normal(size=10_000) * 10.0 ** rng.integers(-90, 90, size=10_000)
    assert lines(counts, values) == [f"{n}\t{x:.9e}" for n, x in zip(counts, values, strict=True)]


def test_powers_of_ten_and_their_neighbours_round_correctly():
    powers = 10.0 ** np.arange(-98, 99)
    factors = [1 - 6e-11, 1 - 4e-11, 1 - 2e-16, 1, 1 + 2e-16, -1]
    values = np.append(np.outer(powers, factors), 0.0)
    assert lines(values) == [f"{value:.9e}" for value in values]


@settings(derandomize=True, max_examples=300)
@given(
    st.floats(allow_nan=False, min_value=-1e308, max_value=1e308), st.integers(-(2**63), 2**63 - 1)
)
def test_any_number_reads_back(value, count):
    first, second = lines([value], [count])[0].split("\t")
    assert float(first) == pytest.approx(value, rel=5.1e-10, abs=0)
    assert second == str(count)


def test_what_is_not_finite_is_spelt_for_java():
    assert lines([np.nan, np.inf, -np.inf]) == ["NaN", "Infinity", "-Infinity"]


def test_narrow_types_and_zero():
    columns = np.array([0, 255], np.uint8), np.array([0.5, -2], np.float32), [0, 10_000]
    assert lines(*columns) == ["0\t5.000000000e-01\t0", "255\t-2.000000000e+00\t10000"]
