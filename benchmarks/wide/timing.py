"""What the sections share: their settings, and two ways to take a time."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.measure import BenchmarkError, Finished, measure

ROOT = Path(__file__).parents[2]
#: Up to this many, each draw of a chain with no warm-up is one iteration.
MOST_UNTHINNED_DRAWS = 1_999
MOST_CALLS = 50
_DONE, _NOT_CONVERGED = 0, 3


@dataclass(frozen=True)
class Run:
    """A section's scratch folder, its seed, and a word that the rows it times must hold."""

    folder: Path
    seed: int
    only: str
    #: The CPU time of a run that is scheduled.
    seconds: float


def seconds_of(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def best_seconds(work: Callable[[], object], budget: float = 0.2) -> float:
    """Return the least CPU time of the calls that fit in `budget` seconds, and of at least one."""
    times = [seconds_of(work)]
    while sum(times) < budget and len(times) < MOST_CALLS:
        times.append(seconds_of(work))
    return min(times)


def run_module(*words: object) -> Finished:
    """Run `python -m` with these words, and once more if it had to compile."""
    command = [sys.executable, "-m", *map(str, words)]
    done = measure(command, ROOT)
    if "Compiling for this machine" in done.output:
        done = measure(command, ROOT)
    if done.status not in (_DONE, _NOT_CONVERGED):
        raise BenchmarkError(f"{' '.join(command)} exited with {done.status}:\n{done.output}")
    return done


def megabytes(done: Finished) -> str:
    return f"{done.usage.peak_bytes / 1e6:,.0f}"
