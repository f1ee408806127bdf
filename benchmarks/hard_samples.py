"""Measure the MCMC on hard samples: missing bases, hypervariable sites, thousands of sequences."""

import argparse
import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml

import coalkit
from benchmarks import coalkit_run
from benchmarks.clade_counts import beast_frequencies, chain_frequencies, largest_gap
from benchmarks.measure import BenchmarkError, measure
from benchmarks.peers.beast_run import Run
from benchmarks.peers.model import Model
from benchmarks.peers.workloads import WORKLOADS, simulate, write_fasta

MISSING_SHARE = 0.05
CLADE_LIMIT = 0.05
MAX_SECONDS, MAX_BYTES = 900, 4e9


def blanked(sequences: list[str], how: str, seed: int) -> list[str]:
    """Return the sequences with 5% of their bases missing: scattered, or from ragged ends."""
    bases = np.array([np.frombuffer(each.encode(), np.uint8) for each in sequences])
    rng, (sample_size, length) = np.random.default_rng(seed), bases.shape
    if how == "scattered":
        bases[rng.random(bases.shape) < MISSING_SHARE] = ord("N")
    elif how == "ragged":
        # Half of the ends are trimmed.
        shape, sites = (2, sample_size, 1), np.arange(length)
        left, right = rng.exponential(MISSING_SHARE * length, shape) * (rng.random(shape) < 0.5)
        bases[(sites + 0.5 < left) | (sites + 0.5 > length - right)] = ord("N")
    return [row.tobytes().decode() for row in bases]


def clades(args: argparse.Namespace) -> None:
    """Print the largest gap in a clade's frequency between two chains, and from BEAST."""
    print("| Workload | Seed | Missing | Iterations a chain | Between chains | From BEAST | Met |")
    print("| --- | ---: | --- | ---: | ---: | ---: | --- |")
    for name in args.workloads:
        for seed in args.seeds:
            sequences = blanked(simulate(WORKLOADS[name], seed), args.missing, seed)
            result = _infer(sequences, WORKLOADS[name].model, args, seed)
            chains = chain_frequencies(result)
            gaps = [largest_gap(chains)]
            if name == "small" and args.beast_steps:
                run = Run(2, sequences, WORKLOADS[name].model, args.beast_steps, seed)
                (pooled,) = chain_frequencies(result, pooled=True)
                gaps.append(largest_gap([pooled, beast_frequencies(run)]))
            iterations = result.draws["theta"].shape[1] * result.thinning
            cells = " | ".join([*(f"{gap:.3f}" for gap in gaps), "-"][:2])
            met = "yes" if max(gaps) <= CLADE_LIMIT else "**no**"
            row = f"{name} | {seed} | {args.missing} | {iterations:,} | {cells} | {met}"
            print(f"| {row} |", flush=True)


def _infer(
    sequences: list[str], model: Model, args: argparse.Namespace, seed: int
) -> coalkit.Result:
    engine = {"type": "mcmc", "target_ess": args.target_ess, "max_genealogies": args.target_ess}
    with tempfile.TemporaryDirectory() as folder:
        fasta = Path(folder, "sample.fasta")
        write_fasta(sequences, fasta)
        spec = {"data": {"path": str(fasta)}, **model.spec(), "engine": engine}
        return coalkit.run(spec, seed=seed, workers=args.workers)


def simulated(args: argparse.Namespace) -> None:
    """Run a workload at any sample size."""
    work = replace(WORKLOADS[args.workload], sample_size=args.sample_size)
    with tempfile.TemporaryDirectory() as folder:
        fasta = Path(folder, "sample.fasta")
        write_fasta(blanked(simulate(work, args.seed), args.missing, args.seed), fasta)
        _time_run({"data": {"path": str(fasta)}, **work.model.spec()}, args)


def mitochondria(args: argparse.Namespace) -> None:
    """Run a skyline, with HKY and gamma rates at their default priors."""
    mutation = {"type": "hky", "site_rates": {"type": "gamma"}}
    data = {"path": str(args.file.resolve())}
    _time_run({"data": data, "demography": {"type": "skyline"}, "mutation": mutation}, args)


def _time_run(spec: dict[str, object], args: argparse.Namespace) -> None:
    """Run the whole command, files included, and print its cost and its slowest quantities."""
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder, "spec.yaml"), args.out or Path(folder, "out")
        path.write_text(yaml.safe_dump({**spec, "engine": {"type": "mcmc"}}))
        options = ["--out", str(out), "--seed", str(args.seed), "--workers", str(args.workers)]
        options += [word for setting in args.set for word in ("--set", setting)]
        done = measure([sys.executable, "-m", "coalkit", "run", str(path), *options])
        if done.status not in (coalkit_run.DONE, coalkit_run.NOT_CONVERGED):
            raise BenchmarkError(f"coalkit exited with {done.status}:\n{done.output[-4000:]}")
        summary = json.loads((out / "summary.json").read_text())
    usage, converged = done.usage, done.status == coalkit_run.DONE
    met = converged and usage.wall_seconds <= MAX_SECONDS and usage.peak_bytes <= MAX_BYTES
    print(summary["verdict"], *summary["warnings"], sep="\n")
    print(
        f"{usage.wall_seconds:.0f} s, {usage.cpu_seconds:.1f} CPU s, "
        f"{usage.peak_bytes / 1e6:,.0f} MB. Converged within 15 minutes and 4 GB: "
        f"{'yes' if met else '**no**'}."
    )


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    options = {}
    for function in (clades, simulated, mitochondria):
        command = commands.add_parser(function.__name__, help=function.__doc__)
        command.set_defaults(function=function)
        command.add_argument("--workers", type=int, default=2)
        options[function] = command.add_argument
    for function, default in ((clades, "scattered"), (simulated, "none")):
        options[function]("--missing", choices=("none", "scattered", "ragged"), default=default)
    for function in (simulated, mitochondria):
        options[function]("--seed", type=int, default=41)
        options[function]("--set", action="append", default=[], metavar="KEY=VALUE")
        options[function]("--out", type=Path, help="keep the result in this folder")
    options[clades]("--workloads", nargs="+", choices=WORKLOADS, default=["small", "medium"])
    options[clades]("--seeds", nargs="+", type=int, default=[41])
    options[clades]("--target-ess", type=int, default=20_000)
    options[clades]("--beast-steps", type=int, default=20_000_000, help="0 leaves BEAST out")
    options[simulated]("--workload", choices=WORKLOADS, default="large")
    options[simulated]("--sample-size", type=int, default=10_000)
    options[mitochondria]("file", type=Path, help="the 1000 Genomes phase 3 VCF of chrMT")
    return parser.parse_args()


if __name__ == "__main__":
    arguments = _parse_arguments()
    try:
        arguments.function(arguments)
    except BenchmarkError as error:
        sys.exit(str(error))
