"""PHYLIP. Its header does not tell how names end or rows wrap, so each way is tried."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import attrs

from coalkit.data.alignment import UNKNOWN, Alignment
from coalkit.formats.file import DataFile
from coalkit.formats.sequences import (
    Record,
    align,
    alphabet_named,
    as_whole_locus,
    check_shape,
    without_spaces,
)
from coalkit.interfaces.reader import Reader

if TYPE_CHECKING:
    from coalkit.formats.source import DataSource

_HEADER = re.compile(r"\s*([1-9]\d{0,11})[ \t]+([1-9]\d{0,11})(?:[ \t]+([isIS]))?\s*")
# These follow a first line like a header in a table of alleles and their counts.
_PAIRS_OF_NUMBERS = re.compile(r"(\s*\d+[ \t]+\d{1,3}\b)+\s*")
_Lines = Sequence[tuple[int, str]]
_Split = Callable[[str], Sequence[str]]
_SPLITS: tuple[_Split, ...] = (
    lambda text: text.split(maxsplit=1),
    lambda text: (text[:10], text[10:]),
    lambda text: re.split(r"\t|  ", text.strip(), maxsplit=1),
)


@attrs.frozen(kw_only=True)
class Phylip(Reader):
    """PHYLIP, sequential or interleaved, with names of ten characters or of any length."""

    label = "PHYLIP"

    def recognizes(self, head: str) -> bool:
        first, _, rest = head.partition("\n")
        return bool(_HEADER.fullmatch(first)) and not _PAIRS_OF_NUMBERS.fullmatch(rest)

    def read(self, file: DataFile, source: "DataSource") -> Alignment:
        (_, header), *lines = file.lines()
        found = _HEADER.fullmatch(header)
        assert found
        size, width, flag = int(found[1]), int(found[2]), (found[3] or "").lower()
        if again := [
            line for line, text in lines if _HEADER.match(text) and text.split() == header.split()
        ]:
            raise file.error("a second alignment starts here. Save each in its own file.", again[0])
        layouts = {"i": [_interleaved], "s": [_sequential], "": [_interleaved, _sequential]}[flag]
        layouts = layouts[:1] if len(lines) == size else layouts  # They then read alike.
        readings = [layout(lines, split, size, width) for layout in layouts for split in _SPLITS]
        readings = [each for index, each in enumerate(readings) if each not in readings[:index]]
        scores = (
            [_score(x, size, width, source.alphabet) for x in readings] if readings[1:] else [0]
        )
        best = [each for each, score in zip(readings, scores, strict=True) if score == max(scores)]
        check_shape(file, best[0], size, width)
        alignment = align(file, best[0], source.alphabet)
        if len(best) > 1 and len({tuple(record.sequence for record in x) for x in best}) > 1:
            raise file.error(
                "the rows may be interleaved or sequential. Add I or S to the first line."
            )
        return as_whole_locus(alignment)


def _start(line: tuple[int, str], split: _Split) -> Record:
    name, *rest = split(line[1])
    return Record(name.strip(), without_spaces("".join(rest)), line[0])


def _interleaved(lines: _Lines, split: _Split, size: int, width: int) -> list[Record]:
    records = []
    for row, first in enumerate(_start(line, split) for line in lines[:size]):
        later = [text for _, text in lines[size + row :: size]]
        # Some programs repeat the name in every block.
        rest = "".join(text.strip().removeprefix(f"{first.name} ") for text in later)
        records.append(first._replace(sequence=first.sequence + without_spaces(rest)))
    return records


def _sequential(lines: _Lines, split: _Split, size: int, width: int) -> list[Record]:
    starts: list[tuple[Record, list[str]]] = []
    filled = width
    for line in lines:
        if filled >= width:
            first = _start(line, split)
            starts.append((first, [first.sequence]))
            filled = 0
        else:
            starts[-1][1].append(without_spaces(line[1]))
        filled += len(starts[-1][1][-1])
    return [first._replace(sequence="".join(parts)) for first, parts in starts]


def _score(records: Sequence[Record], size: int, width: int, alphabet: str | None) -> int:
    """Return how well a reading fits the header and the alphabet."""
    encode = alphabet_named(alphabet or "dna").encode
    whole = [each.sequence for each in records if len(each.sequence) == width]
    num_valid = sum(encode(each).max() < UNKNOWN for each in whole)
    return int(len(whole) + num_valid - abs(len(records) - size))
