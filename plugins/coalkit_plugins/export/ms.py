"""The text that Hudson's ms prints."""

import itertools
from collections.abc import Iterable
from typing import BinaryIO

import attrs
import numpy as np
from numpy.typing import NDArray

from coalkit import BINARY, Alignment, Exporter, Floats, Integers, Replicate, setting
from coalkit.kernels import compiled, kernel
from coalkit_plugins.export.genealogies import marginal_texts

_Bytes = NDArray[np.uint8]
# Small replicates are spelt many at a time, since a call costs more than one of them.
_BYTES_PER_CALL = 1 << 15
_DIGITS = 10
# With recombination, ms says how many sites each genealogy covers. This many stand in for a length.
_NOMINAL_LENGTH = 10**_DIGITS
_ZERO, _POINT, _SPACE, _NEWLINE = b"0. \n"


@attrs.frozen(kw_only=True)
class Ms(Exporter):
    """One file of all the replicates, as ms prints them. It needs infinite sites."""

    suffix = "ms"
    holds_many = True

    genealogies: bool = setting(
        default=False, help="Add them as ms -T does, in its unit of time: 2N generations."
    )

    def refusal(self, replicate: Replicate) -> str | None:
        data = replicate.data
        if isinstance(data, Alignment) and data.alphabet == BINARY and data.positions is not None:
            return None if not self.genealogies or replicate.genealogy else "there is no genealogy."
        return "ms text holds infinite sites. Use fasta or vcf for sequences, or table for alleles."

    def write(self, replicates: Iterable[Replicate], count: int, file: BinaryIO) -> None:
        rest = iter(replicates)
        first = next(rest)
        # Readers take the sample size and the count from the command, and skip the seeds after it.
        file.write(f"coalkit {first.data.sample_size} {count}\n0 0 0\n".encode())
        group: list[tuple[bytes, Floats, _Bytes]] = []
        size = 0
        for replicate in itertools.chain([first], rest):
            data, trees = replicate.data, _trees(replicate) if self.genealogies else b""
            lead = b"\n//\n%bsegsites: %d\n" % (trees, len(data.positions))
            lead += b"positions:" if len(data.positions) else b""
            group.append((lead, data.positions, data.codes))
            size += len(lead) + data.codes.size
            if size > _BYTES_PER_CALL:
                file.write(_text(group))
                group, size = [], 0
        if group:
            file.write(_text(group))


def _text(group: list[tuple[bytes, Floats, _Bytes]]) -> memoryview:
    leads, positions, codes = zip(*group, strict=True)
    return _spelt(
        np.frombuffer(b"".join(leads), np.uint8),
        np.fromiter(map(len, leads), np.int64),
        np.concatenate(positions),
        np.fromiter(map(len, positions), np.int64),
        np.concatenate(codes, axis=None),
        len(codes[0]),
    ).data


def _trees(replicate: Replicate) -> bytes:
    genealogy, length, lines = replicate.genealogy, replicate.length or _NOMINAL_LENGTH, []
    for left, right, text in marginal_texts(genealogy, 0.5):
        if span := round(right * length) - round(left * length):
            lines.append(f"{text}\n" if genealogy.intervals is None else f"[{span}]{text}\n")
    return "".join(lines).encode()


@compiled
def _spelt(
    leads: _Bytes,
    lead_sizes: Integers,
    positions: Floats,
    num_sites: Integers,
    codes: _Bytes,
    sample_size: int,
) -> _Bytes:
    """Return each replicate's lead, its line of positions, and then a line for each sequence."""
    num_line_ends = len(num_sites) * (sample_size + 1)
    size = len(leads) + len(positions) * (_DIGITS + 3) + len(codes) + num_line_ends
    text, end, lead, site = np.empty(size, np.uint8), 0, 0, 0
    for index, width in enumerate(num_sites):
        end = _spell_line(text, end, leads[lead : lead + lead_sizes[index]], 0) - 1
        if width:
            end = _spell_positions(text, end, positions[site : site + width])
            for start in range(site * sample_size, (site + width) * sample_size, width):
                end = _spell_line(text, end, codes[start : start + width], _ZERO)
        lead, site = lead + lead_sizes[index], site + width
    return text[:end]


@kernel
def _spell_line(text: _Bytes, start: int, values: _Bytes, shift: int) -> int:
    """Write the values plus `shift`, and a line feed, and return where they end."""
    line = text[start:]
    for place in range(len(values)):
        line[place] = values[place] + shift
    line[len(values)] = _NEWLINE
    return start + len(values) + 1


@kernel
def _spell_positions(text: _Bytes, start: int, positions: Floats) -> int:
    for position in positions:
        digits = np.uint64(position * _NOMINAL_LENGTH)
        text[start], text[start + 1], text[start + 2] = _SPACE, _ZERO, _POINT
        for place in range(start + _DIGITS + 2, start + 2, -1):
            text[place], digits = _ZERO + digits % np.uint64(10), digits // np.uint64(10)
        start += _DIGITS + 3
    text[start] = _NEWLINE
    return start + 1
