"""Run coalkit from its command line, and judge it by the draws that it wrote."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import yaml

from benchmarks.estimates import Trace, summarise
from benchmarks.measure import BenchmarkError, Finished, measure
from benchmarks.peers.model import Model
from benchmarks.performance import Performance

DONE, NOT_CONVERGED = 0, 3
WARM_UP_ESS = 50


def benchmark(fasta: Path, model: Model, target_ess: int | None, seed: int) -> Performance:
    """Charge the whole process, files included. A `target_ess` of None leaves the default."""
    with tempfile.TemporaryDirectory() as name:
        out = Path(name, "out")
        done = _execute(fasta, model, target_ess, seed, out)
        paths = sorted(out.glob("trace-*.tsv"))
        if not paths:
            raise BenchmarkError(f"coalkit wrote no trace-*.tsv:\n{done.output[-4000:]}")
        estimates = summarise([model.compared(read_trace(x, model.quantities)) for x in paths])
    return Performance(
        "coalkit", estimates, done.usage, done.usage.cpu_seconds, converged=done.status == DONE
    )


def warm_up(fasta: Path, model: Model) -> None:
    """Fill coalkit's cache of compiled code for this model with a brief run."""
    with tempfile.TemporaryDirectory() as name:
        _execute(fasta, model, WARM_UP_ESS, seed=1, out=Path(name, "out"))


def read_trace(path: Path, names: list[str]) -> Trace:
    """Return the named columns of a trace file."""
    with path.open() as file:
        lines = (line for line in file if not line.startswith("#"))
        header = next(lines, "").rstrip("\n").split("\t")
        if missing := [name for name in names if name not in header]:
            raise BenchmarkError(f"coalkit's {path.name} has no column {', '.join(missing)}.")
        columns = [header.index(name) for name in names]
        table = np.loadtxt(lines, delimiter="\t", usecols=columns, ndmin=2)
    return dict(zip(names, table.T, strict=True))


def _execute(fasta: Path, model: Model, target_ess: int | None, seed: int, out: Path) -> Finished:
    engine = {"type": "mcmc", **({} if target_ess is None else {"target_ess": target_ess})}
    spec = {"data": {"path": str(fasta.resolve())}, **model.spec(), "engine": engine}
    path = out.with_name("spec.yaml")
    path.write_text(yaml.safe_dump(spec, sort_keys=False))
    arguments = ["run", str(path), "--out", str(out), "--seed", str(seed)]
    done = measure([sys.executable, "-m", "coalkit", *arguments])
    if done.status not in (DONE, NOT_CONVERGED):
        raise BenchmarkError(f"coalkit exited with {done.status}:\n{done.output[-4000:]}")
    return done
