"""Regenerate the long-run BEAST posteriors that the tests compare coalkit with."""

import argparse
import hashlib
import json
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from benchmarks.estimates import Trace, summarise
from benchmarks.measure import BenchmarkError
from benchmarks.peers.beast import execute, read_sequences
from benchmarks.peers.beast_command import full_version
from benchmarks.peers.beast_run import Run
from benchmarks.peers.model import Model
from benchmarks.peers.workloads import WORKLOADS

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "tests" / "data" / "beast"
DOLPHIN = "dolph.seqs.fasta"
SEEDS = {1: (1, 2), 2: (1, 2, 3, 4)}


@dataclass(frozen=True)
class Case:
    """An alignment and a model, with the steps of one chain of each version that has the model."""

    alignment: str
    model: Model
    steps: dict[int, int]
    #: The keys under `data` that make coalkit take the sequences as they are, as BEAST does.
    data: dict[str, object] = field(default_factory=dict)


CASES = {
    "small": Case("small.fasta", WORKLOADS["small"].model, {1: 8_000_000, 2: 6_000_000}),
    "medium": Case("medium.fasta", WORKLOADS["medium"].model, {1: 6_000_000, 2: 5_000_000}),
    "dolphin": Case(DOLPHIN, Model(gamma="mean"), {2: 5_000_000}),
    "dolphin_median": Case(DOLPHIN, Model(gamma="median"), {1: 6_000_000, 2: 5_000_000}),
    "frogs": Case(
        "malagasius.formated.fas",
        Model(gamma="median", growth=True),
        {1: 4_000_000},
        {"allow": ["heterozygotes"]},
    ),
    "apes": Case("COII_Apes.nex", Model(gamma="mean"), {2: 1_500_000}, {"pool": True}),
}


def find_alignment(name: str, real_data: Path) -> Path | None:
    """Return the file from the tests' own folder, or else from that of the real alignments."""
    return next((each / name for each in (DATA, real_data) if (each / name).is_file()), None)


def posterior(case: Case, real_data: Path, cache: Path, workers: int) -> dict[str, object]:
    """Return the case's entry in the file, running the chains that the cache lacks."""
    path = find_alignment(case.alignment, real_data)
    assert path
    sequences = read_sequences(path)
    spec = case.model.spec() | ({"data": case.data} if case.data else {})
    entry: dict[str, object] = {"alignment": case.alignment, "spec": spec}
    for version, steps in case.steps.items():
        runs = [Run(version, sequences, case.model, steps, seed) for seed in SEEDS[version]]
        with ThreadPoolExecutor(workers) as pool:
            chains = list(pool.map(lambda run: _cached_trace(run, cache), runs))
        entry[f"beast{version}"] = {
            "version": full_version(version),
            "steps": steps,
            "seeds": SEEDS[version],
            "estimates": _rounded_estimates(chains),
        }
    return entry


def _cache_file(run: Run, cache: Path) -> Path:
    key = hashlib.sha256(f"{full_version(run.version)} {run!r}".encode()).hexdigest()
    return cache / f"{key[:16]}.npz"


def _cached_trace(run: Run, cache: Path) -> Trace:
    path = _cache_file(run, cache)
    if not path.exists():
        print(f"BEAST {run.version}, {run.model}, seed {run.seed}", file=sys.stderr)
        partial = path.with_suffix(".partial.npz")
        np.savez(partial, allow_pickle=False, **execute(run).trace)
        partial.replace(path)
    with np.load(path) as stored:
        return dict(stored)


def _rounded_estimates(chains: Sequence[Trace]) -> dict[str, dict[str, float]]:
    digits = {"mean": 7, "mcse": 3, "ess": 4}
    return {
        name: {key: float(f"{getattr(estimate, key):.{count}g}") for key, count in digits.items()}
        for name, estimate in summarise(chains).items()
    }


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--cases", nargs="+", choices=CASES, default=list(CASES), help="others keep their entries")
    add("--real-data", type=Path, default=DATA, metavar="DIR", help="holds the real alignments")
    add("--out", type=Path, default=DATA / "posteriors.json")
    add(
        "--cache",
        type=Path,
        default=ROOT / "build" / "beast-chains",
        help="finished chains are kept here and reused; empty it after changing the XML",
    )
    add("--workers", type=int, default=1, help="chains to run at once")
    args = parser.parse_args()
    for alignment in (CASES[name].alignment for name in args.cases):
        if not find_alignment(alignment, args.real_data):
            parser.error(f"give --real-data a folder that holds {alignment}, or other --cases")
    return args


def main() -> None:
    """Replace the chosen cases' entries, writing the file after each."""
    args = _parse_arguments()
    args.cache.mkdir(parents=True, exist_ok=True)
    entries = json.loads(args.out.read_text()) if args.out.exists() else {}
    for name in args.cases:
        entries[name] = posterior(CASES[name], args.real_data, args.cache, args.workers)
        ordered = {key: entries[key] for key in CASES if key in entries}
        args.out.write_text(json.dumps(ordered, indent=2) + "\n")


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
