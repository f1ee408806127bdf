"""Write one sample in each format that coalkit reads."""

import gzip
import textwrap
from collections.abc import Callable
from pathlib import Path

import pysam

from benchmarks.wide.samples import Sample


def _rows(sample: Sample, layout: str) -> str:
    return "".join(layout.format(*each) for each in enumerate(sample.sequences))


def _zeros_and_ones(sample: Sample) -> list[str]:
    return [bytes(row).decode() for row in sample.derived + ord("0")]


def fasta(sample: Sample) -> str:
    """In lines of 70, as GenBank has them."""
    starts = range(0, sample.size.length, 70)
    return "".join(
        f">s{row}\n" + "".join(f"{sequence[at : at + 70]}\n" for at in starts)
        for row, sequence in enumerate(sample.sequences)
    )


def nexus(sample: Sample) -> str:
    head = f"""\
        #NEXUS
        BEGIN DATA;
        DIMENSIONS NTAX={sample.size.sample_size} NCHAR={sample.size.length};
        FORMAT DATATYPE=DNA MISSING=? GAP=-;
        MATRIX
        """
    return textwrap.dedent(head) + _rows(sample, "s{} {}\n") + ";\nEND;\n"


def phylip(sample: Sample) -> str:
    return f"{sample.size.sample_size} {sample.size.length}\n" + _rows(sample, "s{:<9}{}\n")


def mega(sample: Sample) -> str:
    return "#MEGA\n!Title A sample;\n!Format DataType=DNA;\n\n" + _rows(sample, "#s{}\n{}\n")


def arlequin(sample: Sample) -> str:
    head = f"""\
        [Profile]
        NbSamples=1
        DataType=DNA
        GenotypicData=0
        LocusSeparator=NONE
        [Data]
        [[Samples]]
        SampleName="all"
        SampleSize={sample.size.sample_size}
        SampleData={{
        """
    return textwrap.dedent(head) + _rows(sample, "s{} 1 {}\n") + "}\n"


def table(sample: Sample) -> str:
    return "haplotype\tsequence\tcount\n" + _rows(sample, "s{}\t{}\t1\n")


def ms(sample: Sample) -> str:
    size = sample.size
    positions = " ".join(f"{each:.6f}" for each in sample.trees.sites_position / size.length)
    head = f"ms {size.sample_size} 1 -t {size.theta}\n1 2 3\n\n//\nsegsites: {size.num_sites}"
    return "\n".join([head, f"positions: {positions}", *_zeros_and_ones(sample), ""])


def genetree(sample: Sample) -> str:
    return "".join(f"0 1 : {' '.join(row)}\n" for row in _zeros_and_ones(sample))


def vcf(sample: Sample) -> str:
    return str(sample.trees.as_vcf())


def _bcf(sample: Sample, path: Path) -> None:
    text = path.with_suffix(".vcf")
    text.write_text(vcf(sample))
    with (
        pysam.VariantFile(str(text)) as source,
        pysam.VariantFile(str(path), "wb", header=source.header) as target,
    ):
        for record in source:
            target.write(record)


_TEXTS = (fasta, nexus, phylip, mega, arlequin, table, ms, genetree, vcf)


def _as_text(text: Callable[[Sample], str]) -> Callable[[Sample, Path], object]:
    return lambda sample, path: path.write_text(text(sample))


WRITERS: dict[str, Callable[[Sample, Path], object]] = {
    **{text.__name__: _as_text(text) for text in _TEXTS},
    "vcf.gz": lambda sample, path: path.write_bytes(gzip.compress(vcf(sample).encode())),
    "bcf": _bcf,
    "tskit": lambda sample, path: sample.trees.dump(path),
}
