"""Each reader beside the fastest library that turns the same file into a matrix of states."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import allel
import numpy as np
import pysam
import tskit
from Bio import AlignIO

import coalkit
from benchmarks.measure import BenchmarkError
from benchmarks.tables import ABSENT, markdown, number
from benchmarks.wide.formats import WRITERS
from benchmarks.wide.samples import SIZES, Sample
from benchmarks.wide.timing import ROOT, Run, best_seconds, megabytes, run_module


def _biopython(layout: str, path: Path) -> Any:
    records = AlignIO.read(path, layout)
    return np.stack([np.frombuffer(bytes(each.seq), np.uint8) for each in records])


def _allel(path: Path) -> Any:
    fields = ["samples", "variants/POS", "variants/REF", "variants/ALT", "calldata/GT"]
    return allel.read_vcf(str(path), fields, numbers={"calldata/GT": 1})["calldata/GT"].T


def _pysam(path: Path) -> Any:
    with pysam.VariantFile(str(path)) as file:
        return np.array([[call["GT"][0] for call in each.samples.values()] for each in file]).T


PEERS: dict[str, tuple[str, Callable[[Path], Any]]] = {
    "fasta": ("Biopython", functools.partial(_biopython, "fasta")),
    "nexus": ("Biopython", functools.partial(_biopython, "nexus")),
    "phylip": ("Biopython", functools.partial(_biopython, "phylip")),
    "vcf": ("scikit-allel", _allel),
    "vcf.gz": ("scikit-allel", _allel),
    "bcf": ("pysam", _pysam),
    "tskit": ("tskit", lambda path: tskit.load(path).genotype_matrix().T),
}


def table(run: Run) -> str:
    """The last two columns are those of `coalkit check` on the large file."""
    samples = [Sample(size, run.seed) for size in SIZES.values()]
    rows = {}
    for name in (each for each in WRITERS if run.only in each):
        path = run.folder / f"sample.{name}"
        cells = [cell for sample in samples for cell in _contest(name, sample, path)]
        done = run_module("coalkit", "check", path)
        peer = PEERS[name][0] if name in PEERS else ABSENT
        rows[name] = [peer, *cells, f"{done.usage.cpu_seconds:.1f}", megabytes(done)]
    if run.only in "fossil_table":
        read = functools.partial(coalkit.read, ROOT / "specs/data/primate_fossils.tsv")
        rows["fossil_table"] = [ABSENT, number(best_seconds(read) * 1e3), *[ABSENT] * 5]
    header = ["reader", "peer", "small, ms", "× peer", "large, ms", "× peer", "check, s", "peak MB"]
    return markdown(header, rows)


def _contest(name: str, sample: Sample, path: Path) -> list[str]:
    WRITERS[name](sample, path)
    _check(coalkit.read(path).codes, sample, f"coalkit's {name}")
    ours = best_seconds(lambda: coalkit.read(path), budget=0.5)
    if name not in PEERS:
        return [number(ours * 1e3), ABSENT]
    peer, read = PEERS[name]
    _check(read(path), sample, f"{peer}'s {name}")
    theirs = best_seconds(lambda: read(path), budget=0.5)
    return [number(ours * 1e3), number(theirs / ours)]


def _check(states: Any, sample: Sample, reader: str) -> None:
    """Programs number the states differently, so compare which copies differ from the first."""
    differs = states != states[0]
    if not np.array_equal(differs[:, differs.any(axis=0)], sample.derived != sample.derived[0]):
        raise BenchmarkError(f"{reader} did not find the sample's states.")
