"""The text that Hudson's ms prints."""

import itertools
from collections.abc import Iterable
from typing import BinaryIO

import attrs
import numpy as np
from numpy.typing import NDArray

from coalkit import BINARY, Alignment, Exporter, Floats, Replicate, setting
from coalkit.kernels import compiled
from coalkit_plugins.export.genealogies import marginal_texts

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
        for replicate in itertools.chain([first], rest):
            codes, positions = replicate.data.codes, replicate.data.positions
            trees = _trees(replicate) if self.genealogies else b""
            file.write(b"\n//\n%bsegsites: %d\n" % (trees, len(positions)))
            if len(positions):
                file.write(b"positions:")
                file.write(_spelt(positions, codes).data)


def _trees(replicate: Replicate) -> bytes:
    genealogy, length, lines = replicate.genealogy, replicate.length or _NOMINAL_LENGTH, []
    for left, right, text in marginal_texts(genealogy, 0.5):
        if span := round(right * length) - round(left * length):
            lines.append(f"{text}\n" if genealogy.intervals is None else f"[{span}]{text}\n")
    return "".join(lines).encode()


@compiled
def _spelt(positions: Floats, codes: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return the line of positions, and then a line for each sequence."""
    width, size = _DIGITS + 3, len(positions)
    text = np.full(size * width + 1 + len(codes) * (size + 1), _NEWLINE, np.uint8)
    for site in range(size):
        start, digits = site * width, np.uint64(positions[site] * _NOMINAL_LENGTH)
        text[start], text[start + 1], text[start + 2] = _SPACE, _ZERO, _POINT
        for place in range(start + width - 1, start + 2, -1):
            text[place], digits = _ZERO + digits % np.uint64(10), digits // np.uint64(10)
    lines = text[size * width + 1 :].reshape((len(codes), size + 1))
    for row in range(len(codes)):
        for site in range(size):
            lines[row, site] = _ZERO + codes[row, site]
    return text
