"""Run a command and measure its CPU time, wall time and peak memory (Linux and macOS).

A child's peak memory starts at its parent's. So this file is also a launcher, which imports only
the standard library and stands between the benchmark and the command.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class BenchmarkError(Exception):
    """A program failed, or its output cannot be used. The message says what to do."""


@dataclass(frozen=True)
class Usage:
    """What a process and the children that it waited for took; the peak is the largest one's."""

    cpu_seconds: float
    wall_seconds: float
    peak_bytes: int


@dataclass(frozen=True)
class Finished:
    """A process that has ended, with its standard output and error merged."""

    status: int
    output: str
    usage: Usage


def measure(command: Sequence[str], folder: Path | None = None) -> Finished:
    """Run `command`, in `folder` if one is given, and wait for it."""
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "usage.json")
        done = subprocess.run(
            [sys.executable, "-I", "-S", __file__, str(report), *command],
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )
        if not report.exists():
            raise BenchmarkError(f"Could not run {command[0]}: {done.stdout.strip()}")
        return Finished(done.returncode, done.stdout, Usage(**json.loads(report.read_text())))


def _launch(report: str, *command: str) -> int:
    start = time.perf_counter()
    try:
        status = subprocess.call(command)
    except OSError as error:
        sys.exit(str(error))
    wall_seconds = time.perf_counter() - start
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    usage = Usage(used.ru_utime + used.ru_stime, wall_seconds, used.ru_maxrss * BYTES_PER_RSS_UNIT)
    Path(report).write_text(json.dumps(asdict(usage)))
    return status


if __name__ == "__main__":
    sys.exit(_launch(*sys.argv[1:]))
