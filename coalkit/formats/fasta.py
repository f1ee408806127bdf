"""FASTA."""

import re
from collections.abc import Collection
from typing import TYPE_CHECKING

import attrs

from coalkit.data.alignment import Alignment
from coalkit.formats.file import DataFile
from coalkit.formats.sequences import Record, align, as_whole_locus, dates_in, without_spaces
from coalkit.interfaces.reader import Reader

if TYPE_CHECKING:
    from coalkit.formats.source import DataSource


@attrs.frozen(kw_only=True)
class Fasta(Reader):
    """Aligned sequences in FASTA.

    A name is the first word after >, or the whole line if first words alone would repeat.
    """

    label = "FASTA"

    def recognizes(self, head: str) -> bool:
        return re.match(r"([;#].*\n\s*)*>", head) is not None

    def read(self, file: DataFile, source: "DataSource") -> Alignment:
        titled = read_records(file)
        records = [record._replace(name=first_word(record.name)) for record in titled]
        if len({record.name for record in records}) < len(records):
            records = titled
        alignment = as_whole_locus(align(file, records, source.alphabet))
        return attrs.evolve(alignment, sampling_dates=dates_in([each.name for each in titled]))


def first_word(title: str) -> str:
    return title.split(maxsplit=1)[0] if title else ""


def read_records(file: DataFile, wanted: Collection[str] | None = None) -> list[Record]:
    """Return each sequence under its whole title. After the first, those not wanted are empty."""
    entries: list[tuple[str, list[str], int]] = []
    is_wanted = True
    for number, line in file.joined_lines(">;#"):
        text = line.strip()
        if text.startswith(">"):
            entries.append((text[1:].strip(), [], number))
            is_wanted = wanted is None or len(entries) == 1 or first_word(entries[-1][0]) in wanted
        elif text.startswith((";", "#")):
            continue
        elif not entries:
            raise file.error("FASTA starts with a line such as >name. Add or restore it.", number)
        elif is_wanted:
            entries[-1][1].append(text)
    return [Record(title, without_spaces("".join(parts)), line) for title, parts, line in entries]
