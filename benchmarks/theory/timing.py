"""CPU time of short calls. This imports only NumPy, so that a peer's environment can use it."""

import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

#: Where the cdf of the TMRCA is evaluated.
TIMES = np.linspace(0.05, 6, 100)


def seconds(call: Callable[[], object]) -> float:
    """Return the least CPU time of a call in three batches, after one call that compiles."""
    call()
    timer = timeit.Timer(call, timer=time.process_time)
    number = max(1, int(0.05 / max(timer.timeit(1), 1e-6)))
    return min(timer.repeat(3, number)) / number


def time_cdf(build_law: Callable[[], Any]) -> dict[str, Any]:
    """Return the cdf at TIMES, and its cost with a new law each time and with one kept."""
    kept = build_law()
    return {
        "values": kept.cdf(TIMES).tolist(),
        "new": seconds(lambda: build_law().cdf(TIMES)),
        "kept": seconds(lambda: kept.cdf(TIMES)),
    }
