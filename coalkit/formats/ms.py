"""The output of Hudson's ms, and of the simulators that imitate it."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs
import numpy as np

from coalkit.data.alignment import BINARY, Alignment, Codes
from coalkit.data.gene_copies import Collection, GeneCopies, group_rows
from coalkit.formats.file import DataFile
from coalkit.interfaces.reader import Reader
from coalkit.typing import Floats, Integers

if TYPE_CHECKING:
    from coalkit.formats.source import DataSource

MAX_REPLICATES = 100_000


@attrs.define
class _Replicate:
    line: int
    num_sites: int | None = None
    positions: Floats | None = None
    rows: list[tuple[int, str]] = attrs.field(factory=list)


@attrs.frozen(kw_only=True)
class Ms(Reader):
    """ms output. Each replicate is a sample of its own, and 0 is the ancestral state."""

    label = "ms output"

    def recognizes(self, head: str) -> bool:
        return (
            re.search(r"^[ \t]*(segsites: *\d|//.*\n\s*(\[\d+\])?\(\S+:)", head, re.M) is not None
        )

    def read(self, file: DataFile, source: "DataSource") -> Collection:
        command, replicates = _split(file)
        found = re.search(r"-ms +(\d{1,9}) +(\d{1,9})", command)
        found = found or re.search(r"^\D.*?\s(\d{1,9})\s+(\d{1,9})(\s|$)", command)
        size = int(found[1]) if found else max(len(each.rows) for each in replicates)
        if not size:
            raise file.error("nothing tells the sample size. Restore the first line, the command.")
        file.check_size(size, len(replicates) + sum(x.num_sites or 0 for x in replicates))
        sample = GeneCopies(
            names=tuple(str(row + 1) for row in range(size)), populations=_islands(command, size)
        )
        if found and int(found[2]) != len(replicates):
            sample = sample.warning(
                f"The command asks for {int(found[2]):,} replicates, but the file holds "
                f"{len(replicates):,}. Was it cut short?"
            )
        members = {str(i): _alignment(file, x, sample) for i, x in enumerate(replicates, start=1)}
        return Collection(unit="replicate", members=members)


def _split(file: DataFile) -> tuple[str, list[_Replicate]]:
    command = ""
    replicates: list[_Replicate] = []
    for number, line in file.lines():
        text = line.strip()
        key, colon, value = text.partition(":")
        is_second_count = key == "segsites" and (
            not replicates or replicates[-1].num_sites is not None
        )
        if text.startswith("//") or is_second_count:
            replicates.append(_Replicate(number))
            if len(replicates) > MAX_REPLICATES:
                raise file.error(f"there are over {MAX_REPLICATES:,} replicates. Split the file.")
        try:
            if not replicates:
                command = command or text
            elif key == "segsites":
                replicates[-1].num_sites = int(value)
            elif key == "positions":
                replicates[-1].positions = np.array(value.split(), float)
            elif not colon and text[0].isdigit():
                replicates[-1].rows.append((number, text))
        except ValueError:
            raise file.error(f"{key} must be followed by numbers. Correct it.", number) from None
    return command, replicates


def _islands(command: str, size: int) -> dict[str, Integers]:
    found = re.search(r"-I +(\d{1,9})((?: +\d{1,9})+)", command)
    sizes = [int(each) for each in found[2].split()[: int(found[1])]] if found else []
    if sum(sizes) != size:
        return {}
    return group_rows([str(island + 1) for island, n in enumerate(sizes) for _ in range(n)])


def _alignment(file: DataFile, replicate: _Replicate, sample: GeneCopies) -> Alignment:
    width, size = replicate.num_sites, sample.sample_size
    if width is None or len(replicate.rows) != (size if width else 0):
        raise file.error(
            f"this replicate needs a segsites line and {size:,} rows, but has "
            f"{len(replicate.rows):,}. Run ms with -t or -s, or restore a file cut short.",
            replicate.line,
        )
    if replicate.positions is not None and len(replicate.positions) != width:
        problem = f"this replicate needs {width:,} positions. Restore the line."
        raise file.error(problem, replicate.line)
    return Alignment(
        names=sample.names,
        populations=sample.populations,
        warnings=sample.warnings,
        codes=_codes(file, replicate.rows, width).reshape(size, width),
        length=None,
        alphabet=BINARY,
        positions=replicate.positions,
        ancestral=np.zeros(width, np.uint8),
        is_counted=True,
    )


def _codes(file: DataFile, rows: Sequence[tuple[int, str]], width: int) -> Codes:
    for number, text in rows:
        if len(text) != width or text.count("0") + text.count("1") != width:
            problem = f"this row must be {width:,} zeros and ones. Restore a file cut short."
            raise file.error(problem, number)
    return BINARY.encode("".join(text for _, text in rows))
