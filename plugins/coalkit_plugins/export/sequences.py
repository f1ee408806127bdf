"""Sequences as FASTA and as VCF."""

from collections.abc import Iterable
from typing import BinaryIO, Literal

import attrs
import numpy as np

from coalkit import BINARY, DNA, Alignment, Exporter, Integers, Replicate, setting

_NOT_SEQUENCES = "this format holds sequences. For alleles, use table."
#: The sites of a locus under infinite sites, if the run gives no length.
_NOMINAL_LENGTH = 1_000_000
_MAX_FASTA_STATES = 2_000_000_000
_CELLS_PER_BLOCK = 1 << 22


@attrs.frozen(kw_only=True)
class Fasta(Exporter):
    """A FASTA file for each replicate.

    Under infinite sites it holds the variable sites as 0 and 1; or, given a length, every site,
    with A as the ancestral base and T as the derived one.
    """

    suffix = "fasta"

    def refusal(self, replicate: Replicate) -> str | None:
        data = replicate.data
        if not isinstance(data, Alignment):
            return _NOT_SEQUENCES
        if data.sample_size * (data.length or 0) > _MAX_FASTA_STATES:
            return f"a file would hold over {_MAX_FASTA_STATES:,} bases. Use vcf."
        return None

    def write(self, replicates: Iterable[Replicate], count: int, file: BinaryIO) -> None:
        for data in (each.data for each in replicates):
            if data.positions is not None and data.length:
                sites, length = _whole_sites(data)
                codes = np.zeros((data.sample_size, length), np.uint8)
                codes[:, sites] = data.codes * DNA.states.index("T")
                data = Alignment(names=data.names, codes=codes, length=length)
            for name, sequence in zip(data.names, data.sequences(), strict=True):
                file.write(f">{name}\n{sequence}\n".encode())


@attrs.frozen(kw_only=True)
class Vcf(Exporter):
    """A VCF file of the variable sites for each replicate. REF is the ancestral base.

    Under infinite sites, A becomes T, on a contig of the run's length or else of 1,000,000 sites.
    """

    suffix = "vcf"

    ploidy: Literal[1, 2] = setting(default=1, help="With 2, pairs of copies are phased diploids.")

    def refusal(self, replicate: Replicate) -> str | None:
        data = replicate.data
        if not isinstance(data, Alignment):
            return _NOT_SEQUENCES
        if data.alphabet not in (DNA, BINARY):
            return "VCF holds DNA. For another alphabet, use fasta."
        if data.sample_size % self.ploidy:
            return "diploids need an even sample size. Change it, or use ploidy 1."
        return None

    def write(self, replicates: Iterable[Replicate], count: int, file: BinaryIO) -> None:
        for data in (each.data for each in replicates):
            sites, length = _whole_sites(data)
            file.write(_header(length, data.sample_size // self.ploidy).encode())
            reference = data.codes[0] if data.ancestral is None else data.ancestral
            columns = np.flatnonzero((data.codes != reference).any(axis=0))
            step = max(_CELLS_PER_BLOCK // data.sample_size, 1)
            for block in (columns[start : start + step] for start in range(0, len(columns), step)):
                bases = "ACGT" if data.alphabet == DNA else "AT"
                states = np.ascontiguousarray(data.codes[:, block].T)
                file.writelines(self._records(states, reference[block], sites[block], bases))

    def _records(
        self, states: Integers, reference: Integers, sites: Integers, bases: str
    ) -> Iterable[bytes]:
        """`states` has a row for each site."""
        is_alternative = np.column_stack([(states == x).any(axis=1) for x in range(len(bases))])
        is_alternative[np.arange(len(states)), reference] = False
        digits = (is_alternative.cumsum(axis=1) * is_alternative + ord("0")).astype(np.uint8)
        calls = np.full((*states.shape, 2), ord("\t"), np.uint8)
        calls[:, 1 :: self.ploidy, 0] = ord("\t|"[self.ploidy - 1])
        calls[:, :, 1] = np.take_along_axis(digits, states, axis=1)
        rows = zip(sites.tolist(), reference.tolist(), is_alternative.tolist(), calls, strict=True)
        for site, base, flags, genotypes in rows:
            others = ",".join(each for each, flag in zip(bases, flags, strict=True) if flag)
            start = f"1\t{site + 1}\t.\t{bases[base]}\t{others}\t.\tPASS\tAA={bases[base]}\tGT"
            yield b"%b%b\n" % (start.encode(), genotypes.data)


def _header(length: int, num_individuals: int) -> str:
    names = "\t".join(f"sample{number + 1}" for number in range(num_individuals))
    return (
        f"##fileformat=VCFv4.2\n##source=coalkit\n##contig=<ID=1,length={length}>\n"
        '##INFO=<ID=AA,Number=1,Type=String,Description="Ancestral allele">\n'
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n'
        f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{names}\n"
    )


def _whole_sites(data: Alignment) -> tuple[Integers, int]:
    """Return each column's site, counting from 0, and the number of sites.

    Mutations that would share a site move to the nearest free ones, so that none is lost.
    """
    ranks = np.arange(data.num_columns)
    if data.positions is None:
        return ranks, data.num_columns
    length = max(data.length or _NOMINAL_LENGTH, data.num_columns)
    gaps_before = np.maximum.accumulate((data.positions * length).astype(np.int64) - ranks)
    return np.minimum(gaps_before, length - data.num_columns) + ranks, length
