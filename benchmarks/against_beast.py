"""Time BEAST 1, BEAST 2 and coalkit in turn on simulated alignments; print Markdown tables."""

import argparse
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks import coalkit_run
from benchmarks.measure import BenchmarkError
from benchmarks.peers import beast
from benchmarks.peers.beast_command import require_beast
from benchmarks.peers.beast_run import Run
from benchmarks.peers.workloads import WORKLOADS, simulate, write_fasta
from benchmarks.performance import Performance
from benchmarks.tables import cost_table, means_table, speed_table


@dataclass(frozen=True)
class Plan:
    """How long each program runs by default, and the least ratios that coalkit has to reach."""

    beast_steps: int
    target_ess: int | None
    floors: dict[str, float]


PLANS = {
    "small": Plan(
        beast_steps=4_000_000,
        target_ess=100_000,
        floors={
            "theta_per_site": 75,
            "tmrca_substitutions": 12,
            "total_length_substitutions": 30,
            "log_likelihood": 12,
        },
    ),
    "medium": Plan(
        beast_steps=4_000_000,
        target_ess=20_000,
        floors={
            "theta_per_site": 800,
            "growth_rate": 800,
            "tmrca_substitutions": 300,
            "total_length_substitutions": 50,
            "log_likelihood": 80,
        },
    ),
    "large": Plan(beast_steps=1_000_000, target_ess=None, floors={}),
}


def compare(name: str, seed: int, args: argparse.Namespace) -> str:
    """Return the tables for one workload. The seed is that of its alignment and of every chain."""
    plan, model = PLANS[name], WORKLOADS[name].model
    sequences = simulate(WORKLOADS[name], seed)
    # coalkit goes first, so that a failure shows before BEAST's minutes are spent.
    coalkit = None if args.skip_coalkit else _time_coalkit(name, sequences, seed, args.target_ess)
    beasts = []
    for version in () if args.skip_beast else args.beast:
        _progress(f"{name}, seed {seed}: BEAST {version}")
        steps = args.beast_steps or plan.beast_steps
        beasts.append(beast.benchmark(Run(version, sequences, model, steps, seed)))
    tables = [
        speed_table(beasts, coalkit, plan.floors),
        means_table(beasts, coalkit),
        cost_table([*beasts, coalkit] if coalkit else beasts),
    ]
    return "\n\n".join([f"### `{name}`, seed {seed}", *tables])


def _time_coalkit(
    name: str, sequences: list[str], seed: int, target_ess: int | None
) -> Performance:
    model = WORKLOADS[name].model
    with tempfile.TemporaryDirectory() as folder:
        fasta = Path(folder, f"{name}.fasta")
        write_fasta(sequences, fasta)
        _progress(f"{name}, seed {seed}: filling coalkit's compile cache")
        coalkit_run.warm_up(fasta, model)
        _progress(f"{name}, seed {seed}: coalkit")
        return coalkit_run.benchmark(fasta, model, target_ess or PLANS[name].target_ess, seed)


def _progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"need a whole number of at least 1, got {text!r}")
    return int(text)


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--workloads", nargs="+", choices=PLANS, default=["small", "medium"])
    add("--seeds", nargs="+", type=_positive, default=[1], help="one alignment for each")
    add("--target-ess", type=_positive, help="coalkit's (default: by workload)")
    add("--beast", nargs="+", type=int, choices=(1, 2), default=[1, 2], help="versions to run")
    add("--beast-steps", type=_positive, help="length of each chain (default: by workload)")
    skip = parser.add_mutually_exclusive_group()
    skip.add_argument("--skip-beast", action="store_true", help="time coalkit alone")
    skip.add_argument("--skip-coalkit", action="store_true", help="time BEAST alone")
    return parser.parse_args()


def main() -> None:
    """Print each comparison as soon as it ends."""
    args = _parse_arguments()
    for version in () if args.skip_beast else args.beast:
        require_beast(version)
    for name in args.workloads:
        for seed in args.seeds:
            print(compare(name, seed, args), end="\n\n", flush=True)


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
