"""The output of Hudson's ms, and of the simulators that imitate it."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs
import numpy as np

from coalkit.data.alignment import BINARY, Alignment, Codes
from coalkit.data.gene_copies import Collection, group_rows
from coalkit.formats.file import DataFile
from coalkit.interfaces.reader import Reader
from coalkit.typing import Floats

if TYPE_CHECKING:
    from coalkit.formats.source import DataSource

MAX_REPLICATES = 100_000
# The trees of a replicate may be too long for its segsites line to be in the head of the file.
_START = re.compile(r"^[ \t]*((transposed )?segsites: *\d|//.*\n\s*(\[\d+\])?\(\S+:)", re.M)
# The samples of each island, today (-I) or in the past (scrm's -eI).
_SAMPLING = re.compile(r"-(?:I +(\d{1,9})|eI +([\d.e+-]+))((?: +\d{1,9}(?!\S))+)")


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
        return ":" in head and _START.search(head) is not None

    def read(self, file: DataFile, source: "DataSource") -> Collection:
        command, replicates = _split(file)
        found = re.search(r"-ms +(\d{1,9}) +(\d{1,9})", command)
        found = found or re.search(r"^\D.*?\s(\d{1,9})\s+(\d{1,9})(\s|$)", command)
        size = int(found[1]) if found else max(len(each.rows) for each in replicates)
        if not size:
            raise file.error("nothing tells the sample size. Restore the first line, the command.")
        file.check_size(size, len(replicates) + sum(x.num_sites or 0 for x in replicates))
        sample = _sample(command, size)
        if found and int(found[2]) > len(replicates):
            sample = sample.warning(
                f"The command asks for {int(found[2]):,} replicates, but the file holds "
                f"{len(replicates):,}. Was it cut short?"
            )
        members = {str(i): _alignment(file, x, sample) for i, x in enumerate(replicates, start=1)}
        return Collection(unit="replicate", members=members)


def _split(file: DataFile) -> tuple[str, list[_Replicate]]:
    command, is_preamble = "", True
    replicates: list[_Replicate] = []
    for number, line in file.lines():
        text = line.strip()
        key, colon, value = text.partition(":")
        if key == "transposed segsites":
            raise file.error("rows must be sequences. Leave out -transpose-segsites.", number)
        is_second_count = key == "segsites" and (
            not replicates or replicates[-1].num_sites is not None
        )
        if text.startswith("//") or is_second_count:
            replicates.append(_Replicate(number))
            is_preamble = False
            if len(replicates) > MAX_REPLICATES:
                raise file.error(f"there are over {MAX_REPLICATES:,} replicates. Split the file.")
        try:
            if not replicates:
                command = command or text
            elif text.split()[:2] == command.split()[:2]:
                is_preamble = True  # Another run's output was appended, and its seeds come next.
            elif key == "segsites":
                replicates[-1].num_sites = int(value)
            elif key == "positions":
                replicates[-1].positions = np.array(value.split(), float)
            elif not colon and not is_preamble and text[0].isdigit():
                replicates[-1].rows.append((number, text))
        except ValueError:
            raise file.error(f"{key} must be followed by numbers. Correct it.", number) from None
    return command, replicates


def _sample(command: str, size: int) -> Alignment:
    """Return the gene copies that the command asks for, with no sites yet."""
    groups, num_islands = [], 1
    for count, time, sizes in _SAMPLING.findall(command):
        num_islands = int(count or num_islands)
        groups += [(int(n), i + 1, time or "0") for i, n in enumerate(sizes.split()[:num_islands])]
    if not re.search(r"-I ", command):
        groups.insert(0, (max(size - sum(n for n, _, _ in groups), 0), 1, "0"))
    groups = groups if sum(n for n, _, _ in groups) == size else [(size, 1, "0")]
    return Alignment(
        names=tuple(str(row + 1) for row in range(size)),
        populations=group_rows([str(island) for n, island, _ in groups for _ in range(n)]),
        sampling_dates=tuple(time for n, _, time in groups for _ in range(n)),
        codes=np.empty((size, 0), np.uint8),
        length=None,
        alphabet=BINARY,
        is_counted=True,
    )


def _alignment(file: DataFile, replicate: _Replicate, sample: Alignment) -> Alignment:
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
    return attrs.evolve(
        sample,
        codes=_codes(file, replicate.rows, width).reshape(size, width),
        positions=replicate.positions,
        ancestral=np.zeros(width, np.uint8),
    )


def _codes(file: DataFile, rows: Sequence[tuple[int, str]], width: int) -> Codes:
    for number, text in rows:
        if len(text) != width or text.count("0") + text.count("1") != width:
            problem = f"this row must be {width:,} zeros and ones. Restore a file cut short."
            raise file.error(problem, number)
    return BINARY.encode("".join(text for _, text in rows))
