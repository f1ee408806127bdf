"""Whole processes: the quick commands, and each engine through each interface."""

import attrs
import yaml

import coalkit
from benchmarks.tables import markdown
from benchmarks.wide.cases import Case, cases
from benchmarks.wide.samples import SIZES, Sample, Size
from benchmarks.wide.timing import Run, megabytes, run_module


def start_up_table(run: Run) -> str:
    fasta = Sample(SIZES["small"], run.seed).as_fasta(run.folder / "small.fasta")
    options = ("--out", run.folder / "out", "--overwrite", "--seed", run.seed, "--workers", 1)
    commands = {
        "--help": ("--help",),
        "list": ("list",),
        "check, 64 × 360": ("check", fasta),
        "analyze, 64 × 360": ("analyze", fasta, *options),
    }
    rows = {}
    for name in (each for each in commands if run.only in each):
        runs = [run_module("coalkit", *commands[name]) for _ in range(3)]
        best = min(runs, key=lambda done: done.usage.cpu_seconds)
        rows[name] = [f"{best.usage.cpu_seconds:.2f}", megabytes(best)]
    return markdown(["coalkit", "CPU s", "peak MB"], rows)


def engines_table(run: Run) -> str:
    """Each process writes the report and every file. "run" and "files" are parts of "objects"."""
    rows = {name: _row(name, case, run) for name, case in cases().items() if run.only in name}
    return markdown(["CPU seconds", "CLI", "YAML", "objects", "run", "files", "peak MB"], rows)


def _row(name: str, case: Case, run: Run) -> list[str]:
    spec, source = run.folder / "spec.yaml", None
    if case.sample:
        fasta = Sample(Size(*case.sample), run.seed).as_fasta(run.folder / "sample.fasta")
        source = coalkit.DataSource(path=fasta)
    model = attrs.asdict(case.model, recurse=False)
    spec.write_text(
        yaml.safe_dump(coalkit.Spec(**model, engine=case.engine, data=source).content())
    )
    options = ("--out", run.folder / "out", "--overwrite", "--seed", run.seed, "--workers", 1)
    runs = [
        run_module("coalkit", "run", spec, *options),
        run_module("benchmarks.wide.cases", spec, run.folder, run.seed),
        run_module("benchmarks.wide.cases", name, run.folder, run.seed),
    ]
    parts = map(float, runs[-1].output.split()[-2:])
    seconds = [*(done.usage.cpu_seconds for done in runs), *parts]
    largest = max(runs, key=lambda done: done.usage.peak_bytes)
    return [*(f"{each:.1f}" for each in seconds), megabytes(largest)]
