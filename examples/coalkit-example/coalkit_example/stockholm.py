"""A file format, both ways: Stockholm, which Pfam, Rfam and HMMER use."""

from collections.abc import Iterable
from typing import BinaryIO

import attrs

from coalkit import DNA, Alignment, DataFile, DataSource, Exporter, Reader, Replicate

_FIRST_LINE = "# STOCKHOLM 1.0"


@attrs.frozen(kw_only=True)
class StockholmReader(Reader):
    """One alignment of DNA, in one block or several. Annotations are skipped."""

    label = "Stockholm"

    def recognizes(self, head: str) -> bool:
        return head.startswith(_FIRST_LINE)

    def read(self, file: DataFile, source: DataSource) -> Alignment:
        rows = [(number, line.split()) for number, line in file.lines() if line[0] != "#"]
        if not rows or rows.pop()[1] != ["//"]:
            raise file.error("the last line is not //. Copy the whole file.")
        sequences: dict[str, str] = {}
        for number, words in rows:
            if len(words) != 2:
                raise file.error("give one alignment, with a name and bases on a line.", number)
            sequences[words[0]] = sequences.get(words[0], "") + words[1].replace(".", "-")
        if len(set(map(len, sequences.values()))) != 1:
            raise file.error("there must be sequences, all of one length. Align them.")
        return Alignment.from_sequences(sequences)


@attrs.frozen(kw_only=True)
class StockholmExporter(Exporter):
    """A Stockholm file for each replicate."""

    suffix = "sto"

    def refusal(self, replicate: Replicate) -> str | None:
        is_dna = getattr(replicate.data, "alphabet", None) == DNA
        return None if is_dna else "this format holds DNA. Use a model such as jc69."

    def write(self, replicates: Iterable[Replicate], count: int, file: BinaryIO) -> None:
        for data in (each.data for each in replicates):
            rows = map(" ".join, zip(data.names, data.sequences(), strict=True))
            file.write("\n".join([_FIRST_LINE, *rows, "//\n"]).encode())
