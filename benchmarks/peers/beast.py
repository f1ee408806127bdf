"""Run BEAST 1 or 2 on an alignment; print posterior means and ESS per CPU second as JSON."""

import argparse
import json
import sys
import tempfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from Bio import AlignIO

from benchmarks.estimates import Trace, summarise
from benchmarks.measure import BenchmarkError, Usage, measure
from benchmarks.peers.beast_command import full_version, prepare
from benchmarks.peers.beast_run import Run
from benchmarks.peers.model import Model
from benchmarks.performance import Performance


@dataclass(frozen=True)
class Chain:
    """The draws after the burn-in, and what the whole process took."""

    trace: Trace
    usage: Usage


def read_sequences(path: Path) -> list[str]:
    """Return the rows of a FASTA or NEXUS alignment in upper case."""
    form = "nexus" if path.suffix == ".nex" else "fasta"
    return [str(record.seq).upper() for record in AlignIO.read(path, form)]


def execute(run: Run) -> Chain:
    """Run one chain to its end."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        done = measure(prepare(run, folder), folder)
        log = folder / "trace.log"
        lines = log.read_text().splitlines() if log.exists() else []
    rows = [line.split()[1:] for line in lines if line[:1].isdigit()]
    if done.status or len(rows) <= run.steps // run.log_every:
        raise BenchmarkError(f"BEAST {run.version} failed:\n{done.output[-4000:]}")
    trace = _in_coalkit_units(run, rows[run.burn_in // run.log_every + 1 :])
    return Chain(trace, done.usage)


def benchmark(run: Run) -> Performance:
    """Charge the kept draws only: time the JVM's start plus the burn-in in a run of their own."""
    uncharged = execute(replace(run, steps=run.burn_in)).usage.cpu_seconds
    chain = execute(run)
    charged = chain.usage.cpu_seconds - uncharged
    if charged < uncharged / 2:
        raise BenchmarkError("The chain is too short to time against the JVM's start: add steps.")
    program = f"BEAST {full_version(run.version)}"
    return Performance(program, summarise([run.model.compared(chain.trace)]), chain.usage, charged)


def _in_coalkit_units(run: Run, rows: list[list[str]]) -> Trace:
    table, count = np.array(rows, dtype=float).T, len(run.model.boundaries)
    size, (height, length, *rest) = np.exp(table[0]) if count else table[0], table[count + 1 :]
    trace = {
        "theta_per_site": 2 * size,
        "tmrca_substitutions": height,
        "total_length_substitutions": length,
    }
    if run.model.growth:
        trace["growth_rate"] = rest.pop(0) * size
    if count:
        skyline = [*(table[1 : count + 1] - table[0]), rest.pop(0) ** -0.5]
        trace |= zip(run.model.skyline_names, skyline, strict=True)
    names = [*run.model.log_normal_priors, *([] if run.prior_only else ["log_likelihood"])]
    trace |= zip(names, rest, strict=True)
    if run.prior_only:  # Quantities whose prior means are known exactly.
        logged = ["theta_per_site", *run.model.log_normal_priors]
        trace |= {f"log_{name}": np.log(trace[name]) for name in logged}
        trace["tmrca"] = height / size
    return trace


def _parse_run() -> Run:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version", type=int, choices=(1, 2))
    parser.add_argument("fasta", type=Path)
    parser.add_argument("--growth", action="store_true", help="exponential growth, not constant")
    parser.add_argument("--kappa", type=float, help="fix kappa (default: infer it)")
    parser.add_argument("--gamma", choices=("mean", "median"), help="default: equal site rates")
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--prior-only", action="store_true", help="leave out the likelihood")
    parser.add_argument(
        "--epoch-operators", action="store_true", help="keep BEAST 2's default tree scalers"
    )
    args = parser.parse_args()
    return Run(
        version=args.version,
        sequences=read_sequences(args.fasta),
        model=Model(growth=args.growth, kappa=args.kappa, gamma=args.gamma),
        steps=args.steps,
        seed=args.seed,
        prior_only=args.prior_only,
        epoch_operators=args.epoch_operators,
    )


def main() -> None:
    """Run the chain that the command line describes."""
    try:
        performance = benchmark(_parse_run())
    except (BenchmarkError, OSError) as error:
        sys.exit(str(error))
    rates = {name: performance.ess_per_cpu_second(name) for name in performance.estimates}
    print(json.dumps({**asdict(performance), "ess_per_cpu_second": rates}, indent=2))


if __name__ == "__main__":
    main()
